package session

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/shell"
	"egg-checkpoint/internal/text"
)

// takenBack returns the SHAs of the commits that a reset surely took off their branch before another commit was made there.
// byCall has the commits that each call made.
func takenBack(calls []checkpoint.ToolCall, byCall map[int][]Commit) map[string]bool {
	t := &branchTip{gone: map[string]bool{}, ages: map[string]int{}}
	for i := range calls {
		command := commandWith(&calls[i], "git ")
		if strings.Contains(command, "git log") {
			t.readLog(command, string(calls[i].Result))
		}
		if command != "" && len(t.commits)+len(byCall[i]) > 0 {
			t.follow(&calls[i], command, byCall[i])
		}
	}
	return t.gone
}

// branchTip follows the session's commits at the end of the branch that it is on. It forgets them where it cannot follow.
type branchTip struct {
	// commits are oldest first. Resets have taken off all but the first kept.
	commits []Commit
	kept    int
	// counted is how many of the kept ones are known to be the branch's very last, so that HEAD~N can be counted off.
	counted int
	// folder is where the last commit was made.
	folder string
	// ages has, for the start of a SHA, how many commits the session had made at most when that commit came to be.
	ages map[string]int
	made int
	gone map[string]bool
}

const shortSHA = 7

var (
	loggedSHA = text.LazyRegexp(`(?m)^(?:commit )?([0-9a-f]{7})[0-9a-f]*\b`)
	// revision matches HEAD or a SHA, and the steps back from it.
	revision = text.LazyRegexp(`^(?:HEAD|@|([0-9a-f]{7})[0-9a-f]*)(?:~(\d{1,4})|([~^]*))$`)
	// otherMoves may change what a branch ends in, or keep its commits under another name.
	otherMoves = strings.Fields("checkout switch merge pull rebase cherry-pick revert am branch tag update-ref")
)

// noteAge returns the least age that is known of a commit.
func (t *branchTip) noteAge(sha string, age int) int {
	if known, isKnown := t.ages[sha]; isKnown {
		age = min(age, known)
	}
	t.ages[sha] = age
	return age
}

func (t *branchTip) readLog(command, output string) {
	if commitCommand().MatchString(command) {
		// It may list commits that are not yet counted.
		return
	}
	isNewestFirst := strings.Count(command, "git log") == 1 && !strings.Contains(command, "reflog") && !strings.Contains(command, "--reverse")
	age := t.made
	for i, found := range loggedSHA().FindAllStringSubmatch(output, -1) {
		if _, isKnown := t.ages[found[1]]; i == 0 && !isKnown {
			// Somebody else may have committed.
			t.counted = 0
		}
		if own := t.noteAge(found[1], age); isNewestFirst {
			age = own
			if t.isOwn(found[1]) {
				age--
			}
		}
	}
}

// countUpTo returns how many of the commits may be in the history of a commit of some age.
func (t *branchTip) countUpTo(age int) int {
	return sort.Search(len(t.commits), func(i int) bool { return t.ages[t.commits[i].SHA[:shortSHA]] > age })
}

// isOwn reports whether the start of a SHA is that of one of the commits.
func (t *branchTip) isOwn(sha string) bool {
	count := t.countUpTo(t.ages[sha])
	return count > 0 && strings.HasPrefix(t.commits[count-1].SHA, sha)
}

func (t *branchTip) forget() { t.commits, t.kept, t.counted = nil, 0, 0 }

func (t *branchTip) follow(call *checkpoint.ToolCall, command string, made []Commit) {
	parsed, err := shell.Parse(command)
	for _, step := range parsed.Steps {
		at := slices.Index(step.Words, "git")
		if at < 0 {
			continue
		}
		verb, arguments := shell.GitVerb(step.Words[at+1:])
		names := slices.DeleteFunc(slices.Clone(arguments), func(word string) bool { return strings.HasPrefix(word, "-") })
		// git's own options, such as -C, are part of where it runs.
		folder := step.Folder + strings.Join(step.Words[at:len(step.Words)-len(arguments)-1], " ")
		hasPaths := slices.Contains(arguments, "--") && arguments[len(arguments)-1] != "--"
		switch {
		case verb == "commit" && len(made) > 0:
			t.commit(made[0], folder, slices.Contains(arguments, "--amend"))
			made = made[1:]
		case hasPaths, verb == "reset" && len(names) != 1, (verb == "branch" || verb == "tag") && len(names) == 0:
		case verb == "reset" && at == 0 && folder == t.folder && keepsChanges(call, arguments):
			t.reset(names[0])
		case verb == "reset", slices.Contains(otherMoves, verb), verb == "commit" && !call.Failed():
			t.forget()
		}
	}
	if err != nil || len(made) > 0 {
		t.forget()
	}
}

// keepsChanges reports whether a reset worked, and left the commits' changes to be committed again.
// A hard one may only clear a branch of commits that were pushed to another.
func keepsChanges(call *checkpoint.ToolCall, arguments []string) bool {
	worked := call.Passed() && !strings.Contains(string(call.Result), "fatal: ")
	return worked && !slices.Contains(arguments, "--hard") && !slices.Contains(arguments, "--keep")
}

func (t *branchTip) reset(target string) {
	found := revision().FindStringSubmatch(target)
	if found == nil {
		t.kept, t.counted = len(t.commits), 0
		return
	}
	if sha := found[1]; sha != "" {
		t.kept, t.counted = t.countUpTo(t.noteAge(sha, t.made)), 0
		if t.isOwn(sha) {
			t.counted = 1
		}
	}
	number, _ := strconv.Atoi(found[2])
	back := min(cmp.Or(number, len(found[3])), t.counted)
	t.kept, t.counted = t.kept-back, t.counted-back
}

func (t *branchTip) commit(commit Commit, folder string, amends bool) {
	if commit.Branch == "" || len(t.commits) > 0 && t.commits[0].Branch != commit.Branch {
		t.forget()
	}
	if commit.Branch == "" {
		return
	}
	if amends {
		t.reset("HEAD^")
	}
	for _, old := range t.commits[t.kept:] {
		t.gone[old.SHA] = true
	}
	t.made++
	t.ages[commit.SHA[:shortSHA]] = t.made
	delete(t.gone, commit.SHA)
	t.commits, t.folder = append(t.commits[:t.kept], commit), folder
	t.kept, t.counted = t.kept+1, t.counted+1
}
