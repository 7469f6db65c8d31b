package store

import (
	"cmp"
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store/layout"
)

// Addition is a checkpoint to store.
type Addition struct {
	Summary checkpoint.Summary
	// StoredSummary, if set, is Summary as another store has it, with any keys that are not ours.
	StoredSummary []byte
	Content       func() ([]byte, error)
	// Basics, if set, is that group as it is derived from Content. It spares a store from reading back what it wrote.
	Basics *index.Derived
	// Scope is what its sender may see. An id that is taken outside it does not count as stored.
	Scope Scope
	// Copied marks a checkpoint from another store, whose tokens have been counted there already.
	Copied bool
}

func additionOf(c *checkpoint.Checkpoint, content []byte) *Addition {
	return &Addition{Summary: c.Summarize(), Content: func() ([]byte, error) { return content, nil }}
}

// SummaryJSON returns the addition's line for the index.
func (a *Addition) SummaryJSON() ([]byte, error) {
	if a.StoredSummary != nil {
		return a.StoredSummary, nil
	}
	return layout.Stored(a.Summary)
}

func (a *Addition) parse() (c *checkpoint.Checkpoint, content []byte, err error) {
	content, err = a.Content()
	if err != nil {
		return nil, nil, err
	}
	c, err = checkpoint.Parse(content)
	return c, content, err
}

// record returns the addition as a record that is in no store.
func (a *Addition) record() *Record {
	r := &Record{From: &Loose{Content: func(int) ([]byte, error) { return a.Content() }}}
	r.Summary = a.Summary
	return r
}

// become makes the addition that of another file, from the same sender.
func (a *Addition) become(other *Addition) {
	a.Summary, a.StoredSummary, a.Content, a.Basics = other.Summary, nil, other.Content, nil
}

