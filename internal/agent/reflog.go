package agent

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/store/layout"
)

// reflog is git's record of which branch a checkout was on. The zero value knows nothing.
type reflog struct {
	// first is when the record begins.
	first   checkpoint.Time
	moves   []move
	current string
}

// move is the leaving of a branch.
type move struct {
	at   checkpoint.Time
	from string
}

// FollowGit takes the branch from the checkout's reflog, for an agent that does not write down each change of branch.
// A checkout that is gone, or younger than the session, leaves the branch as the agent gave it.
func (t *Thread) FollowGit() {
	top, found := gitinfo.TopFolder(t.Session.Folder)
	if _, err := os.Stat(t.Session.Folder); err != nil || !found || t.reading.IsRecent {
		return
	}
	if t.reading.checkout == nil {
		t.reflog = reflogOf(context.Background(), gitinfo.Git{}, top)
	} else {
		t.reflog = t.reading.checkout.other(top).reflog()
	}
}

// reflogOf knows nothing where git does not answer, as in a sandbox.
func reflogOf(ctx context.Context, git gitinfo.Git, top string) reflog {
	current, _ := git.Line(ctx, gitinfo.Call{Dir: top, Args: []string{"branch", "--show-current"}})
	args := []string{"log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gd%x09%gs", "HEAD", "--"}
	log, _ := git.Line(ctx, gitinfo.Call{Dir: top, Args: args})
	return parseReflog(current, log)
}

// parseReflog reads lines of HEAD@{SECONDS}, a tab and a reason, the newest first.
func parseReflog(current, log string) reflog {
	r := reflog{current: current}
	for _, line := range slices.Backward(strings.Split(log, "\n")) {
		entry, reason, _ := strings.Cut(line, "}\t")
		seconds, err := strconv.ParseInt(strings.TrimPrefix(entry, "HEAD@{"), 10, 40)
		if err != nil {
			continue
		}
		at := checkpoint.Time(seconds * 1e6)
		r.first = cmp.Or(r.first, at)
		if names, isMove := strings.CutPrefix(reason, "checkout: moving from "); isMove {
			from, _, _ := strings.Cut(names, " ")
			r.moves = append(r.moves, move{at, from})
		}
	}
	return r
}

// branchAt goes by the next move, since where a move leads may be a tag. It returns "" if no branch is known.
func (r reflog) branchAt(at checkpoint.Time) string {
	if r.first == 0 || at < r.first {
		return ""
	}
	for _, m := range r.moves {
		switch {
		case m.at <= at:
		case len(m.from) >= 40 && layout.ValidSHA(m.from[:40]):
			return ""
		default:
			return m.from
		}
	}
	return r.current
}
