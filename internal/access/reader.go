package access

import (
	"context"
	"fmt"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"

	"egg-checkpoint/internal/config"
)

// Reader reads for one command.
type Reader struct {
	*Opener
	// InBackground, if set, starts a process that calls LookAtOrigin.
	InBackground func()

	location *config.Location
	thorough bool
}

// NewReader returns a reader that has opened nothing yet.
func NewReader(opener *Opener) *Reader { return &Reader{Opener: opener} }

// LocateAgain makes the next lookup find the store afresh.
func (r *Reader) LocateAgain() { r.location = nil }

// locate remembers what it found, since that takes git.
func (r *Reader) locate(ctx context.Context, thorough bool) *config.Location {
	if r.location == nil || thorough && !r.thorough {
		r.location, r.thorough = config.FindLocation(ctx, r.Git, r.Settings, thorough), thorough
	}
	return r.location
}

// Repos returns the names of the asker's repository, the present one first.
func (r *Reader) Repos(ctx context.Context) []string {
	if r.Settings.Demo {
		return nil
	}
	return r.locate(ctx, true).Repos()
}

// Answer is an ask.Answerer.
func (r *Reader) Answer(ctx context.Context, lookup ask.Lookup) (ask.Answer, error) {
	home, err := r.narrowToHome(ctx, lookup)
	if err != nil {
		return nil, err
	}
	routes, err := r.routes(ctx)
	if err != nil {
		return nil, err
	}
	if len(routes) > 1 && routes[0].IsOrigin && routes[0].Err == nil && r.passesOverOrigin(ctx, routes[0]) {
		routes = routes[1:]
	}
	answer, err := r.askAlong(ctx, routes, lookup)
	if err == nil {
		answer.About().Home = home
	}
	return answer, r.noteGatewayUnasked(answer, r.noteLocation(answer, err))
}

// narrowToHome makes a branch or a file mean that of the asker's repository, since every repository has a `main` and a README.
// It returns that repository's name, or "" if it left the lookup as it was.
func (r *Reader) narrowToHome(ctx context.Context, lookup ask.Lookup) (home string, err error) {
	filtered, hasFilter := lookup.(ask.Filtered)
	if !hasFilter {
		return "", nil
	}
	filter := filtered.Filtering()
	if filter.Branch+filter.File == "" || filter.Repo+filter.Session+filter.Pipeline != "" {
		return "", nil
	}
	repos := r.Repos(ctx)
	// A store that a flag names may have nothing to do with the folder that the asker is in.
	isRelated := r.Settings.Store == "" || r.Settings.StoreIsDefault
	for i := 0; i < len(repos) && !isRelated; i++ {
		own := ask.Selection{Filter: checkpoint.Filter{Repo: repos[i]}, Limit: 1}
		found, err := ask.Answerer(r.Answer).List(ctx, ask.ListLookup{Selection: own})
		if err != nil {
			return "", err
		}
		isRelated = len(found.Rows) > 0
	}
	if len(repos) == 0 || !isRelated {
		return "", nil
	}
	filter.Home = strings.Join(repos, ",")
	return repos[0], nil
}

func (r *Reader) noteGatewayUnasked(answer ask.Answer, err error) error {
	if r.Settings.GatewayURL == "" || r.Settings.HasGateway() || r.Settings.NamesStore() || fault.IsUsage(err) {
		return err
	}
	const unasked = "the gateway was not asked, as EGG_SESSION_TOKEN is not set"
	if err != nil {
		return fmt.Errorf("%w; %s", err, unasked)
	}
	if answer.About().NoStore {
		answer.About().Warn(ask.Note, unasked)
	}
	return nil
}
