package verify

import (
	"context"
	"slices"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/review"
)

// Checkout is where the agent works.
type Checkout struct {
	Git gitinfo.Git
	Top string
}

// confirm gives a session's commits, and its edits after them, the files that git knows of.
// That leaves out scratch files that are gone, ignored files, and edits that were taken back.
func (c Checkout) confirm(ctx context.Context, commits []review.Commit) (_ []review.Commit, err error) {
	var tracked map[string]bool
	for i := range commits {
		commit := &commits[i]
		if commit.SHA == "" && commit.Subject == "" {
			commit.Files, err = c.changedFiles(ctx)
		} else {
			if tracked == nil {
				tracked, err = c.trackedFiles(ctx)
			}
			commit.Files = slices.DeleteFunc(commit.Files, func(file string) bool { return !tracked[file] })
		}
		if err != nil {
			return nil, err
		}
	}
	return commits, nil
}

func (c Checkout) changedFiles(ctx context.Context) (files []string, err error) {
	// The person may be using git at this moment, so it must not take the index's lock.
	listed, err := c.Git.Line(ctx, gitinfo.Call{
		Dir: c.Top, Env: []string{"GIT_OPTIONAL_LOCKS=0"},
		Args: []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"},
	})
	const statusLength = len("?? ")
	for entry := range strings.SplitSeq(listed, "\x00") {
		if len(entry) > statusLength {
			files = append(files, entry[statusLength:])
		}
	}
	return files, err
}

func (c Checkout) trackedFiles(ctx context.Context) (map[string]bool, error) {
	listed, err := c.Git.Line(ctx, gitinfo.Call{Dir: c.Top, Args: []string{"ls-files", "-z"}})
	files := map[string]bool{}
	for file := range strings.SplitSeq(listed, "\x00") {
		files[file] = true
	}
	return files, err
}
