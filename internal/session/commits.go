package session

import (
	"bytes"
	"strings"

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
}

var (
	// commitReport is how git reports a new commit, as in "[main (root-commit) 1a2b3c4] Add the tax".
	commitReport = text.LazyRegexp(`(?m)^\[[^\]\n]+ ([0-9a-f]{7,64})\] (.*)$`)
	// commitCommand also finds a commit in a command that was cut, which does not parse.
	commitCommand = text.LazyRegexp(`\bgit(?: +-[cC] +\S+| +--\S+)* +commit\b`)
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
		subject := strings.TrimSpace(found[2])
		commits, listed[subject] = append(commits, Commit{found[1], subject, call.Timestamp}), true
	}
	subjects := shell.CommitSubjects(command)
	if len(commits) >= len(subjects) || call.Failed() || call.Outcome == checkpoint.Failed {
		return commits
	}
	for _, subject := range subjects {
		if !listed[subject] {
			commits, listed[subject] = append(commits, Commit{Subject: subject, At: call.Timestamp}), true
		}
	}
	return commits
}

// CommitsOf returns the commits that a session made, oldest first, apart from those in repositories that it made for a trial.
func CommitsOf(c *checkpoint.Checkpoint) (commits []Commit) {
	for i := range c.ToolCalls {
		call := &c.ToolCalls[i]
		made := CommitsBy(call, string(call.Result))
		if len(made) > 0 && !scratchRepository().MatchString(call.Subject()) {
			commits = append(commits, made...)
		}
	}
	return commits
}

// commandWith returns a call's shell command if it may have a word. Most have not, and their parameters are then not decoded.
func commandWith(call *checkpoint.ToolCall, word string) string {
	if call.IsCommand() && (strings.Contains(call.Command, word) || bytes.Contains(call.Parameters, []byte(word))) {
		return call.Subject()
	}
	return ""
}
