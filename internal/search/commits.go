package search

import (
	"strings"

	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/shell"
	"egg-checkpoint/internal/text"
)

var (
	// printedCommit is git's report of a commit, such as "[main (root-commit) 1a2b3c4] Subject".
	printedCommit = text.LazyRegexp(`(?m)^\[[^\]\n]+ [0-9a-f]{7,64}\] (.+)$`)
	commitCommand = text.LazyRegexp(`\bgit(?: +-[cC] +\S+| +--\S+)* +commit\b`)
)

// commitSubjects returns the subjects of the commits that a shell command made.
// git's own report is trusted first, since the command may have been refused, or have taken its message from a file.
func commitSubjects(command *session.Entry) (subjects []string) {
	if !strings.Contains(command.Subject, "commit") {
		return nil
	}
	// The pattern also finds a commit in a command that was cut, which does not parse.
	if !commitCommand().MatchString(command.Subject) {
		return nil
	}
	for _, match := range printedCommit().FindAllStringSubmatch(command.Text, -1) {
		subjects = append(subjects, strings.TrimSpace(match[1]))
	}
	if subjects != nil || command.Failed {
		return subjects
	}
	return shell.CommitSubjects(command.Subject)
}
