package access

import (
	"errors"
	"fmt"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store/source"
)

// failure is a route that gave no answer.
type failure struct {
	route route
	err   error
	// unreachable says that even the store's state is unknown, so the cache is the best there is.
	unreachable bool
}

func (f failure) String() string {
	switch {
	case f.route.Kind == config.AtGateway && errors.Is(f.err, source.ErrTooManyRequests):
		return f.err.Error()
	case f.route.Kind == config.AtGateway && f.route.Err != nil:
		// An address that is no URL cannot be cleared of credentials.
		return fmt.Sprintf("the gateway failed: %v", f.err)
	case f.route.Kind == config.AtGateway:
		return fmt.Sprintf("the gateway at %s failed: %v", strings.TrimRight(gitinfo.Redact(f.route.Address), "/"), f.err)
	case f.route.Err != nil || errors.Is(f.err, errNoBranch):
		return f.err.Error()
	}
	return fmt.Sprintf("cannot read %s: %v", f.route.Name, f.err)
}

var (
	errOffline  = errors.New("--offline is set")
	errNoBranch = errors.New("has no branch")
)

func describe(failures []failure) string {
	causes := make([]string, len(failures))
	for i, f := range failures {
		causes[i] = f.String()
	}
	return strings.Join(causes, "; and ")
}

func allFailed(failures []failure) error {
	if errors.Is(failures[0].err, errOffline) {
		return fault.WithNext(fmt.Errorf("%w, and nothing is cached of %s", errOffline, failures[0].route.storeName()),
			"Run `egg-checkpoint sync` while online, or leave --offline out.")
	}
	err := errors.New(describe(failures))
	for _, f := range failures {
		if next := fault.Next(f.err); next != "" {
			return fault.WithNext(err, "%s", next)
		}
	}
	return fault.WithNext(err, "Run `egg-checkpoint doctor` to see each step.")
}

func noteFailures(meta *ask.Meta, answered route, failures []failure) {
	kind := ask.Note
	if answered.IsCaptured {
		// What failed may have a store of its own, which would have been the answer.
		kind = ask.Skipped
	}
	for _, f := range failures {
		if !errors.Is(f.err, errOffline) {
			meta.Warn(kind, "%s; answered from %s instead", f, meta.Store)
		}
	}
}

func withFailures(err error, failures []failure) error {
	if err == nil || len(failures) == 0 || fault.IsUsage(err) {
		return err
	}
	return fmt.Errorf("%w (before that, %s)", err, describe(failures))
}

// noteLocation adds what finding the store left out to an answer, or to the error that something was not found.
func (r *Reader) noteLocation(answer ask.Answer, err error) error {
	for _, note := range r.location.Notes {
		if err == nil {
			answer.About().Warn(ask.Note, "%s", note)
		} else if errors.Is(err, ask.ErrNotFound) {
			err = fmt.Errorf("%w; %s", err, note)
		}
	}
	return err
}
