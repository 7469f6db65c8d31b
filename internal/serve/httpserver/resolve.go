package httpserver

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/serve/api"
	"egg-checkpoint/internal/store/githost"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/tenant"
)

// destination is a store's owner/name, its address, and the file with the token that fetches it.
// If it has the URL of a database, the store is there instead.
type destination struct{ store, url, tokenFile, database string }

func destinationOf(repository locate.Repository) destination {
	return destination{repository.Store.Path, repository.Store.URL, repository.TokenFile, repository.Database.Address}
}

// resolve finds the store that a request means, if this server and this token may read it, and what the token may see of it.
func (s *Server) resolve(ctx context.Context, target api.Target, g *grant) (found destination, scope tenant.Scope, err error) {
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
	var candidates []locate.Repository
	if target.CheckpointRepo != "" {
		host, store := target.Store()
		candidates = slices.DeleteFunc(usersOf(repositories, store, source),
			func(user locate.Repository) bool { return !user.Store.Host.Is(host) })
	} else {
		repository, listed, err := repositories.Find("", source)
		if err != nil {
			return found, nil, refuse(http.StatusServiceUnavailable, api.CodeUnavailable, "%w", err)
		}
		if listed {
			candidates = []locate.Repository{repository}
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
func readServed(path string) (*locate.Repositories, error) {
	repositories, err := locate.ReadRepositories(path)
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
func (g *grant) visibleIn(store string, users []locate.Repository) tenant.Scope {
	switch {
	case g.allows(store):
		return nil
	case slices.ContainsFunc(users, func(user locate.Repository) bool { return !g.allows(user.Name) }):
		return g.repositories
	}
	return append(slices.Clip(g.repositories), "")
}

// usersOf lists the repositories that keep their checkpoints in a store: source first, then those with a token for it.
func usersOf(repositories *locate.Repositories, store, source string) (users []locate.Repository) {
	for _, repository := range repositories.All() {
		if strings.EqualFold(destinationOf(repository).store, store) {
			users = append(users, repository)
		}
	}
	rank := func(repository locate.Repository) int {
		return slices.Index([]bool{strings.EqualFold(repository.Name, source), repository.TokenFile != "", true}, true)
	}
	slices.SortStableFunc(users, func(a, b locate.Repository) int { return rank(a) - rank(b) })
	return users
}

// origins tells which repository a checkout on this machine came from.
type origins struct {
	git   gitinfo.Git
	roots []string

	mutex sync.Mutex
	known map[string]string
	since time.Time
}

// originsLast spares most requests a run of git.
const originsLast = time.Second

// of is "" for a path that is not allowed, not here, or not a checkout with a named origin.
func (o *origins) of(ctx context.Context, path string) string {
	if path == "" {
		return ""
	}
	// Links are followed first, so that none leads out of the roots.
	dir, err := filepath.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	if top, found := gitinfo.TopFolder(dir); !found || !o.allows(top) {
		return ""
	}
	o.mutex.Lock()
	if time.Since(o.since) > originsLast {
		o.known, o.since = map[string]string{}, time.Now()
	}
	repo, known := o.known[dir]
	o.mutex.Unlock()
	if known {
		return repo
	}
	checkout, err := o.git.Open(ctx, dir)
	if err != nil {
		return ""
	}
	repo = checkout.Repo
	if repo == "" {
		repo, _ = o.git.StoredRepo(ctx, checkout)
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.known[dir] = repo
	return repo
}

func (o *origins) allows(dir string) bool {
	return slices.ContainsFunc(o.roots, func(root string) bool {
		root, err := filepath.EvalSymlinks(root)
		return err == nil && disk.Within(dir, root)
	})
}
