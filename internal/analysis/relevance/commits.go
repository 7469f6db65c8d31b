package relevance

import (
	"regexp"
	"strings"
	"sync"

	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/base/lazy"
)

var (
	// printedCommit is git's report of a commit, such as "[main (root-commit) 1a2b3c4] Subject".
	printedCommit = lazy.Regexp(`(?m)^\[[^\]\n]+ [0-9a-f]{7,64}\] (.+)$`)
	commitCommand = lazy.Regexp(`\bgit(?: +-[cC] +\S+| +--\S+)* +commit\b`)
	// typedSubject is the first line of a message that is given in a here-document, or in quotes.
	typedSubject = sync.OnceValue(func() *regexp.Regexp {
		const hereDocument, option = `<<-? *['"]?\w+['"]?.*\n\s*(.+)`, ` (?:-[a-z]*m *|--message[ =])`
		return regexp.MustCompile(`^[^\n;&|]*?(?:` + hereDocument + `|` + option + `(?:"([^"$\n][^"\n]*)|'([^'\n]+)))`)
	})
)

// commitSubjects returns the subjects of the commits that a shell command made.
// git's own report is trusted first, since the command may have been refused, or have taken its message from a file.
func commitSubjects(command *conversation.Entry) (subjects []string) {
	if !strings.Contains(command.Subject, "commit") {
		return nil
	}
	invocations := commitCommand().FindAllStringIndex(command.Subject, -1)
	if invocations == nil {
		return nil
	}
	for _, match := range printedCommit().FindAllStringSubmatch(command.Text, -1) {
		subjects = append(subjects, strings.TrimSpace(match[1]))
	}
	if subjects != nil || command.Failed {
		return subjects
	}
	for _, invocation := range invocations {
		if match := typedSubject().FindStringSubmatch(command.Subject[invocation[1]:]); match != nil {
			subjects = append(subjects, strings.TrimSpace(strings.Join(match[1:], "")))
		}
	}
	return subjects
}
