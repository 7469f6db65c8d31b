package session

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/shell"
	"egg-checkpoint/internal/text"
)

// Commit is one that a session's own command made.
type Commit struct {
	// SHA is as much of it as git printed. It and Subject are "" where they are not known.
	SHA     string          `json:"sha"`
	Subject string          `json:"subject"`
	At      checkpoint.Time `json:"timestamp"`
	// Branch is the one that git printed, or "".
	Branch string `json:"branch,omitzero"`
}

var (
	// commitReport is how git reports a new commit, as in "[main (root-commit) 1a2b3c4] Add the tax".
	commitReport = text.LazyRegexp(`(?m)^\[([^\]\s]+)(?: \([^\]\n]+\)|( [^\]\n]+))? ([0-9a-f]{7,64})\] (.*)$`)
	// commitCommand also finds a commit in a command that was cut, which does not parse.
	commitCommand = text.LazyRegexp(`\bgit(?: +-[cC] +\S+| +--\S+)* +commit\b`)
	amendCommand  = text.LazyRegexp(`\bcommit\b[^\n"';&|]* --amend\b`)
	// scratchRepository matches a command that makes a repository for a trial.
	scratchRepository = text.LazyRegexp(`(?m)(?:^|[;&(] *)(?:git init\b|\w+="?\$\(mktemp )`)
)

// CommitsBy returns the commits that a call made, given its output.
// It goes by what git printed, and else by the command. Output alone is not enough: it may be a log that was only read.
func CommitsBy(call *checkpoint.ToolCall, output string) (commits []Commit) {
	command := commandWith(call, "commit")
	if !commitCommand().MatchString(command) {
		return nil
	}
	listed := map[string]bool{}
	for _, found := range commitReport().FindAllStringSubmatch(output, -1) {
		commit := Commit{SHA: found[3], Subject: strings.TrimSpace(found[4]), At: call.Timestamp}
		// Several words, such as "detached HEAD", are no branch.
		if found[2] == "" {
			commit.Branch = found[1]
		}
		commits, listed[commit.Subject] = append(commits, commit), true
	}
	subjects := shell.CommitSubjects(command)
	if len(commits) >= len(subjects) || call.Failed() || call.Outcome == checkpoint.Failed {
		return commits
	}
	logged := loggedAfterCommit(command, output)
	for _, subject := range subjects {
		if !listed[subject] {
			commits, listed[subject] = append(commits, Commit{SHA: logged[subject], Subject: subject, At: call.Timestamp}), true
		}
	}
	return commits
}

// loggedAfterCommit returns the newest SHA of each subject in a short log that a command prints after its last commit.
func loggedAfterCommit(command, output string) map[string]string {
	_, rest, hasLog := strings.Cut(command, "git log ")
	if !hasLog || commitCommand().MatchString(rest) || strings.Contains(rest, "--reverse") {
		return nil
	}
	const fewestDigits = 7
	shas := map[string]string{}
	for line := range strings.Lines(output) {
		sha, subject, _ := strings.Cut(strings.TrimSpace(line), " ")
		if subject != "" && shas[subject] == "" && len(sha) >= fewestDigits && strings.Trim(sha, "0123456789abcdef") == "" {
			shas[subject] = sha
		}
	}
	return shas
}

// EachCommit yields every commit that a session's calls made, with the index of its call.
func EachCommit(c *checkpoint.Checkpoint) iter.Seq2[int, Commit] {
	wholeOutputs := sync.OnceValue(func() []string {
		outputs, _ := attachResults(c.DistinctMessages(), c.ToolCalls)
		return outputs
	})
	return func(yield func(int, Commit) bool) {
		for i := range c.ToolCalls {
			call := &c.ToolCalls[i]
			made := CommitsBy(call, string(call.Result))
			// git's report may be in the part that the summary lacks.
			if slices.ContainsFunc(made, func(commit Commit) bool { return commit.SHA == "" }) {
				made = CommitsBy(call, wholeOutputs()[i])
			}
			for _, commit := range made {
				if !yield(i, commit) {
					return
				}
			}
		}
	}
}

