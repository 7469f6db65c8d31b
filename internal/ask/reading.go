package ask

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/text"
)

// reading is one lookup's use of a view. It keeps account of the checkpoints that were needed and could not be had.
type reading struct {
	view     store.View
	about    store.About
	mostRows int

	skipped     []checkpoint.Rejected
	isSkipped   map[string]bool
	anyUncached bool
	anyRead     bool
}

func newReading(ctx context.Context, view store.View) (*reading, error) {
	about, err := view.About(ctx, nil)
	return &reading{view: view, about: about, isSkipped: map[string]bool{}}, err
}

// canRead reports whether a record has its parts, and notes it as skipped if not.
func (r *reading) canRead(record *store.Record) bool {
	if record.Problem == nil {
		r.anyRead = true
		return true
	}
	r.skip(record.ID, record.Problem)
	r.anyUncached = r.anyUncached || record.IsNotCached()
	return false
}

func (r *reading) skip(id string, problem error) {
	if !r.isSkipped[id] {
		r.isSkipped[id] = true
		r.skipped = append(r.skipped, checkpoint.Rejected{Name: id, Reason: problem.Error()})
	}
}

// each passes the readable records of a cursor to use, a page at a time, until it says to stop.
// wanted returns how many more are needed, or 0 for all; it may be nil.
func (r *reading) each(ctx context.Context, cursor store.Cursor, wanted func() int, use func([]*store.Record) (goOn bool, err error)) error {
	if wanted == nil {
		wanted = func() int { return 0 }
	}
	for {
		page, err := cursor.Next(ctx, wanted())
		if err != nil {
			return err
		}
		if len(page) == 0 {
			break
		}
		goOn, err := use(slices.DeleteFunc(page, func(record *store.Record) bool { return !r.canRead(record) }))
		if err != nil || !goOn {
			return err
		}
	}
	if r.anyRead || len(r.skipped) == 0 {
		return nil
	}
	// Those that the store ruled out were read too.
	candidates, _, err := cursor.Count(ctx)
	r.anyRead = candidates > len(r.skipped)
	return err
}

// all returns the readable records that fit a query, but not more than most, unless that is 0.
func (r *reading) all(ctx context.Context, query store.Query, most int) (records []*store.Record, err error) {
	cursor, err := store.Select(ctx, r.view, query)
	if err != nil {
		return nil, err
	}
	err = r.each(ctx, cursor, func() int { return max(most-len(records), 0) }, func(page []*store.Record) (bool, error) {
		records = append(records, page...)
		return most == 0 || len(records) < most, nil
	})
	if most > 0 {
		records = records[:min(len(records), most)]
	}
	return records, err
}

// nothingKnown is the error for an answer that is empty only because nothing could be read.
func (r *reading) nothingKnown() error {
	if r.anyRead || len(r.skipped) == 0 {
		return nil
	}
	err := fmt.Errorf("none of the checkpoints that this needs could be read: %s", nameSome(r.skipped))
	if r.anyUncached {
		return fault.WithNext(err, "Run `egg-checkpoint sync` when the store can be reached.")
	}
	return err
}

// meta counts unreadable summaries against every answer, since nobody knows what they would match.
func (r *reading) meta() Meta {
	meta := r.plainMeta()
	for _, note := range r.about.Notes {
		meta.Warn(Note, "%s", note)
	}
	if rejected := slices.Concat(r.about.Rejected, r.skipped); len(rejected) > 0 {
		meta.Warn(Skipped, "the answer is incomplete: skipped %s: %s", text.Plural(len(rejected), "checkpoint"), nameSome(rejected))
	}
	return meta
}

func (r *reading) plainMeta() Meta {
	return Meta{Store: r.about.Name, NoStore: r.about.NoStore, Markers: r.about.Markers}
}

func nameSome(rejected []checkpoint.Rejected) string {
	const named = 10
	var names []string
	for _, one := range rejected[:min(len(rejected), named)] {
		names = append(names, fmt.Sprintf("%s (%s)", one.Name, one.Reason))
	}
	if len(rejected) > named {
		names = append(names, fmt.Sprintf("and %d more", len(rejected)-named))
	}
	return strings.Join(names, ", ")
}

// queryFor returns the query of a filter, in which the start of a session's id has become the whole one.
func (r *reading) queryFor(ctx context.Context, filter checkpoint.Filter) (query store.Query, err error) {
	if err := r.checkAgent(ctx, filter.Agent); err != nil {
		return query, err
	}
	if filter.Session != "" {
		filter.Session, err = r.sessionNamed(ctx, filter.Session)
	}
	return store.Query{Filter: filter}, err
}

func (r *reading) has(ctx context.Context, filter checkpoint.Filter) (bool, error) {
	first, err := store.Newest(ctx, r.view, store.Query{Filter: filter}, 1)
	return len(first) > 0, err
}

// checkAgent takes a type that is not in our list only if the store has it: otherwise it is a typing mistake.
func (r *reading) checkAgent(ctx context.Context, agent string) error {
	if _, listed := checkpoint.StoredType(agent); agent == "" || listed {
		return nil
	}
	stored, err := r.has(ctx, checkpoint.Filter{Agent: agent})
	if err != nil || stored {
		return err
	}
	return fault.Usagef("invalid agent_type %.80q: use one of: %s", agent, strings.Join(checkpoint.Agents(), ", "))
}

// mostNamed bounds the checkpoints of a vast store that are read to tell what the start of an id could mean.
const mostNamed = 200

// sessionNamed returns the name if it is a session's id, or else the only long id that starts that way.
func (r *reading) sessionNamed(ctx context.Context, name string) (string, error) {
	exact, err := r.has(ctx, checkpoint.Filter{Session: name})
	if err != nil || exact || len(name) < checkpoint.ShortestPrefix {
		return name, err
	}
	cursor, err := store.Select(ctx, r.view, store.Query{SessionStart: name})
	if err != nil {
		return "", err
	}
	found := map[string]bool{}
	err = store.EachPage(ctx, cursor, func(page []*store.Record) (bool, error) {
		for _, record := range page {
			found[record.SessionID] = true
		}
		if r.about.Vast && len(found) >= mostNamed {
			return false, startsTooMany(fmt.Sprintf("%.80q", name))
		}
		return true, nil
	})
	sessions := slices.Sorted(maps.Keys(found))
	switch {
	case err != nil || len(sessions) == 0:
		return name, err
	case len(sessions) == 1:
		return sessions[0], nil
	}
	const listed = 10
	err = fmt.Errorf("%w %.80q, which starts the ids of %d sessions, so it is ambiguous", ErrAmbiguous, name, len(sessions))
	return "", fault.WithNext(err, "Use more of one of these: %.80q", sessions[:min(len(sessions), listed)])
}

func startsTooMany(start string) error {
	return fault.WithNext(fmt.Errorf("%w %s, so it is ambiguous", ErrAmbiguous, start), "At least %d start that way: use more of it.", mostNamed)
}
