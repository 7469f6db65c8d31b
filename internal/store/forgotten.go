package store

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/store/layout"
)

// Forgotten is some runs whose words must go. It is the one judge of which checkpoints are theirs, and which hold copies
// of their words: for forgetting, for adding, for copying and for reading.
type Forgotten struct {
	bySession map[string][]*evidence
	byStart   map[checkpoint.RunID][]*evidence
	byOpening map[string][]*evidence
	byEntry   map[checkpoint.EntryHash][]*evidence
}

// evidence is what one checkpoint tells of its run.
type evidence struct {
	checkpoint.Header
	startedAt   checkpoint.Time
	deliveredBy string
	entries     index.Entries
}

// ForgottenParts are the parts that Forgotten needs of a record.
const ForgottenParts = index.WithFacts | index.WithEntries

func evidenceIn(c *checkpoint.Checkpoint) *evidence {
	return &evidence{c.Header, c.Session.StartedAt, c.DeliveredBy, index.EntriesOf(c)}
}

// evidenceOf takes what a record has. One that cannot be read tells only its session.
func evidenceOf(r *Record) (e *evidence, err error) {
	e = &evidence{Header: r.Header}
	if r.Problem == nil {
		e.startedAt, e.deliveredBy = r.Facts.StartedAt, r.Facts.DeliveredBy
		e.entries, err = r.Entries()
	}
	return e, err
}

// NewForgotten returns the runs of some records, which must have the ForgottenParts.
func NewForgotten(records []*Record) (*Forgotten, error) {
	f := &Forgotten{
		bySession: map[string][]*evidence{}, byStart: map[checkpoint.RunID][]*evidence{},
		byOpening: map[string][]*evidence{}, byEntry: map[checkpoint.EntryHash][]*evidence{},
	}
	for _, r := range records {
		e, err := evidenceOf(r)
		if err != nil {
			return nil, err
		}
		f.add(e)
	}
	return f, nil
}

func (f *Forgotten) add(e *evidence) {
	start := checkpoint.RunID{Session: e.SessionID, StartedAt: e.startedAt}
	f.bySession[e.SessionID] = append(f.bySession[e.SessionID], e)
	f.byStart[start] = append(f.byStart[start], e)
	if e.entries.Opening != "" {
		f.byOpening[e.entries.Opening] = append(f.byOpening[e.entries.Opening], e)
	}
	for _, hash := range e.entries.Own {
		// A run's later checkpoints repeat its earlier ones.
		isOfRun := func(other *evidence) bool { return other.SessionID == e.SessionID }
		if !slices.ContainsFunc(f.byEntry[hash], isOfRun) {
			f.byEntry[hash] = append(f.byEntry[hash], e)
		}
	}
}

// Sessions lists the ids of the runs' sessions.
func (f *Forgotten) Sessions() []string { return slices.Sorted(maps.Keys(f.bySession)) }

// sharesSender reports whether two checkpoints would be of one run, if their sessions and starts were the same.
func (e *evidence) sharesSender(other *evidence) bool {
	theirs := other.Header
	theirs.SessionID = e.SessionID
	senders := checkpoint.Senders{}
	senders.Note(&e.Header, e.deliveredBy)
	senders.Note(&theirs, other.deliveredBy)
	return senders.RunOf(&e.Header, 0) == senders.RunOf(&theirs, 0)
}

// runOf returns the evidence of the forgotten run that a checkpoint belongs to, or nil.
func (f *Forgotten) runOf(e *evidence) *evidence {
	for _, forgotten := range f.byStart[checkpoint.RunID{Session: e.SessionID, StartedAt: e.startedAt}] {
		if forgotten.sharesSender(e) {
			return forgotten
		}
	}
	if e.Program == "" {
		return nil
	}
	// `capture` finds another start if the agent has trimmed its transcript. The rest still holds the same words.
	for _, forgotten := range f.bySession[e.SessionID] {
		// Of one that cannot be read, only the end is known.
		overlaps := e.startedAt <= forgotten.CreatedAt && cmp.Or(forgotten.startedAt, forgotten.CreatedAt) <= e.CreatedAt
		if forgotten.Program == e.Program && overlaps && forgotten.sharesSender(e) {
			return forgotten
		}
	}
	return nil
}

