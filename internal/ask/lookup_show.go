package ask

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/remote"
)

// Outcomes of Show that another way to the store would only repeat.
var (
	ErrNotFound  = errors.New("no checkpoint matches")
	ErrAmbiguous = errors.New("more than one checkpoint matches")
)

// StaleMiss is the outcome of Show when a stale cache has no match. It is not ErrNotFound, since one may have been added since.
type StaleMiss string

func (s StaleMiss) Error() string { return string(s) }

type showLookup struct{ checkpoint.Reference }

// Found is one whole checkpoint.
type Found struct {
	// JSON is the checkpoint as stored, with any keys that we do not know.
	JSON       json.RawMessage        `json:"checkpoint"`
	Checkpoint *checkpoint.Checkpoint `json:"-"`
	Meta
}

// Show looks up the checkpoint that an id or a commit names.
func (a Answerer) Show(ctx context.Context, reference checkpoint.Reference) (*Found, error) {
	return lookUp[*Found](ctx, a, showLookup{reference})
}

func (l showLookup) Fetch(ctx context.Context, server Server) (Answer, error) {
	found, err := fetch(ctx, server, remote.ListRoute+"/"+l.String(), nil, nil, func(found *Found) bool { return found.JSON != nil })
	if err == nil {
		found.Checkpoint, err = checkpoint.Parse(found.JSON)
	}
	return found, err
}

func (l showLookup) from(ctx context.Context, r *reading) (Answer, error) {
	records, err := l.resolve(ctx, r)
	switch {
	case err != nil:
		return nil, err
	case len(records) == 0:
		return nil, l.notFound(&r.about)
	case len(records) > 1:
		return nil, l.ambiguous(records)
	}
	found := &Found{Meta: r.plainMeta()}
	err = store.EachContent(ctx, records, func(record *store.Record) (err error) {
		content, _ := record.Content()
		found.JSON = checkpoint.TrimBOM(content)
		found.Checkpoint, err = record.Checkpoint()
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", record.ID, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	c := found.Checkpoint
	if c.IsMarker() {
		found.Warn(Note, "this run was forgotten on %.10s, and only its labels and spend are kept", c.ForgottenAt)
	}
	if c.RemovedEntries > 0 {
		found.Warn(Note, "it lacks what it had copied from a forgotten run: %s", text.Plural(c.RemovedEntries, "message or call"))
	}
	if c.Usage != nil && c.Usage.UnreadLines > 0 {
		found.Warn(Approximate, "its tokens may be too low: %s of the transcript could not be read", text.Plural(c.Usage.UnreadLines, "line"))
	}
	return found, nil
}

// resolve returns one record for each id and each commit that the reference could mean, the last written first.
func (l showLookup) resolve(ctx context.Context, r *reading) (meant []*store.Record, err error) {
	cursor, err := store.Select(ctx, r.view, store.Query{Reference: &l.Reference})
	if err != nil {
		return nil, err
	}
	lastOfCommit := map[checkpoint.Label]*store.Record{}
	var exact *store.Record
	take := func(page []*store.Record) (bool, error) {
		for _, record := range page {
			switch last := lastOfCommit[record.CommitSHA]; {
			case l.IsID(record.ID):
				exact = record
				return false, nil
			case l.MatchesID(record.ID):
				meant = append(meant, record)
			case l.MatchesCommit(record.CommitSHA) && (last == nil || record.Written > last.Written):
				lastOfCommit[record.CommitSHA] = record
			}
		}
		if r.about.Vast && len(meant)+len(lastOfCommit) >= mostNamed {
			return false, startsTooMany(l.String())
		}
		return true, nil
	}
	err = store.EachPage(ctx, cursor, take)
	if err == nil && exact == nil {
		_, err = take(r.about.Unlisted)
	}
	if exact != nil {
		return []*store.Record{exact}, nil
	}
	meant = slices.AppendSeq(meant, maps.Values(lastOfCommit))
	slices.SortStableFunc(meant, func(a, b *store.Record) int { return int(b.Written - a.Written) })
	return meant, err
}

func (l showLookup) notFound(about *store.About) error {
	if about.NoStore {
		return fmt.Errorf("%w %s: there is no store in %s", ErrNotFound, l, about.Name)
	}
	err := fmt.Errorf("%w %s in %s", ErrNotFound, l, about.Name)
	if len(about.Rejected) > 0 {
		err = fmt.Errorf("%w, unless it is one that was skipped: %s", err, nameSome(about.Rejected))
	}
	return fault.WithNext(err, "Run `egg-checkpoint list` to see what is there.")
}

func (l showLookup) ambiguous(records []*store.Record) error {
	const listed = 20
	lines := []string{"Use more of one of these:"}
	for _, record := range records[:min(len(records), listed)] {
		line := fmt.Sprintf("  %s  %.16s  %.20s", record.ID, record.CreatedAt, strings.Join(strings.Fields(record.AgentType), " "))
		if record.CommitSHA != "" {
			line += fmt.Sprintf("  commit %.12s", strings.Join(strings.Fields(string(record.CommitSHA)), ""))
		}
		lines = append(lines, line)
	}
	if len(records) > listed {
		lines = append(lines, fmt.Sprintf("  and %d more", len(records)-listed))
	}
	return fault.WithNext(fmt.Errorf("%w %s, so it is ambiguous", ErrAmbiguous, l), "%s", strings.Join(lines, "\n"))
}

// parseReference takes text that cannot name a checkpoint for one that is not there:
// scripts read that outcome as "no such checkpoint", whatever they passed.
func parseReference(text string) (checkpoint.Reference, error) {
	reference, err := checkpoint.ParseReference(text)
	if err != nil {
		return reference, fault.WithNext(fmt.Errorf("%w %.80q", ErrNotFound, text),
			"Give a checkpoint id, a commit SHA, or the start of either. `git rev-parse NAME` prints a SHA.")
	}
	return reference, nil
}
