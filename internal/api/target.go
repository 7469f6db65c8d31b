package api

import (
	"errors"
	"maps"
	"net/url"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/githost"
)

// Target is how a request names its store. Any part may be "".
type Target struct{ CheckpointRepo, SourceRepo, RepoPath string }

// Params declares what every route with a store takes.
func (t *Target) Params() []param.Param {
	return []param.Param{
		checked(&t.CheckpointRepo, "checkpoint_repo", "The store, as owner/name or host/owner/name", validateStore),
		checked(&t.RepoPath, "repo_path", "Else a checkout on the server, whose origin is the source repository", validatePath),
		checked(&t.SourceRepo, "source_repo", "Else the source repository, as owner/name", checkpoint.ValidateRepo),
	}
}

// Store splits CheckpointRepo. Its host is "" if it gives none, since the server knows which host a name is on.
func (t *Target) Store() (host githost.Host, name string) {
	store, _ := githost.ParseName(t.CheckpointRepo)
	if store.Path == t.CheckpointRepo {
		return "", store.Path
	}
	return store.Host, store.Path
}

func validateStore(name string) error {
	_, err := githost.ParseName(name)
	return err
}

func checked(field *string, name, usage string, validate func(string) error) param.Param {
	p := param.Text(field, name, "", usage)
	p.Set = func(value string, _ time.Time) error {
		*field = value
		return validate(value)
	}
	return p
}

func validatePath(path string) error {
	if !strings.HasPrefix(path, "/") || strings.Contains(path+"/", "/../") || strings.ContainsRune(path, 0) {
		return errors.New("use an absolute path without '..'")
	}
	return nil
}

// ParseTarget reads a request's target. An empty value counts as none, since scripts send one to mean "not known".
func ParseTarget(values url.Values) (target Target, _ error) {
	values = maps.Clone(values)
	maps.DeleteFunc(values, func(_ string, given []string) bool { return len(given) == 1 && given[0] == "" })
	err := param.Read(target.Params(), values, time.Time{})
	return target, err
}