// mayHold reports whether a checkpoint that cannot be read may be of the runs. It may hold anything, so its summary decides.
func (f *Forgotten) mayHold(h *checkpoint.Header) bool {
	return slices.ContainsFunc(f.bySession[h.SessionID], func(forgotten *evidence) bool {
		return forgotten.Repo == "" || h.Repo == "" || strings.EqualFold(string(forgotten.Repo), string(h.Repo))
	})
}

// MayBeIn reports whether a file that has no summary, and cannot be read, names one of the sessions.
func (f *Forgotten) MayBeIn(content []byte) bool {
	for session := range f.bySession {
		if bytes.Contains(content, []byte(`"`+session+`"`)) {
			return true
		}
	}
	return false
}

// originsOf returns the forgotten sessions that a checkpoint is a fork of: it began as they did, or with two of their messages.
func (f *Forgotten) originsOf(e *evidence) map[string]bool {
	origins, first := map[string]bool{}, e.entries.First
	candidates := slices.Clone(f.byOpening[e.entries.Opening])
	if len(first) > 0 {
		for _, forgotten := range f.byEntry[first[0]] {
			isOfRun := func(other *evidence) bool { return other.SessionID == forgotten.SessionID }
			if len(forgotten.entries.Own) == 1 || slices.ContainsFunc(f.byEntry[first[len(first)-1]], isOfRun) {
				candidates = append(candidates, forgotten)
			}
		}
	}
	for _, forgotten := range candidates {
		if forgotten.sharesSender(e) {
			origins[forgotten.SessionID] = true
		}
	}
	return origins
}

// Apply returns what is to be stored in place of a checkpoint: its marker, or a fork without its copies. It is nil for any other.
// at is when the runs are forgotten, or 0 if they have markers that say so.
func (f *Forgotten) Apply(c *checkpoint.Checkpoint, content []byte, at checkpoint.Time) (*Addition, error) {
	e := evidenceIn(c)
	if run := f.runOf(e); run != nil {
		return markerOf(c, cmp.Or(at, run.ForgottenAt))
	}
	origins := f.originsOf(e)
	if len(origins) == 0 {
		return nil, nil
	}
	removed := c.RemoveEntries(func(hash checkpoint.EntryHash) bool {
		return slices.ContainsFunc(f.byEntry[hash], func(forgotten *evidence) bool { return origins[forgotten.SessionID] })
	})
	if removed == 0 {
		return nil, nil
	}
	// Even a title that the agent made may be from the copied part.
	c.Title = ""
	c.Title = cmp.Or(session.Title(c), checkpoint.ForgottenTitle)
	content, err := layout.Overwrite(content, struct {
		Title      checkpoint.Label           `json:"title"`
		Transcript *checkpoint.Transcript     `json:"transcript"`
		ToolCalls  []checkpoint.ToolCall      `json:"tool_calls"`
		Files      []checkpoint.FileOperation `json:"files_touched"`
		Removed    int                        `json:"forgotten_entry_count"`
	}{c.Title, c.Transcript, c.ToolCalls, c.Files, c.RemovedEntries})
	return additionOf(c, content), err
}

func markerOf(c *checkpoint.Checkpoint, at checkpoint.Time) (*Addition, error) {
	marker := c.Marker(at)
	marker.Header, _ = layout.Tidy(marker.Header)
	content, err := layout.Encode(marker)
	return additionOf(marker, content), err
}

// applyToUnreadable returns the marker of a listed checkpoint that cannot be read, or nil if it is not of the runs.
func (f *Forgotten) applyToUnreadable(h *checkpoint.Header, at checkpoint.Time) (*Addition, error) {
	if !f.mayHold(h) {
		return nil, nil
	}
	run := f.bySession[h.SessionID][0]
	c := &checkpoint.Checkpoint{Header: *h, SessionStartedAt: cmp.Or(run.startedAt, h.CreatedAt)}
	c.Session = checkpoint.Session{ID: h.SessionID, StartedAt: c.SessionStartedAt}
	return markerOf(c, cmp.Or(at, run.ForgottenAt))
}