// Add stores the checkpoints that a store lacks, all or none, and returns the ids that they were sent with.
// Of a forgotten run it stores only the spend, and of a fork only the spend and the words that are its own to keep.
func Add(ctx context.Context, s Store, additions []Addition) (added []string, err error) {
	additions = slices.Clone(additions)
	slices.SortStableFunc(additions, func(a, b Addition) int { return cmp.Compare(a.Summary.CreatedAt, b.Summary.CreatedAt) })
	sessions := make([]string, len(additions))
	for i := range additions {
		sessions[i] = additions[i].Summary.SessionID
	}
	err = s.Update(ctx, sessions, func(tx Tx) error {
		admitted := slices.Clone(additions)
		if err := markCopies(ctx, tx, admitted); err != nil {
			return err
		}
		if err := keepForgotten(ctx, tx, admitted); err != nil {
			return err
		}
		added, err = place(ctx, tx, admitted)
		return err
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// place stores additions, each under its own id or an alias.
func place(ctx context.Context, tx Tx, additions []Addition) (added []string, err error) {
	ids, err := newRegister(ctx, tx, additions)
	if err != nil {
		return nil, err
	}
	sentIDs := map[string]string{}
	for i, sent := range additions {
		id, err := ids.place(ctx, &sent)
		if err != nil {
			return nil, err
		}
		sentIDs[id] = sent.Summary.ID
		if id != sent.Summary.ID {
			sent.Basics = nil
			additions[i] = sent.aliased(id)
		}
	}
	added, err = tx.Add(ctx, additions)
	for i, id := range added {
		added[i] = sentIDs[id]
	}
	return added, err
}

// keepForgotten takes out of additions whatever the store, or an addition itself, says is forgotten.
func keepForgotten(ctx context.Context, tx Tx, additions []Addition) error {
	markers, err := markersFor(ctx, tx, additions)
	if err != nil {
		return err
	}
	forgotten, err := NewForgotten(markers)
	if err != nil {
		return err
	}
	for i := range additions {
		if !additions[i].Summary.IsMarker() {
			continue
		}
		c, _, err := additions[i].parse()
		if err != nil {
			return err
		}
		forgotten.add(evidenceIn(c))
	}
	for i := range additions {
		addition := &additions[i]
		if addition.Summary.IsMarker() || forgotten.bySession[addition.Summary.SessionID] == nil && len(forgotten.byEntry) == 0 {
			continue
		}
		c, content, err := addition.parse()
		if err != nil {
			return err
		}
		replacement, err := forgotten.Apply(c, content, 0)
		if err != nil {
			return err
		}
		if replacement != nil {
			addition.become(replacement)
		}
	}
	return nil
}

// markersFor returns the markers of the additions' sessions, and those of the runs that they may be forks of.
func markersFor(ctx context.Context, tx Tx, additions []Addition) ([]*Record, error) {
	some, err := Newest(ctx, tx, Query{Markers: true}, 1)
	if err != nil || len(some) == 0 || len(additions) == 0 {
		return nil, err
	}
	own := Query{Markers: true}
	// Copies keep their times, so a fork starts before its origin's last checkpoint.
	origins := Query{Markers: true, Filter: checkpoint.Filter{Since: some[0].CreatedAt + 1}}
	for i := range additions {
		own.Sessions = append(own.Sessions, additions[i].Summary.SessionID)
		c, _, err := additions[i].parse()
		if err != nil {
			return nil, err
		}
		if len(c.FirstMessages()) > 0 {
			origins.Filter.Since = min(origins.Filter.Since, c.Session.StartedAt)
		}
	}
	markers, err := All(ctx, tx, own)
	if err != nil {
		return nil, err
	}
	others, err := All(ctx, tx, origins)
	if err != nil {
		return nil, err
	}
	ofOwnSessions := sessionsOf(markers)
	markers = append(markers, slices.DeleteFunc(others, func(r *Record) bool { return ofOwnSessions[r.SessionID] })...)
	return markers, Load(ctx, markers, Want{Parts: ForgottenParts})
}

// markCopies marks the responses that a fork copied from a stored session. Its reader cannot, once that session's file has expired.
func markCopies(ctx context.Context, tx Tx, additions []Addition) error {
	var forks []*Addition
	var headers []*checkpoint.Header
	for i := range additions {
		if addition := &additions[i]; addition.Summary.Opening != "" && !addition.Copied && !addition.Summary.IsMarker() {
			forks, headers = append(forks, addition), append(headers, &addition.Summary.Header)
		}
	}
	if len(forks) == 0 {
		return nil
	}
	relatives, err := tx.Relatives(ctx, headers)
	if err != nil {
		return err
	}
	byOpening, byTitle := newestByOpening(relatives)
	for _, fork := range forks {
		origins := slices.DeleteFunc(slices.Concat(byOpening[fork.Summary.Opening], byTitle[fork.Summary.Title]), func(r *Record) bool {
			return r.SessionID == fork.Summary.SessionID || !fork.Scope.Sees(r.Repo)
		})
		if err := fork.markCopiesOf(ctx, origins); err != nil {
			return err
		}
		// It may be the origin of a later addition, and then takes the place of its session's earlier checkpoints.
		record, opening := fork.record(), fork.Summary.Opening
		isEarlier := func(r *Record) bool {
			return conversationOf(r) == conversationOf(record) && r.CreatedAt <= record.CreatedAt
		}
		byOpening[opening] = append(slices.DeleteFunc(byOpening[opening], isEarlier), record)
	}
	return nil
}

// conversation is equal for the checkpoints of which a later one holds all the responses of an earlier one.
type conversation struct {
	session, opening string
	repo             checkpoint.Label
}

func conversationOf(r *Record) conversation { return conversation{r.SessionID, r.Opening, r.Repo} }

// newestByOpening keeps each conversation's newest record. One that was stored without its opening goes by its title.
func newestByOpening(records []*Record) (byOpening map[string][]*Record, byTitle map[checkpoint.Label][]*Record) {
	byOpening, byTitle = map[string][]*Record{}, map[checkpoint.Label][]*Record{}
	slices.SortFunc(records, NewestFirst)
	seen := map[conversation]bool{}
	for _, r := range records {
		switch {
		case seen[conversationOf(r)]:
		case r.Opening != "":
			byOpening[r.Opening] = append(byOpening[r.Opening], r)
		default:
			byTitle[r.Title] = append(byTitle[r.Title], r)
		}
		seen[conversationOf(r)] = true
	}
	return byOpening, byTitle
}

func (a *Addition) markCopiesOf(ctx context.Context, origins []*Record) error {
	if len(origins) == 0 {
		return nil
	}
	fork, content, err := a.parse()
	if err != nil {
		return err
	}
	origins = slices.DeleteFunc(origins, func(r *Record) bool { return r.CreatedAt < fork.Session.StartedAt })
	found := false
	err = EachContent(ctx, origins, func(r *Record) error {
		origin, unreadable := r.Checkpoint()
		isOrigin := unreadable == nil && origin.FindOpening() == fork.Opening && evidenceIn(origin).sharesSender(evidenceIn(fork))
		if isOrigin && fork.MarkCopies(origin) {
			found = true
		}
		return nil
	})
	if err != nil || !found {
		return err
	}
	content, err = layout.Overwrite(content, struct {
		Usage *checkpoint.Usage `json:"token_usage"`
	}{fork.Usage})
	a.become(additionOf(fork, content))
	return err
}
