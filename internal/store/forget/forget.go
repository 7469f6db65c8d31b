// Package forget has the rules for taking runs out of a store, which are the same for every kind of store.
//
// Each checkpoint of a run is replaced by a marker with the same id. A store implements Store with Runs.Marker,
// and passes each checkpoint that it is given later through Admit.
package forget

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/tenant"
)

// Store is a store that can forget.
type Store interface {
	// Forget replaces the checkpoints of the runs by markers, and erases what they held. That includes
	// checkpoints that arrive while it works. Calling it again finishes a call that was cut short.
	Forget(ctx context.Context, runs Runs, at checkpoint.Time) (Outcome, error)
}

// Outcome is what Store.Forget did.
type Outcome struct {
	// Replaced counts the checkpoints that became markers.
	Replaced int
	// Remains says, in sentences, where copies may still be that the store could not reach.
	Remains string
}

// Runs has some runs, by session id.
type Runs map[string][]Start

// Start tells a run from the others of its session.
type Start struct {
	// At is 0 for a run whose checkpoints cannot be read.
	At checkpoint.Time
	// Within limits the run to some repositories, where another tenant has the same session id.
	Within tenant.Scope
}

// Marker is a marker, ready to be stored.
type Marker struct {
	Summary checkpoint.Summary
	Content []byte
}

// Marker returns what replaces a stored checkpoint, or nil if it is not of these runs. summary is its line in the index.
// A file that cannot be read may hold anything, so it is replaced if its session is among the runs'.
func (r Runs) Marker(summary checkpoint.Summary, content []byte, at checkpoint.Time) (*Marker, error) {
	starts := r.startsIn(summary.SessionID, summary.Repo)
	if len(starts) == 0 {
		return nil, nil
	}
	c, unreadable := checkpoint.Parse(content)
	if unreadable != nil || c.ID != summary.ID {
		c = &checkpoint.Checkpoint{Header: summary.Header, SessionStartedAt: cmp.Or(starts[0], summary.CreatedAt)}
		c.Session = checkpoint.Session{ID: summary.SessionID, StartedAt: c.SessionStartedAt}
	} else if !slices.Contains(starts, c.Session.StartedAt) {
		return nil, nil
	}
	return markerOf(c, at)
}

// MayBeIn reports whether a file that cannot be read may be of these runs: it names one of their sessions.
func (r Runs) MayBeIn(content []byte) bool {
	for session := range r {
		if bytes.Contains(content, []byte(`"`+session+`"`)) {
			return true
		}
	}
	return false
}

// Admit returns the marker to store in place of a new checkpoint, or nil if it may be stored as it is. stored are the
// summaries of its session. A run that had begun by the date of a marker repeats the forgotten words, so only its spend is kept.
func Admit(stored []checkpoint.Summary, content func() ([]byte, error)) (*Marker, error) {
	var newest checkpoint.Summary
	for _, summary := range stored {
		if summary.IsMarker() && summary.CreatedAt >= newest.CreatedAt {
			newest = summary
		}
	}
	if !newest.IsMarker() {
		return nil, nil
	}
	data, err := content()
	if err != nil {
		return nil, err
	}
	c, err := checkpoint.Parse(data)
	if err != nil || c.Session.StartedAt > newest.CreatedAt {
		return nil, err
	}
	return markerOf(c, newest.ForgottenAt)
}

func (r Runs) startsIn(session string, repo checkpoint.Label) (starts []checkpoint.Time) {
	for _, start := range r[session] {
		if start.Within.Sees(repo) {
			starts = append(starts, start.At)
		}
	}
	return starts
}

func markerOf(c *checkpoint.Checkpoint, at checkpoint.Time) (*Marker, error) {
	marker := c.Marker(at)
	marker.Header, _ = layout.Tidy(marker.Header)
	content, err := layout.Encode(marker)
	return &Marker{marker.Summarize(), content}, err
}
