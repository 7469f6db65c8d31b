package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"

	"egg-checkpoint/internal/githost"
)

// Repositories is egg's repositories.yaml. Most of that file is not ours to judge,
// so a mistake in it counts only for the repository that it concerns.
type Repositories struct {
	// Path is "" if there is no such file.
	Path    string
	entries disk.YAMLSection
}

// Repository is what repositories.yaml says about one source repository.
type Repository struct {
	// Name is its owner/name on Host.
	Name string
	Host githost.Host
	// Store is the repository that holds its checkpoints, which may be itself.
	Store githost.Repo
	// CheckpointRepo is the name of Store, or "" if the store is on the repository's own branch.
	CheckpointRepo string
	TokenFile      string
	// Database has an Address if checkpoint_store names one. It then takes the place of Store, whose name clients may still use.
	Database Place
}

// RepositoriesFile returns the first of the usual files that exists, or "".
func RepositoriesFile() string {
	candidates := []string{os.Getenv("EGG_REPO_CONFIG")}
	if home := Home(); home != "" {
		candidates = append(candidates,
			filepath.Join(home, ".config/egg/repositories.yaml"), filepath.Join(home, "repos/egg/config/repositories.yaml"))
	}
	for _, path := range candidates {
		if exists(path) {
			return path
		}
	}
	return ""
}

// ReadRepositories reads the file at path, which may be "".
func ReadRepositories(path string) (*Repositories, error) {
	r := &Repositories{Path: path}
	if path == "" {
		return r, nil
	}
	content, err := disk.ReadText(path)
	var top disk.YAMLSection
	if err == nil {
		top, err = disk.ParseYAML(content)
	}
	if err == nil {
		r.entries, err = top.Section("repo_settings")
	}
	return r, r.withPath(err)
}

// withPath adds the file's path and a next step to an error, which may be nil.
func (r *Repositories) withPath(err error) error {
	if err == nil {
		return nil
	}
	return fault.WithNext(fmt.Errorf("cannot use %s: %w", r.Path, err), "Correct that file, or name the store with --checkpoint-repo.")
}

// All lists the repositories whose entries can be read.
func (r *Repositories) All() (all []Repository) {
	for _, entry := range r.entries {
		if repository, err := r.read(entry); err == nil {
			all = append(all, repository)
		}
	}
	return all
}

// Check reports the first entry that cannot be read.
func (r *Repositories) Check() error {
	for _, entry := range r.entries {
		if _, err := r.read(entry); err != nil {
			return r.withPath(err)
		}
	}
	return nil
}

// Find looks a repository up in any letter case. With no host, it finds one on any.
func (r *Repositories) Find(host githost.Host, name string) (repository Repository, found bool, err error) {
	for _, entry := range r.entries {
		listed, _ := githost.ParseName(entry.Key)
		if strings.EqualFold(listed.Path, name) && listed.Host.Is(host) {
			repository, err = r.read(entry)
			return repository, true, r.withPath(err)
		}
	}
	return Repository{}, false, nil
}

func (r *Repositories) read(entry disk.YAMLEntry) (repository Repository, err error) {
	section, err := entry.Section()
	if err != nil {
		return Repository{}, err
	}
	source, err := githost.ParseName(entry.Key)
	if err != nil {
		return Repository{}, fmt.Errorf("line %d: %.80q is not owner/name or host/owner/name", entry.Line, gitinfo.Redact(entry.Key))
	}
	repository = Repository{Name: source.Path, Host: source.Host, Store: source}
	repository.CheckpointRepo, err = section.Text("checkpoint_repo")
	if err != nil {
		return Repository{}, err
	}
	// A store without a host is on that of its entry.
	if checkpoint.ValidateRepo(repository.CheckpointRepo) == nil {
		repository.CheckpointRepo = source.Sibling(repository.CheckpointRepo)
	}
	if repository.CheckpointRepo != "" {
		repository.Store, err = githost.ParseName(repository.CheckpointRepo)
	}
	if err != nil {
		return Repository{}, fmt.Errorf("invalid checkpoint_repo for %s: %w", entry.Key, err)
	}
	repository.Database, err = databaseIn(section)
	if err != nil {
		return Repository{}, fmt.Errorf("invalid checkpoint_store for %s: %w", entry.Key, err)
	}
	repository.TokenFile, err = section.Text("checkpoint_token_file")
	if repository.TokenFile != "" {
		repository.TokenFile = Beside(r.Path, repository.TokenFile)
	}
	return repository, err
}
