package serve

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/githost"
	"egg-checkpoint/internal/store"
)

// destination is a store's owner/name, its address, and the file with the token that fetches it.
// If it has the URL of a database, the store is there instead.
type destination struct{ store, url, tokenFile, database string }

func destinationOf(repository config.Repository) destination {
	return destination{repository.Store.Path, repository.Store.URL, repository.TokenFile, repository.Database.Address}
}

// resolve finds the store that a request means, if this server and this token may read it, and what the token may see of it.
func (s *Server) resolve(ctx context.Context, target api.Target, g *grant) (found destination, scope store.Scope, err error) {
	repositories, err := s.repositories.current()
	if err != nil {
		return found, nil, refuse(http.StatusServiceUnavailable, api.CodeUnavailable, "the server's list of repositories is unusable: %w", err)
	}
	source := cmp.Or(s.origins.of(ctx, target.RepoPath), target.SourceRepo)
	named := cmp.Or(target.CheckpointRepo, source)
	if named == "" {
		return found, nil, refuse(http.StatusBadRequest, api.CodeNoTarget,
			"no store is named: send checkpoint_repo, source_repo, or a repo_path that is a checkout under an allowed root on the server")
	}
	var candidates []config.Repository
	if target.CheckpointRepo != "" {
		host, store := target.Store()
		candidates = slices.DeleteFunc(usersOf(repositories, store, source),
			func(user config.Repository) bool { return !user.Store.Host.Is(host) })
	} else {
		repository, listed, err := repositories.Find("", source)
		if err != nil {
			return found, nil, refuse(http.StatusServiceUnavailable, api.CodeUnavailable, "%w", err)
		}
		if listed {
			candidates = []config.Repository{repository}
		}
	}
	for _, repository := range candidates {
		found = destinationOf(repository)
		switch {
		case !g.allows(repository.Name) && !g.allows(found.store):
		case found.database != "":
			return found, g.visibleInDatabase(repository.Database.Name, repositories), nil
		default:
			return found, g.visibleIn(found.store, usersOf(repositories, found.store, "")), nil
		}
	}
	// One message for both, so that a limited token cannot learn what else is served.
	err = refuse(http.StatusForbidden, api.CodeForbidden, "%s is not served here, or not to this token", named)
	return destination{}, nil, fault.WithNext(err,
		"List it under repo_settings in the server's repositories.yaml, and check the token's line.")
}

// readServed reads the repositories to serve. Requests and tokens know them by owner/name alone, so a name may have only one host.
func readServed(path string) (*config.Repositories, error) {
	repositories, err := config.ReadRepositories(path)
	if err != nil {
		return nil, err
	}
	hosts := map[string]githost.Host{}
	for _, repository := range repositories.All() {
		for _, named := range []githost.Repo{{Host: repository.Host, Path: repository.Name}, repository.Store} {
			name := strings.ToLower(named.Path)
			if !hosts[name].Is(named.Host) {
				return nil, fmt.Errorf("%s has %s on both %s and %s, which needs a server for each", path, name, hosts[name], named.Host)
			}
			hosts[name] = named.Host
		}
	}
	return repositories, nil
}

// visibleIn lists the repositories whose checkpoints the token sees in a store, or none for all. The store may hold
// those of repositories that are not served. Checkpoints that name none, "", are for a token that has all its users.
func (g *grant) visibleIn(store string, users []config.Repository) store.Scope {
	switch {
	case g.allows(store):
		return nil
	case slices.ContainsFunc(users, func(user config.Repository) bool { return !g.allows(user.Name) }):
		return g.repositories
	}
	return append(slices.Clip(g.repositories), "")
}

// visibleInDatabase is visibleIn for a database. That has no name that a token could have, and may hold several former stores.
// So the name of a checkpoint repository stands for the repositories whose entries have it.
func (g *grant) visibleInDatabase(name string, repositories *config.Repositories) store.Scope {
	if len(g.repositories) == 0 {
		return nil
	}
	scope, hasAll := slices.Clone(g.repositories), true
	for _, user := range repositories.All() {
		switch {
		case !strings.EqualFold(withoutScheme(user.Database.Name), withoutScheme(name)) || g.allows(user.Name):
		case g.allows(user.Store.Path):
			scope = append(scope, user.Name)
		default:
			hasAll = false
		}
	}
	if hasAll {
		scope = append(scope, "")
	}
	return scope
}

func withoutScheme(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	return rest
}

// usersOf lists the repositories that keep their checkpoints in a store: source first, then those with a token for it.
func usersOf(repositories *config.Repositories, store, source string) (users []config.Repository) {
	for _, repository := range repositories.All() {
		if strings.EqualFold(destinationOf(repository).store, store) {
			users = append(users, repository)
		}
	}
	rank := func(repository config.Repository) int {
		return slices.Index([]bool{strings.EqualFold(repository.Name, source), repository.TokenFile != "", true}, true)
	}
	slices.SortStableFunc(users, func(a, b config.Repository) int { return rank(a) - rank(b) })
	return users
}
