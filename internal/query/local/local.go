// Package local answers lookups from this machine's cache of a store.
package local

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/store/source"
)

// Answerer answers from one view of a store.
type Answerer struct {
	View *cache.View
}

// FromCache answers from a view that could not be refreshed, and says how old it is and why.
func FromCache[T query.Answer](view *cache.View, cause string, question func(*cache.View) (T, error)) (T, error) {
	age, checked := human.Age(time.Since(view.CheckedAt)), view.CheckedAt.UTC().Format(time.RFC3339)
	message := fmt.Sprintf("this answer is from the cache and may be stale: it is %s old (%s); %s", age, checked, cause)
	stale := query.Warning{Kind: query.Stale, Cause: cause, Message: message}
	answer, err := question(view.Offline())
	switch {
	case err == nil:
		answer.About().Warnings = append(answer.About().Warnings, stale)
	case errors.Is(err, query.ErrNotFound):
		// It may have been added since, so this is no longer known to be "not found".
		err = query.StaleMiss(err.Error() + "; " + stale.Message)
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
	// notes say what was left out without making the answer incomplete.
	notes []string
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
func (a Answerer) meta(s *skips) query.Meta {
	meta := query.Meta{Store: a.View.Store()}
	if cause := a.View.Rebuilt(); cause != "" {
		meta.Warn(query.Note, "%s, so the list was rebuilt from the checkpoint files", cause)
	}
	if rejected := slices.Concat(a.View.Rejected(), s.rejected); len(rejected) > 0 {
		meta.Warn(query.Skipped, "the answer is incomplete: skipped %s: %s", human.Plural(len(rejected), "checkpoint"), nameSome(rejected))
	}
	for _, note := range s.notes {
		meta.Warn(query.Note, "%s", note)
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
