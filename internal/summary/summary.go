// Package summary is checkpoints side by side: the rows of a list, the runs of a timeline, and the brief for the next agent.
package summary

import (
	"cmp"
	"path"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/session"

	"egg-checkpoint/internal/search"
)

// Row is a summary, with whatever else was asked for.
type Row struct {
	checkpoint.Summary
	// Cost is that of the whole run up to this checkpoint, so the rows of one run must not be added up.
	// It is null where no usage is known, and Caveats say what it leaves out.
	Cost *cost.Dollars `json:"run_cost_usd"`
	cost.Caveats
	// EarlierCost is the part of Cost that the run's earlier rows in the same list have. A table shows the rest.
	EarlierCost cost.Dollars `json:"-"`
	// Superseded says that a later row of the same list records the same moment of the run again. A table leaves it out.
	Superseded bool `json:"-"`
	// PRTitle is that of the row's pull request, where the asker's checkout or a transcript tells it.
	PRTitle string `json:"-"`

	Files      []File          `json:"files,omitzero"`
	Snippets   []string        `json:"matching_snippets,omitzero"`
	Match      *search.Match   `json:"match,omitzero"`
	Run        *RunTotals      `json:"run,omitzero"`
	Digest     *session.Digest `json:"digest,omitzero"`
	Transcript []session.Entry `json:"transcript,omitzero"`
}

// RunTotals tells which run of its session a checkpoint belongs to.
type RunTotals struct {
	Role      string          `json:"role"`
	Model     string          `json:"model"`
	StartedAt checkpoint.Time `json:"started_at"`
	EndedAt   checkpoint.Time `json:"ended_at"`
	// Usage is the run's total so far.
	Usage []checkpoint.ModelTokens `json:"usage"`
	// Uses is Usage again, by what its price depends on. It is left out where the checkpoint has no responses.
	Uses []cost.Use `json:"uses,omitzero"`
	// Undercounted says that Usage may lack some tokens.
	Undercounted bool `json:"undercounted,omitzero"`
	// LowerBound says that the run is known to have used more than Usage.
	LowerBound bool `json:"lower_bound,omitzero"`
	// Commits are those that the run's own commands made, whether or not a hook recorded them.
	Commits []session.Commit `json:"commits,omitzero"`
	// DeliveredBy is set if a limited token delivered the checkpoint. A server does not pass it on.
	DeliveredBy string `json:"-"`
}

// File is one use of a file.
type File struct {
	Path      string `json:"path"`
	Operation string `json:"operation"`
	// Relative is Path from the top of its repository. It is null outside it, and where the top is not known.
	Relative checkpoint.Label `json:"relative_path"`
}

// RunID needs the row's Run. Without it, the row is taken for a run of its own.
func (r *Row) RunID() checkpoint.RunID {
	if r.Run == nil {
		return checkpoint.RunID{Session: r.SessionID, StartedAt: r.CreatedAt}
	}
	return checkpoint.RunID{Session: r.SessionID, StartedAt: r.Run.StartedAt, Sender: r.Run.DeliveredBy}
}

// Uses returns what the row's run had used by then, ready to be priced. It needs the row's Run.
func (r *Row) Uses() []cost.Use {
	if r.Run.Uses != nil {
		return r.Run.Uses
	}
	return cost.UsesOfTokens(r.Run.Usage, r.CreatedAt)
}

// Of returns a checkpoint's summary, with a title and a program even if it was recorded without them.
func Of(c *checkpoint.Checkpoint) checkpoint.Summary {
	summary := c.Summarize()
	summary.Title = session.Title(c)
	summary.Program = cmp.Or(summary.Program, checkpoint.ClaudeCode)
	return summary
}

// Name is the file's path from the top of its repository, or else its path as stored.
func (f File) Name() string { return cmp.Or(string(f.Relative), checkpoint.RelativePath(f.Path)) }

// Changes reports whether the use did more than read the file.
func (f File) Changes() bool { return checkpoint.FileOperation{Operation: f.Operation}.Changes() }

// Matches reports whether a filter's path or glob names the file. placed says that `capture` knew where the
// repository was, so that a file without a relative path is outside it.
func (f File) Matches(filter *checkpoint.Filter, repo checkpoint.Label, placed bool) bool {
	if placed && f.Relative == "" && !path.IsAbs(filter.File) {
		return false
	}
	return filter.MatchesFile(f.Path, cmp.Or(string(f.Relative), f.Path), repo)
}

// IsPersonal reports whether a checkpoint is of a person's own session, with no role, phase or pipeline to name it by.
func IsPersonal(h *checkpoint.Header) bool {
	return (h.AgentType == checkpoint.UnknownAgent || h.AgentType == "") && h.Phase == "" && h.Pipeline == ""
}
