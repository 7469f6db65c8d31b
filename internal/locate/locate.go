// Package locate works out which checkout this is, and which repository holds its store.
package locate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/settings"
)

// Location is what the first three steps found. Each From says where a value came from.
type Location struct {
	// Folder is the checkout's top, or else the folder that was looked at.
	Folder       string
	Checkout     gitinfo.Checkout
	CheckoutFrom string
	// CheckoutErr is why there is no checkout or no origin. The store may still be found without.
	CheckoutErr error

	SourceRepo, SourceRepoFrom         string
	CheckpointRepo, CheckpointRepoFrom string
	// RepositoriesFile is the repositories.yaml that was consulted, if any.
	RepositoriesFile string
	// Err stops the search: going on could answer from the wrong store.
	Err error
}

// GitHubURL is where git finds a repository that is known only by its name.
func GitHubURL(repo string) string { return "https://github.com/" + repo + ".git" }

// Find asks git for origin once, and reads repositories.yaml only if nothing else names the store.
// Unless thorough, it leaves out the calls to git that cannot change which store is read.
func Find(ctx context.Context, git gitinfo.Git, s *settings.Settings, thorough bool) *Location {
	l := &Location{CheckpointRepo: s.CheckpointRepo, CheckpointRepoFrom: s.CheckpointRepoFrom}
	var dir string
	dir, l.CheckoutFrom = CheckoutFolder(s)
	top, inCheckout := gitinfo.TopFolder(dir)
	l.Folder, thorough = top, thorough || s.HasGateway() || hasLocalStores(s.DataDir)
	if l.CheckpointRepo == "" {
		l.RepositoriesFile = RepositoriesFile()
	} else if !thorough && s.RepoPath == "" {
		if inCheckout {
			l.Checkout.Dir = top
		}
		return l
	}
	if l.Checkout, l.CheckoutErr = git.Open(ctx, dir); s.RepoPath != "" && l.Checkout.Dir == "" {
		l.RepositoriesFile, l.Err = "", l.CheckoutErr
		return l
	}
	fallback := ""
	if s.RepoPath == "" {
		fallback = PipelineRepo()
	}
	l.nameSource(ctx, git, fallback, thorough || l.RepositoriesFile != "")
	if l.CheckpointRepo == "" {
		l.ReadRepositories(l.RepositoriesFile)
	}
	return l
}

// ForWriting names the repository of a folder. Its Err says that git could not tell, where a guess might pick the wrong store.
func ForWriting(ctx context.Context, git gitinfo.Git, folder, pipelineRepo string) *Location {
	l := &Location{Folder: folder}
	l.Checkout, l.CheckoutErr = git.Open(ctx, folder)
	if l.nameSource(ctx, git, pipelineRepo, true); l.SourceRepo == "" && !HasNoRemote(l.CheckoutErr) {
		l.Err = l.CheckoutErr
	}
	return l
}

// HasNoRemote tells a folder that has no origin from one that git could not read.
func HasNoRemote(err error) bool {
	return errors.Is(err, gitinfo.ErrNoOrigin) || errors.Is(err, gitinfo.ErrNotRepository)
}

func (l *Location) nameSource(ctx context.Context, git gitinfo.Git, pipelineRepo string, tryStoredURL bool) {
	l.SourceRepo, l.SourceRepoFrom = l.Checkout.Repo, "origin"
	if l.Checkout.OriginURL == "" {
		l.SourceRepo, l.SourceRepoFrom = pipelineRepo, "EGG_PIPELINE_REPO"
	} else if l.SourceRepo == "" && tryStoredURL {
		l.SourceRepo, _ = git.StoredRepo(ctx, l.Checkout)
	}
}

// ReadRepositories sets CheckpointRepo from a repositories.yaml.
func (l *Location) ReadRepositories(file string) {
	if l.SourceRepo == "" {
		return
	}
	repositories, err := ReadRepositories(file)
	var repository Repository
	if err == nil {
		repository, _, err = repositories.Find(l.SourceRepo)
	}
	l.CheckpointRepo, l.CheckpointRepoFrom, l.Err = repository.CheckpointRepo, file, err
}

// PipelineRepo is the repository that a sandbox says it works on, or "".
func PipelineRepo() string {
	if repo := strings.TrimSpace(os.Getenv("EGG_PIPELINE_REPO")); checkpoint.ValidateRepo(repo) == nil {
		return repo
	}
	return ""
}

// CheckoutFolder picks the folder to work from, without running git.
func CheckoutFolder(s *settings.Settings) (dir, from string) {
	const variable = "EGG_REPO_PATH"
	named := os.Getenv(variable)
	switch {
	case s.RepoPath != "":
		return s.RepoPath, "--repo-path"
	case named == "":
	case gitinfo.HasGitEntry(named) || IsBareRepository(named):
		return named, variable
	default:
		if _, inCheckout := gitinfo.TopFolder("."); !inCheckout {
			if child := checkoutUnder(named); child != "" {
				return child, variable
			}
		}
	}
	return ".", "the working directory"
}

// checkoutUnder picks from a parent of checkouts only where there can be no doubt.
func checkoutUnder(parent string) string {
	if repo := PipelineRepo(); repo != "" {
		if dir := filepath.Join(parent, path.Base(repo)); gitinfo.HasGitEntry(dir) {
			return dir
		}
		return ""
	}
	var checkouts []string
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if dir := filepath.Join(parent, entry.Name()); gitinfo.HasGitEntry(dir) {
			checkouts = append(checkouts, dir)
		}
	}
	if len(checkouts) != 1 {
		return ""
	}
	return checkouts[0]
}

// IsBareRepository reports whether dir itself is a git repository.
func IsBareRepository(dir string) bool {
	_, noHead := os.Stat(filepath.Join(dir, "HEAD"))
	_, noObjects := os.Stat(filepath.Join(dir, "objects"))
	return noHead == nil && noObjects == nil
}

// GitRemote names the repository that git should read, and says whether that is the checkout's origin.
func (l *Location) GitRemote() (name, url string, isOrigin bool, err error) {
	switch {
	case l.CheckpointRepo != "":
		return l.CheckpointRepo, GitHubURL(l.CheckpointRepo), false, nil
	case l.Checkout.OriginURL == "":
		return "", "", false, l.CheckoutErr
	case strings.HasPrefix(l.Checkout.OriginURL, "-"):
		return "", "", false, fmt.Errorf("the origin of %s has a URL that starts with a dash", l.Checkout.Dir)
	case l.SourceRepo != "":
		return l.SourceRepo, l.Checkout.OriginURL, true, nil
	}
	return gitinfo.Redact(l.Checkout.OriginURL), l.Checkout.OriginURL, true, nil
}

// IsRepositoryStore tells a repository, whose store is on a branch, from a folder whose files are the store.
// A checkout of the store's own branch is both, and is read as the files that the user sees.
func IsRepositoryStore(dir string) bool {
	if IsBareRepository(dir) {
		return true
	}
	_, noIndex := os.Stat(filepath.Join(dir, checkpoint.IndexPath))
	_, noFiles := os.Stat(filepath.Join(dir, "checkpoints"))
	return gitinfo.HasGitEntry(dir) && (noIndex != nil || noFiles != nil)
}
