// Package fault gives errors what a front end needs to present them: whose
// mistake it was, and what to do next.
package fault

import (
	"errors"
	"fmt"
)

type advised struct {
	error
	next string
}

func (a advised) Unwrap() error { return a.error }

// WithNext attaches the step that a user should take about err.
func WithNext(err error, format string, args ...any) error {
	return advised{err, fmt.Sprintf(format, args...)}
}

// Next returns the outermost step attached to err, or "".
func Next(err error) string {
	a, _ := errors.AsType[advised](err)
	return a.next
}

// Sentence returns the message of err followed by its next step, for places that carry only one string.
func Sentence(err error) string {
	if next := Next(err); next != "" {
		return err.Error() + ". " + next
	}
	return err.Error()
}

type usage struct{ error }

func (u usage) Unwrap() error { return u.error }

// Usagef returns an error that marks a mistake in the question. Callers then try no other source, since none could answer it.
func Usagef(format string, args ...any) error {
	return usage{fmt.Errorf(format, args...)}
}

// IsUsage reports whether err came from Usagef.
func IsUsage(err error) bool {
	_, ok := errors.AsType[usage](err)
	return ok
}
