// Package query answers questions about a store. Filtering, search and spend are
// written once here, for the commands, the server and the MCP tools.
package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/store/source"
)

// Answerer is whatever can answer whole questions: an Engine here, or our server elsewhere.
type Answerer interface {
	List(ctx context.Context, request ListRequest) (*List, error)
	Show(ctx context.Context, reference checkpoint.Reference) (*Shown, error)
	Spend(ctx context.Context, request SpendRequest) (*Spending, error)
}

// Engine answers from one view of a store.
type Engine struct {
	View *cache.View
	// Repos, if any, hides the checkpoints of all other repositories. "" stands for those that name none.
	Repos []string
}

// Kinds of Warning.
const (
	Skipped     = "skipped"
	Stale       = "stale"
	Unpriced    = "unpriced"
	Approximate = "approximate"
	Note        = "note"
)

// Warning is something that the reader of an answer must know.
type Warning struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Cause is the part of a Stale message that says why the store was not read.
	Cause string `json:"-"`
}

// Meta comes with every answer.
type Meta struct {
	// Store names what was searched.
	Store string `json:"store"`
	// NoStore tells "there is no store" from "nothing matched".
	NoStore  bool      `json:"no_store"`
	Warnings []Warning `json:"warnings"`
}

// Answer is any result that carries a Meta.
type Answer interface{ About() *Meta }

// About implements Answer.
func (m *Meta) About() *Meta { return m }

// Warn adds a warning.
func (m *Meta) Warn(kind, format string, args ...any) {
	m.Warnings = append(m.Warnings, Warning{Kind: kind, Message: fmt.Sprintf(format, args...)})
}

// Has reports whether there is a warning of a kind.
func (m *Meta) Has(kind string) bool {
	return slices.ContainsFunc(m.Warnings, func(w Warning) bool { return w.Kind == kind })
}

// Incomplete reports whether the true answer may hold more than this one.
func (m *Meta) Incomplete() bool { return m.Has(Skipped) || m.Has(Stale) || m.Has(Unpriced) }

// WhyEmpty explains an answer with nothing in it, and names what was searched.
func (m *Meta) WhyEmpty(filter *checkpoint.Filter, text string) string {
	asked := filter.String()
	if text != "" {
		asked = strings.TrimSpace(fmt.Sprintf("--text %.80q %s", text, asked))
	}
	switch {
	case m.NoStore:
		return fmt.Sprintf("No checkpoints: there is no store in %s.", m.Store)
	case asked == "":
		return fmt.Sprintf("No checkpoints in %s.", m.Store)
	case text != "":
		return fmt.Sprintf("No checkpoints match %s in %s. Only the conversation is searched: not tool calls, anchors or messages between agents.", asked, m.Store)
	case filter.File != "" && !strings.ContainsAny(filter.File, "/*"):
		return fmt.Sprintf("No checkpoints match %s in %s. A path starts at the top of the repository; '**/%s' looks in every folder.", asked, m.Store, filter.File)
	}
	return fmt.Sprintf("No checkpoints match %s in %s.", asked, m.Store)
}

// FromCache answers from a view that could not be refreshed, and says how old it is and why.
func FromCache[T Answer](view *cache.View, cause string, question func(*cache.View) (T, error)) (T, error) {
	stale := Warning{Kind: Stale, Cause: cause, Message: fmt.Sprintf("this answer is from the cache and may be stale: it is %s old (%s); %s",
		human.Age(time.Since(view.CheckedAt)), view.CheckedAt.UTC().Format(time.RFC3339), cause)}
	answer, err := question(view.Offline())
	switch {
	case err == nil:
		answer.About().Warnings = append(answer.About().Warnings, stale)
	case errors.Is(err, ErrNotFound):
		// It may have been added since, so this is no longer known to be "not found".
		err = fmt.Errorf("%s; %s", err.Error(), stale.Message)
	case !fault.IsUsage(err):
		err = fmt.Errorf("%w; %s", err, stale.Message)
	}
	return answer, err
}

// skips tracks the checkpoints that a question needed and could not have.
type skips struct {
	rejected []checkpoint.Rejected
	seen     map[string]bool
	uncached int
	anyRead  bool
}

// readable notes the outcome for one row of details.
func (s *skips) readable(id string, problem error) bool {
	if problem == nil {
		s.anyRead = true
		return true
	}
	if s.seen[id] {
		return false
	}
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	s.seen[id] = true
	s.rejected = append(s.rejected, checkpoint.Rejected{Name: id, Reason: problem.Error()})
	if errors.Is(problem, source.ErrNotCached) {
		s.uncached++
	}
	return false
}

// nothingKnown is the error for a result that is empty only because nothing could be read.
func (s *skips) nothingKnown() error {
	if s.anyRead || len(s.rejected) == 0 {
		return nil
	}
	err := fmt.Errorf("none of the checkpoints that this needs could be read: %s", nameSome(s.rejected))
	if s.uncached > 0 {
		return fault.WithNext(err, "Run `egg-checkpoint sync` when the store can be reached.")
	}
	return err
}

// meta counts unreadable summaries against every question, since nobody knows what they would match.
func (e Engine) meta(s *skips) Meta {
	meta := Meta{Store: e.View.Store()}
	if cause := e.View.Rebuilt(); cause != "" {
		meta.Warn(Note, "%s, so the list was rebuilt from the checkpoint files", cause)
	}
	if rejected := slices.Concat(e.View.Rejected(), s.rejected); len(rejected) > 0 {
		meta.Warn(Skipped, "the answer is incomplete: skipped %s: %s", human.Plural(len(rejected), "checkpoint"), nameSome(rejected))
	}
	return meta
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

// NoStore answers for a repository that has no store.
type NoStore struct{ Name string }

// List implements Answerer.
func (n NoStore) List(_ context.Context, request ListRequest) (*List, error) {
	return &List{Meta: Meta{Store: n.Name, NoStore: true}, Rows: []Row{}}, checkListedAgent(request.Filter.Agent)
}

// Show implements Answerer.
func (n NoStore) Show(_ context.Context, reference checkpoint.Reference) (*Shown, error) {
	return nil, fmt.Errorf("%w %s: there is no store in %s", ErrNotFound, reference, n.Name)
}

// Spend implements Answerer.
func (n NoStore) Spend(_ context.Context, request SpendRequest) (*Spending, error) {
	return &Spending{Meta: Meta{Store: n.Name, NoStore: true}, By: request.dimensions()}, checkListedAgent(request.Filter.Agent)
}
