package agent

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/djherbis/times"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/githost"
	"egg-checkpoint/internal/session"
)

// Repository is what a repository is known by later, when it may have been renamed, moved or cloned anew. Any part may be missing.
type Repository struct {
	// Host and Path are origin's. Path is owner/name, or a deeper one.
	Host githost.Host `json:"host,omitzero"`
	Path string       `json:"path,omitzero"`
	// Commit is one that it had.
	Commit string `json:"commit,omitzero"`
	// Made is when the clone was made, which tells it from an earlier one at the same path.
	Made checkpoint.Time `json:"made,omitzero"`
}

// RepositoryAt returns the repository that an agent wrote down: origin's URL or its owner/name, and the commit that was checked out.
func RepositoryAt(origin, commit string) Repository {
	parsed, _ := githost.ParseURL(origin)
	if checkpoint.ValidateRepo(origin) == nil {
		parsed = githost.Repo{Path: origin}
	}
	return Repository{Host: parsed.Host, Path: parsed.Path, Commit: commit}
}

// Label is the repository's name in a checkpoint, or "" if it has no owner/name.
func (r Repository) Label() string {
	if checkpoint.ValidateRepo(r.Path) != nil {
		return ""
	}
	return r.Path
}

// Checkout is what git says of a folder on this machine. Each question is asked at its first use, and once.
type Checkout struct {
	Top        string
	commonDir  func() string
	Repository func() Repository
	Worktrees  func() []string
	Tracked    func() session.PathNames
	hasCommit  func(sha string) bool
	reflog     func() reflog
	other      func(top string) *Checkout
}

// Checkouts remembers what git has said of each folder. The zero value is ready to use.
type Checkouts struct{ known sync.Map }

// At returns the checkout whose top folder is given. It may be a plain folder, or gone.
func (all *Checkouts) At(ctx context.Context, git gitinfo.Git, top string) *Checkout {
	if known, found := all.known.Load(top); found {
		return known.(*Checkout)
	}
	c := &Checkout{Top: top}
	c.commonDir = sync.OnceValue(func() string { return git.CommonDir(ctx, top) })
	c.Repository = sync.OnceValue(func() Repository { return c.describe(ctx, git) })
	c.Worktrees = sync.OnceValue(func() []string { return worktreesOf(ctx, git, top) })
	c.Tracked = sync.OnceValue(func() session.PathNames { return trackedIn(ctx, git, top) })
	c.hasCommit = func(sha string) bool { return c.Exists() && git.HasCommit(ctx, top, sha) }
	c.reflog = sync.OnceValue(func() reflog { return reflogOf(ctx, git, top) })
	c.other = func(top string) *Checkout { return all.At(ctx, git, top) }
	known, _ := all.known.LoadOrStore(top, c)
	return known.(*Checkout)
}

func (c *Checkout) describe(ctx context.Context, git gitinfo.Git) Repository {
	opened, _ := git.Open(ctx, c.Top)
	origin := opened.OriginURL
	if origin != "" && opened.Repo == "" {
		// insteadOf may have rewritten it to a mirror or a path.
		if stored, err := git.Line(ctx, gitinfo.Call{Dir: c.Top, Args: []string{"config", "--get", "remote.origin.url"}}); err == nil {
			origin = stored
		}
	}
	parsed, _ := githost.ParseURL(origin)
	head, _ := git.Line(ctx, gitinfo.Call{Dir: c.Top, Args: []string{"rev-parse", "--verify", "HEAD"}})
	return Repository{Host: parsed.Host, Path: parsed.Path, Commit: head, Made: c.Made()}
}

// Made returns when the clone was made, or 0 if that is not known.
func (c *Checkout) Made() checkpoint.Time {
	if c.commonDir() == "" {
		return 0
	}
	if stat, err := times.Stat(c.commonDir()); err == nil && stat.HasBirthTime() && stat.BirthTime().Unix() > 0 {
		return checkpoint.At(stat.BirthTime())
	}
	// Git writes this file once, as it makes the repository.
	if info, err := os.Stat(filepath.Join(c.commonDir(), "description")); err == nil {
		return checkpoint.At(info.ModTime())
	}
	return 0
}

