package ask

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/text"
)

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

// lacksTokens starts the warning that lists what transcripts are known to leave out.
const lacksTokens = "the total is a lower bound, and may be too low: it lacks "

// Short is the message for the command line. Nearly every real total lacks some tokens, so that warning loses its list.
// It goes by the words, since those are all that a server sends.
func (w Warning) Short() string {
	if strings.HasPrefix(w.Message, lacksTokens) {
		return "the total is a lower bound; --verbose says what it lacks"
	}
	return w.Message
}

// Meta comes with every answer.
type Meta struct {
	// Store names what was searched.
	Store string `json:"store"`
	// NoStore tells "there is no store" from "nothing matched".
	NoStore  bool      `json:"no_store"`
	Warnings []Warning `json:"warnings"`
	// Markers counts the store's forgotten checkpoints, so that a client can tell when its cache holds their words.
	Markers int `json:"marker_count,omitzero"`
	// Home is the repository that a branch or a file was taken to be of, if any.
	Home string `json:"-"`
	// Notes tell the asker why an answer is empty, or how to get the rest of it.
	Notes []string `json:"notes,omitempty"`
}

// AsStale marks the outcome of a lookup as coming from a cache that could not be refreshed, and says how old it is and why.
func AsStale(answer Answer, err error, checkedAt time.Time, cause string) (Answer, error) {
	age, checked := text.Age(time.Since(checkedAt)), checkedAt.UTC().Format(time.RFC3339)
	message := fmt.Sprintf("this answer is from the cache and may be stale: it is %s old (%s); %s", age, checked, cause)
	switch {
	case err == nil:
		answer.About().Warnings = append(answer.About().Warnings, Warning{Kind: Stale, Cause: cause, Message: message})
	case errors.Is(err, ErrNotFound):
		// It may have been added since, so this is no longer known to be "not found".
		err = StaleMiss(err.Error() + "; " + message)
	case !fault.IsUsage(err):
		err = fmt.Errorf("%w; %s", err, message)
	}
	return answer, err
}

// Answer is any result that carries a Meta.
type Answer interface{ About() *Meta }

// About implements Answer.
func (m *Meta) About() *Meta { return m }

// Warn adds a warning.
func (m *Meta) Warn(kind, format string, args ...any) {
	m.Warnings = append(m.Warnings, Warning{Kind: kind, Message: fmt.Sprintf(format, args...)})
}

// Absorb adds what another answer from the same store has to say.
func (m *Meta) Absorb(other Meta) {
	m.Store, m.NoStore, m.Markers = other.Store, other.NoStore, other.Markers
	for _, warning := range other.Warnings {
		if !slices.Contains(m.Warnings, warning) && (warning.Kind != Stale || !m.Has(Stale)) {
			m.Warnings = append(m.Warnings, warning)
		}
	}
}

// Has reports whether there is a warning of a kind.
func (m *Meta) Has(kind string) bool {
	return slices.ContainsFunc(m.Warnings, func(w Warning) bool { return w.Kind == kind })
}

// Incomplete reports whether the true answer may hold more than this one.
func (m *Meta) Incomplete() bool { return m.Has(Skipped) || m.Has(Stale) || m.Has(Unpriced) }

// WhyEmpty explains an answer with nothing in it: what was searched, and what to try next.
func (m *Meta) WhyEmpty(filter *checkpoint.Filter, text string) string {
	asked, next := filter.String(), "Leave a filter out; plain `list` shows what is there."
	switch {
	case m.NoStore:
		return fmt.Sprintf("No checkpoints: there is no store in %s. `capture` starts one, and `doctor` shows where it was looked for.", m.Store)
	case text != "":
		asked = strings.TrimSpace(fmt.Sprintf("--text %.80q %s", text, asked))
		next = "`search WORDS` finds words in any order, also in commands and their output."
	case asked == "":
		return fmt.Sprintf("No checkpoints in %s. `capture` adds your sessions.", m.Store)
	case filter.File != "" && !strings.ContainsAny(filter.File, "/*"):
		next = fmt.Sprintf("A path starts at the top of the repository; '**/%s' looks in every folder.", filter.File)
	}
	if m.Home != "" {
		next += fmt.Sprintf(" A branch or a file is that of %s, unless --repo names another repository.", m.Home)
	}
	return fmt.Sprintf("No checkpoints match %s in %s. %s", asked, m.Store, next)
}

// WarnUnpriced says which models a sum leaves out, if any.
func (m *Meta) WarnUnpriced(models []string) {
	if len(models) > 0 {
		m.Warn(Unpriced, "the cost is incomplete: it leaves out unpriced models: %s; add their prices with --prices FILE",
			strings.Join(models, ", "))
	}
}
