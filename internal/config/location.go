package config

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

	"egg-checkpoint/internal/githost"
)

// Location is what Find learned: the checkout, its source repository, and the repository that holds the store.
// Each field that ends in From says where a value came from.
type Location struct {
	// Folder is the checkout's top, or else the folder that was looked at.
	Folder       string
	Checkout     gitinfo.Checkout
	CheckoutFrom string
	// CheckoutErr is why there is no checkout or no origin. The store may still be found without.
	CheckoutErr error

	SourceRepo, SourceRepoFrom         string
	CheckpointRepo, CheckpointRepoFrom string
	// Database has an Address if repositories.yaml gives the source repository a checkpoint_store.
	Database Place
	// Replaced has an Address if that entry still has a checkpoint_repo, which is no longer read.
	Replaced Place
	// Origin tells the source repository from one of the same name on another host. Its Host is "" where that is not known.
	Origin githost.Repo
	// Notes say what the user might expect to be read, but is not.
	Notes []string
	// RepositoriesFile is the repositories.yaml that was consulted, if any.
	RepositoriesFile string
	// Err stops the search: going on could answer from the wrong store.
	Err error

	// store is the store that the settings name outright, unless the repository's own entry takes its place.
	store string
	// private are the repository's stores on this machine. The first is the one that captures would go to.
	private []privateStore
}

// FindLocation works out the checkout, its source repository and the store's repository. It reads repositories.yaml only if
// no flag or variable names the store. Unless thorough, it leaves out the calls to git that cannot change which store is read.
func FindLocation(ctx context.Context, git gitinfo.Git, s *Settings, thorough bool) *Location {
	l := &Location{store: s.Store, CheckpointRepo: s.CheckpointRepo, CheckpointRepoFrom: s.CheckpointRepoFrom}
	var dir string
	dir, l.CheckoutFrom = checkoutFolder(s)
	top, inCheckout := gitinfo.TopFolder(dir)
	l.Folder = top
	if s.StoreIsDefault || s.Store == "" && s.CheckpointRepo == "" {
		l.RepositoriesFile = RepositoriesFile()
	}
	thorough = thorough || l.RepositoriesFile != "" || s.Store == "" && s.HasGateway() || readsPrivateStores(s) && hasLocalStores(s.DataDir)
	if s.Demo || !thorough && (s.Store != "" || s.CheckpointRepo != "" && s.RepoPath == "") {
		// Git still runs in the checkout, since a sandbox's works nowhere else.
		if inCheckout {
			l.Checkout.Dir = top
		}
		return l
	}
	l.Checkout, l.CheckoutErr = git.Open(ctx, dir)
	if s.RepoPath != "" && l.Checkout.Dir == "" {
		l.RepositoriesFile = ""
		if s.Store == "" {
			l.Err = l.CheckoutErr
		}
		return l
	}
	fallback := ""
	if s.RepoPath == "" {
		fallback = sandboxRepo()
	}
	l.nameSource(ctx, git, fallback, thorough)
	l.readRepositories(l.RepositoriesFile)
	if thorough {
		l.findPrivateStores(ctx, git, s.DataDir)
	}
	if thorough && readsPrivateStores(s) {
		l.noteMixedStore(s.DataDir)
	}
	return l
}

// readsPrivateStores is false where --store or its variable asks for one store alone.
func readsPrivateStores(s *Settings) bool { return s.Store == "" || s.StoreIsDefault }

// HasNoRemote reports whether err means that a folder has no origin, and not that git could not read it.
func HasNoRemote(err error) bool {
	return errors.Is(err, gitinfo.ErrNoOrigin) || errors.Is(err, gitinfo.ErrNotRepository)
}

// readRepositories takes the store from the repository's entry in a repositories.yaml, if that names one.
func (l *Location) readRepositories(file string) {
	if file == "" || l.Origin.Path == "" {
		return
	}
	repositories, err := ReadRepositories(file)
	// A repository with a deeper path may well have no entry, so a file that cannot be read does not keep it from its private store.
	if err != nil && l.SourceRepo == "" && l.store == "" && l.CheckpointRepo == "" {
		l.Notes = append(l.Notes, err.Error())
		return
	}
	var repository Repository
	var listed bool
	if err == nil {
		repository, listed, err = repositories.Find(l.Origin.Host, l.Origin.Path)
	}
	switch {
	case err != nil:
		l.Err = err
	case repository.Database.Address != "":
		if l.CheckpointRepo = repository.CheckpointRepo; l.CheckpointRepo != "" {
			l.Replaced = l.gitRemote()
		}
		l.store, l.CheckpointRepo, l.Database = "", "", repository.Database
	case repository.CheckpointRepo != "":
		l.store, l.CheckpointRepo, l.CheckpointRepoFrom = "", repository.CheckpointRepo, file
	}
	if err != nil || listed {
		return
	}
	namesake, listed, _ := repositories.Find("", l.Origin.Path)
	if listed && namesake.CheckpointRepo != "" {
		l.Notes = append(l.Notes, fmt.Sprintf("the entry for %s in %s is not used, as it is for %s; add one for %s",
			namesake.Name, file, namesake.Host, l.Origin))
	}
}

// sandboxRepo is the repository that a sandbox says it works on, or "".
func sandboxRepo() string {
	if repo := strings.TrimSpace(os.Getenv("EGG_PIPELINE_REPO")); checkpoint.ValidateRepo(repo) == nil {
		return repo
	}
	return ""
}

// CheckoutTop is the top of the checkout to work from, or else the folder that was looked at.
func CheckoutTop(s *Settings) (top string, found bool) {
	dir, _ := checkoutFolder(s)
	return gitinfo.TopFolder(dir)
}

// CommitNamed is the SHA that git gives a name, such as HEAD, in the checkout to work from.
func CommitNamed(ctx context.Context, git gitinfo.Git, s *Settings, name string) (string, error) {
	if strings.HasPrefix(name, "-") {
		return "", errors.New("a name cannot start with a dash")
	}
	top, _ := CheckoutTop(s)
	return git.Line(ctx, gitinfo.Call{Dir: top, Args: []string{"rev-parse", "--verify", name + "^{commit}"}})
}

// checkoutFolder picks the folder to work from, without running git.
func checkoutFolder(s *Settings) (dir, from string) {
	const variable = "EGG_REPO_PATH"
	named := os.Getenv(variable)
	switch {
	case s.RepoPath != "":
		return s.RepoPath, "--repo-path"
	case named == "":
	case gitinfo.HasGitEntry(named) || isBareRepository(named):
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

// checkoutUnder returns the child of parent that is the sandbox's repository. Outside a sandbox, it returns
// the only checkout among the children. Where there is any doubt, it returns "".
func checkoutUnder(parent string) string {
	if repo := sandboxRepo(); repo != "" {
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
