// Package summary is a checkpoint as a list shows it: its line in the index, with whatever else was asked for.
package summary

import (
	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/analysis/digest"
)

// Row is a summary, with whatever else was asked for.
type Row struct {
	checkpoint.Summary
	Files      []File               `json:"files,omitzero"`
	Snippets   []string             `json:"matching_snippets,omitzero"`
	Run        *Run                 `json:"run,omitzero"`
	Digest     *digest.Digest       `json:"digest,omitzero"`
	Transcript []conversation.Entry `json:"transcript,omitzero"`
}

// Run tells which run of its session a checkpoint belongs to.
type Run struct {
	Role      string          `json:"role"`
	Model     string          `json:"model"`
	StartedAt checkpoint.Time `json:"started_at"`
	EndedAt   checkpoint.Time `json:"ended_at"`
	// Usage is the run's total so far.
	Usage      []checkpoint.ModelTokens `json:"usage"`
	WithCopies []checkpoint.ModelTokens `json:"-"`
	// Undercounted says that Usage may lack some tokens.
	Undercounted bool `json:"undercounted,omitzero"`
}

// File is one use of a file.
type File struct {
	Path      string `json:"path"`
	Operation string `json:"operation"`
	// Relative is Path from the top of its repository, where that is known.
	Relative string `json:"-"`
}

// RunKey is equal for the checkpoints of one run.
type RunKey struct {
	Session   string
	StartedAt checkpoint.Time
}

// RunKey needs the row's Run. Without it, the row is taken for a run of its own.
func (r *Row) RunKey() RunKey {
	if r.Run == nil {
		return RunKey{r.SessionID, r.CreatedAt}
	}
	return RunKey{r.SessionID, r.Run.StartedAt}
}

// EndsLast orders two checkpoints of one instant: a commit recorded after its session's end must not undo that end.
func EndsLast(a, b *checkpoint.Header) int { return min(len(a.Status), 1) - min(len(b.Status), 1) }
