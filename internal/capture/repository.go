package capture

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/djherbis/times"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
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

// label is the repository's name in a checkpoint, or "" if it has no owner/name.
func (r Repository) label() string {
	if checkpoint.ValidateRepo(r.Path) != nil {
		return ""
	}
	return r.Path
}

// checkout is what git says of a folder on this machine. Each question is asked at its first use, and once.
type checkout struct {
	top        string
	commonDir  func() string
	repository func() Repository
	worktrees  func() []string
	tracked    func() session.PathNames
	hasCommit  func(sha string) bool
}

func (r *Recorder) checkoutAt(ctx context.Context, top string) *checkout {
	if known, found := r.checkouts.Load(top); found {
		return known.(*checkout)
	}
	c := &checkout{top: top}
	c.commonDir = sync.OnceValue(func() string { return r.Git.CommonDir(ctx, top) })
	c.repository = sync.OnceValue(func() Repository { return r.describe(ctx, c) })
	c.worktrees = sync.OnceValue(func() []string { return worktreesOf(ctx, r.Git, top) })
	c.tracked = sync.OnceValue(func() session.PathNames { return r.trackedIn(ctx, top) })
	c.hasCommit = func(sha string) bool { return r.Git.HasCommit(ctx, top, sha) }
	known, _ := r.checkouts.LoadOrStore(top, c)
	return known.(*checkout)
}

func (r *Recorder) describe(ctx context.Context, c *checkout) Repository {
	opened, _ := r.Git.Open(ctx, c.top)
	origin := opened.OriginURL
	if origin != "" && opened.Repo == "" {
		// insteadOf may have rewritten it to a mirror or a path.
		if stored, err := r.Git.Line(ctx, gitinfo.Call{Dir: c.top, Args: []string{"config", "--get", "remote.origin.url"}}); err == nil {
			origin = stored
		}
	}
	parsed, _ := githost.ParseURL(origin)
	head, _ := r.Git.Line(ctx, gitinfo.Call{Dir: c.top, Args: []string{"rev-parse", "--verify", "HEAD"}})
	return Repository{Host: parsed.Host, Path: parsed.Path, Commit: head, Made: c.made()}
}

// made returns when the clone was made, or 0 if that is not known.
func (c *checkout) made() checkpoint.Time {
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

// is reports whether a repository is the checkout's: the same clone, one with the same origin, or one whose commit it has.
func (c *checkout) is(other Repository) bool {
	return other.Made != 0 && other.Made == c.made() || c.hasOrigin(other) || c.hasCommit(other.Commit)
}

func (c *checkout) hasOrigin(other Repository) bool {
	if other.Path == "" {
		return false
	}
	own := c.repository()
	// A name without a dot is an alias in someone's ssh settings, and may stand for any host.
	isAlias := !strings.Contains(string(own.Host), ".") || !strings.Contains(string(other.Host), ".")
	return strings.EqualFold(own.Path, other.Path) && (isAlias || own.Host.Is(other.Host))
}

func (c *checkout) exists() bool { return gitinfo.HasGitEntry(c.top) }

func (c *checkout) tracks(name string) bool { return c.tracked().Has(name) }

func (r *Recorder) trackedIn(ctx context.Context, top string) session.PathNames {
	listed, _ := r.Git.Line(ctx, gitinfo.Call{Dir: top, Args: []string{"ls-files", "-z"}})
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