// Is reports whether a repository is the checkout's: the same clone, one with the same origin, or one whose commit it has.
func (c *Checkout) Is(other Repository) bool {
	return other.Made != 0 && other.Made == c.Made() || c.hasOrigin(other) || c.hasCommit(other.Commit)
}

func (c *Checkout) hasOrigin(other Repository) bool {
	if other.Path == "" {
		return false
	}
	own := c.Repository()
	// A name without a dot is an alias in someone's ssh settings, and may stand for any host.
	isAlias := !strings.Contains(string(own.Host), ".") || !strings.Contains(string(other.Host), ".")
	return strings.EqualFold(own.Path, other.Path) && (isAlias || own.Host.Is(other.Host))
}

// Exists is false for a plain folder, and for one that is gone.
func (c *Checkout) Exists() bool { return gitinfo.HasGitEntry(c.Top) }

func (c *Checkout) tracks(name string) bool { return c.Tracked().Has(name) }

func trackedIn(ctx context.Context, git gitinfo.Git, top string) session.PathNames {
	listed, _ := git.Line(ctx, gitinfo.Call{Dir: top, Args: []string{"ls-files", "-z"}})
	names := session.PathNames{}
	for name := range strings.SplitSeq(listed, "\x00") {
		if name != "" {
			names[name] = true
		}
	}
	return names
}

// Worktrees lists the checkout at top, and then the other worktrees of its repository.
func Worktrees(top string) []string { return worktreesOf(context.Background(), gitinfo.Git{}, top) }

func worktreesOf(ctx context.Context, git gitinfo.Git, top string) []string {
	tops := slices.Compact([]string{top, config.MainCheckout(top)})
	if !gitinfo.HasGitEntry(top) {
		return tops
	}
	for _, other := range git.Worktrees(ctx, top) {
		if !slices.Contains(tops, other) {
			tops = append(tops, other)
		}
	}
	return tops
}

// Holds reports whether a path, which need not exist, is in one of the checkout's worktrees, and not in a repository inside it.
func (c *Checkout) Holds(file string) bool {
	if !filepath.IsAbs(file) {
		return false
	}
	top, inCheckout := gitinfo.TopFolder(file)
	within := func(worktree string) bool {
		isNested := inCheckout && disk.Within(top, worktree)
		return top == worktree || disk.Within(file, worktree) && !isNested
	}
	return within(c.Top) || slices.ContainsFunc(c.Worktrees(), within)
}

// IsCloneOf reports whether another checkout on this machine is a worktree, a clone or a fork of the same repository.
// A shared commit alone is not enough, since unrelated projects start from the same template.
func (c *Checkout) IsCloneOf(other *Checkout) bool {
	if c.commonDir() != "" && c.commonDir() == other.commonDir() {
		return true
	}
	theirs := other.Repository()
	name := path.Base(cmp.Or(theirs.Path, filepath.ToSlash(other.Top)))
	isNamesake := strings.EqualFold(name, path.Base(c.Repository().Path)) || name == filepath.Base(c.Top)
	return c.hasOrigin(theirs) || isNamesake && (c.hasCommit(theirs.Commit) || other.hasCommit(c.Repository().Commit))
}

// HasAnyOf tries only the last few commits, which are the least likely to have been amended.
func (c *Checkout) HasAnyOf(commits []string) bool {
	const mostTried = 3
	return slices.ContainsFunc(commits[max(len(commits)-mostTried, 0):], c.hasCommit)
}

// TrackedEnd returns the longest end of a path that names a tracked file, or "".
func (c *Checkout) TrackedEnd(file string) string {
	for at := range len(file) {
		if file[at] == '/' && c.tracks(file[at+1:]) {
			return file[at+1:]
		}
	}
	return ""
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}
