package relevance

import (
	"strings"

	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/base/lazy"
	"egg-checkpoint/internal/shell"
)

var (
	// printedCommit is git's report of a commit, such as "[main (root-commit) 1a2b3c4] Subject".
	printedCommit = lazy.Regexp(`(?m)^\[[^\]\n]+ [0-9a-f]{7,64}\] (.+)$`)
	commitCommand = lazy.Regexp(`\bgit(?: +-[cC] +\S+| +--\S+)* +commit\b`)
)

// commitSubjects returns the subjects of the commits that a shell command made.
// git's own report is trusted first, since the command may have been refused, or have taken its message from a file.
func commitSubjects(command *conversation.Entry) (subjects []string) {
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
