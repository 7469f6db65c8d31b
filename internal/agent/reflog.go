package agent

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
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
	if _, err := os.Stat(t.Session.Folder); err != nil || !found {
		return
	}
	dir := filepath.Join(top, ".git")
	pointer, _ := os.ReadFile(dir)
	if linked, isLinked := strings.CutPrefix(strings.TrimSpace(string(pointer)), "gitdir: "); isLinked {
		dir = In(top, linked)
	}
	head, _ := os.ReadFile(filepath.Join(dir, "HEAD"))
	log, _ := os.ReadFile(filepath.Join(dir, "logs", "HEAD"))
	t.reflog = parseReflog(string(head), log)
}

func parseReflog(head string, log []byte) (r reflog) {
	if branch, onBranch := strings.CutPrefix(strings.TrimSpace(head), "ref: refs/heads/"); onBranch {
		r.current = branch
	}
	for line := range bytes.Lines(log) {
		// An entry ends with its time and zone, and a tab leads to the reason.
		entry, reason, _ := strings.Cut(string(line), "\t")
		fields := strings.Fields(entry)
		if len(fields) < 2 {
			continue
		}
		seconds, _ := strconv.ParseInt(fields[len(fields)-2], 10, 40)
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
