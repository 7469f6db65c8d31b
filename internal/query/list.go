package query

import (
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query/param"
)

// Selection is the checkpoints that a request is about.
type Selection struct {
	Filter checkpoint.Filter
	// Limit keeps the newest that match; 0 is all.
	Limit int
}

// Params declares the limit and the filters.
func (s *Selection) Params() []param.Param {
	return append([]param.Param{param.Count(&s.Limit, "limit", "Keep the newest N checkpoints; 0 is all")}, param.Filter(&s.Filter)...)
}

// ListRequest asks for summaries, newest first.
type ListRequest struct {
	Selection
	// Text, if set, keeps the checkpoints that have it in a message.
	Text string
	// InCalls has Text looked for in tool calls too.
	InCalls bool
	// After continues a list after the checkpoint with this id, however many were added since.
	After string
	// Include lists what each row should have besides its summary.
	Include []string
	// OnDetails, if set, is given each row as its files and digest are read, and again with its transcript.
	// It may take them out of the row, so that a long list need not fit in memory. It does not cross a network.
	OnDetails func(*summary.Row) error
}

// What a ListRequest can include.
const (
	// WithOverview gives each row its Run, and any title, person and program that its summary lacks.
	// Unlike the others, it leaves out what would take long to download, and says so.
	WithOverview = "overview"
	WithFiles    = "files"
	WithRun      = "run"
	WithDigest   = "digest"
	// WithTranscript implies WithRun. Only each run's newest checkpoint that has a transcript gives it, since it holds the earlier ones.
	WithTranscript = "transcript"
)

// Params declares the request.
func (r *ListRequest) Params() []param.Param {
	includes := []string{WithOverview, WithFiles, WithRun, WithDigest, WithTranscript}
	return append(r.Selection.Params(),
		param.Text(&r.Text, "text", "TEXT", "Keep the checkpoints with this text in a message").ForRoute(),
		param.Switch(&r.InCalls, "tool_calls", "Look for the text in tool calls too").ForRoute(),
		param.Text(&r.After, "after", "ID", "The last id of the previous page").ForRoute(),
		param.AnyOf(&r.Include, "include", "Add these to each row", includes).ForRoute(),
	)
}

// HandOver passes a row to OnDetails, if that is set.
func (r *ListRequest) HandOver(row *summary.Row) error {
	if r.OnDetails == nil || row.Files == nil && row.Digest == nil && row.Transcript == nil {
		return nil
	}
	return r.OnDetails(row)
}

// Includes reports whether the rows should have something.
func (r *ListRequest) Includes(what string) bool { return slices.Contains(r.Include, what) }

// List is the answer to a ListRequest.
type List struct {
	Rows []summary.Row `json:"checkpoints"`
	// More says that the limit cut the list. Total is then how many matched, or 0 if the rest were not read.
	More  bool `json:"more"`
	Total int  `json:"total,omitzero"`
	Meta
}

// BadAfter is the error for an After that names no checkpoint of the store.
func BadAfter(id string) error {
	if !checkpoint.ValidID(id) {
		return fault.Usagef("invalid after %.80q: use the whole id of the last checkpoint that you were given", id)
	}
	return fault.Usagef("invalid after %q: it is not in the store, so start again from the first page", id)
}

// CheckListedAgent refuses an agent type that is none of the usual ones.
func CheckListedAgent(agent string) error {
	if _, listed := checkpoint.StoredType(agent); agent != "" && !listed {
		return fault.Usagef("invalid agent_type %.80q: use one of: %s", agent, strings.Join(checkpoint.Agents(), ", "))
	}
	return nil
}

// CheckOneSession refuses the start of a session's id if it is that of several. sessions may have repeats.
func CheckOneSession(start string, sessions []string) error {
	const listed = 10
	sessions = slices.Compact(slices.Sorted(slices.Values(sessions)))
	if len(sessions) <= 1 {
		return nil
	}
	err := fmt.Errorf("%w %.80q, which starts the ids of %d sessions, so it is ambiguous", ErrAmbiguous, start, len(sessions))
	return fault.WithNext(err, "Use more of one of these: %.80q", sessions[:min(len(sessions), listed)])
}