// CommitsOf returns the commits that a session left, oldest first:
// not those that it amended, took back and made anew, or made in a repository for a trial.
func CommitsOf(c *checkpoint.Checkpoint) (commits []Commit) {
	var lastCall, lastPlace int
	lastOnBranch := map[string]int{}
	places, byCall := map[string]int{}, map[int][]Commit{}
	for i, commit := range EachCommit(c) {
		command := c.ToolCalls[i].Subject()
		if scratchRepository().MatchString(command) {
			continue
		}
		byCall[i] = append(byCall[i], commit)
		amends := amendCommand().MatchString(command) && len(commitCommand().FindAllString(command, 2)) == 1
		place, isRepeat := places[commit.Subject]
		switch {
		case amends && commit.SHA == "" && len(commits) > 0:
			// The new SHA was not seen, and the old one is no longer true.
			place = lastPlace
			commit.Subject, commit.Branch = cmp.Or(commit.Subject, commits[place].Subject), commits[place].Branch
			commit.At = commits[place].At
			delete(places, commits[place].Subject)
			commits[place] = commit
		case isRepeat && (amends || resets(c.ToolCalls[lastCall:i+1])):
			commits[place] = commit
		case amends && len(commits) > 0 && !strings.Contains(command, "--no-edit"):
			// It was reworded.
			place = lastPlace
			if own, isKnown := lastOnBranch[commit.Branch]; isKnown && commit.Branch != "" {
				place = own
			}
			delete(places, commits[place].Subject)
			commits[place] = commit
		default:
			place, commits = len(commits), append(commits, commit)
		}
		places[commit.Subject], lastOnBranch[commit.Branch] = place, place
		lastPlace, lastCall = place, i
	}
	if len(commits) > 1 && resets(c.ToolCalls) {
		gone := takenBack(c.ToolCalls, byCall)
		commits = slices.DeleteFunc(commits, func(commit Commit) bool { return gone[commit.SHA] })
	}
	slices.SortStableFunc(commits, func(a, b Commit) int { return cmp.Compare(a.At, b.At) })
	return commits
}

// WithoutRebasedSHAs takes the SHA off each of a session's commits, oldest first, whose branch it rebased later.
// That is taken to be the branch of its last commit before the rebase.
func WithoutRebasedSHAs(commits []Commit, calls []checkpoint.ToolCall) []Commit {
	rebasedAt, branch, next := map[string]checkpoint.Time{}, "", 0
	for i := range calls {
		call := &calls[i]
		for ; next < len(commits) && commits[next].At < call.Timestamp; next++ {
			branch = cmp.Or(commits[next].Branch, branch)
		}
		command := commandWith(call, "rebase")
		rebases := strings.Contains(command, "git rebase ") && !strings.Contains(command, "--abort") || strings.Contains(command, "pull --rebase")
		if rebases && call.Passed() && !strings.Contains(string(call.Result), "up to date") {
			rebasedAt[branch], rebasedAt[""] = call.Timestamp, call.Timestamp
		}
	}
	commits = slices.Clone(commits)
	for i, commit := range commits {
		if commit.At < rebasedAt[commit.Branch] {
			commits[i].SHA = ""
		}
	}
	return commits
}

// resets reports whether some call takes commits back, as one does to make them anew.
func resets(calls []checkpoint.ToolCall) bool {
	return slices.ContainsFunc(calls, func(call checkpoint.ToolCall) bool {
		return strings.Contains(commandWith(&call, "reset"), "git reset ")
	})
}

// commandWith returns a call's shell command if it may have a word. Most have not, and their parameters are then not decoded.
func commandWith(call *checkpoint.ToolCall, word string) string {
	if call.IsCommand() && (strings.Contains(call.Command, word) || bytes.Contains(call.Parameters, []byte(word))) {
		return call.Subject()
	}
	return ""
}
