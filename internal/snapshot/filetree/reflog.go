package filetree

import (
	"slices"
	"strings"
)

// ReflogMessage is what a rollback writes to the reflog of a branch that it moves.
const ReflogMessage = "egg-checkpoint: roll back"

// HeadLog is a worktree's reflog of HEAD, as a set of its lines and of the commits that they lead to.
// Git logs a commit alike in its branch's reflog and in that of the worktree where it was made, which tells who moved a branch.
type HeadLog map[string]bool

// commitOf returns the commit that a reflog's line leads to. A line is the commit before, the commit after, who, when and why.
func commitOf(line string) string {
	_, rest, _ := strings.Cut(line, " ")
	commit, _, _ := strings.Cut(rest, " ")
	return commit
}

// NewHeadLog reads the text of one or more reflogs of HEAD.
func NewHeadLog(text string) HeadLog {
	log := HeadLog{}
	for line := range strings.SplitSeq(text, "\n") {
		log[line], log[commitOf(line)] = true, true
	}
	return log
}

func (h HeadLog) lacksCommit(line string) bool { return strings.Contains(line, "\tcommit") && !h[line] }

// Owns reports whether this worktree alone has moved a branch since it was at the commit saved.
// If the branch's reflog does not say, that depends on whether the branch is still checked out here.
func (h HeadLog) Owns(branchLog, saved string, isCheckedOut bool) bool {
	owns := isCheckedOut
	for _, line := range slices.Backward(strings.Split(branchLog, "\n")) {
		if line == "" || commitOf(line) == saved {
			break
		}
		isOwn := h[commitOf(line)] && !h.lacksCommit(line)
		if !isOwn && !strings.HasSuffix(line, ReflogMessage) {
			return false
		}
		owns = true
	}
	return owns
}

// withHeadLogsLast moves each reflog of HEAD to the end of a manifest. If a restore is killed before it has moved a branch back,
// the next one then still sees who moved it. A file with hard links stays, since those are made from it.
func withHeadLogsLast(m Manifest) Manifest {
	isLinked := map[string]bool{}
	for i := range m {
		isLinked[m[i].HardLinkTo] = true
	}
	var logs Manifest
	rest := make(Manifest, 0, len(m))
	for _, entry := range m {
		if entry.Mode.IsRegular() && strings.HasSuffix("/"+entry.Path, "/logs/HEAD") && !isLinked[entry.Path] {
			logs = append(logs, entry)
		} else {
			rest = append(rest, entry)
		}
	}
	return append(rest, logs...)
}
