package capture

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/analysis/paths"
	"egg-checkpoint/internal/store/locate"
)

// repoOf keeps a session from another checkout from being labelled as this one's.
func (r *Recorder) repoOf(ctx context.Context, folder, own string) string {
	top, inCheckout := gitinfo.TopFolder(folder)
	_, gone := os.Stat(folder)
	switch name := filepath.Base(folder); {
	case folder == "" || slices.Contains(Worktrees(r.folder()), top):
		return own
	case gone != nil && (name == filepath.Base(own) || name == filepath.Base(r.folder()) || checkpoint.InSandboxRoot(folder)):
		// It ran on another machine, in a checkout that looks like this one.
		return own
	case gone != nil || !inCheckout:
		return ""
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if _, known := r.repos[top]; !known {
		if r.repos == nil {
			r.repos = map[string]string{}
		}
		r.repos[top] = locate.RepoOf(ctx, r.Git, top)
	}
	return r.repos[top]
}

// personAt returns git's identity in a checkout, or "" if none is set. Git is kept from making one up from the machine's name.
func (r *Recorder) personAt(ctx context.Context, top string) string {
	printed, err := r.Git.Line(ctx, gitinfo.Call{Dir: top, Args: []string{"-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT"}})
	if end := strings.LastIndexByte(printed, '>'); err == nil && end >= 0 {
		return strings.TrimSuffix(printed[:end+1], " <>")
	}
	// Git has no identity without an address, but a name alone tells people apart.
	name, _ := r.Git.Line(ctx, gitinfo.Call{Dir: top, Args: []string{"config", "--get", "user.name"}})
	return name
}

// trackedFiles returns a test for the names of this checkout's files. Git is asked at its first use, which few sessions need.
func (r *Recorder) trackedFiles(ctx context.Context) func(name string) bool {
	names := sync.OnceValue(func() paths.Names {
		listed, _ := r.Git.Line(ctx, gitinfo.Call{Dir: r.folder(), Args: []string{"ls-files", "-z"}})
		names := paths.Names{}
		for name := range strings.SplitSeq(listed, "\x00") {
			names[name] = name != ""
		}
		return names
	})
	return func(name string) bool { return names().Has(name) }
}
