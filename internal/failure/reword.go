package failure

import (
	"path"
	"slices"
	"strings"
)

// KindOf tells what a shell command is for.
func KindOf(command string) Kind { return parse(command).kind() }

// MayChange reports whether a shell command may change something, and does not only read or check.
func MayChange(command string) bool {
	s := parse(command)
	rewrites := slices.ContainsFunc(s.having(Check), func(step scriptStep) bool {
		return slices.ContainsFunc(step.Words, func(word string) bool { return among(" --fix --write fmt format lint:fix ", word) })
	})
	writes := slices.ContainsFunc(s.outputFiles, func(file string) bool { return file != "/dev/null" })
	return s.overLimit != nil || s.has(Command) || rewrites || writes && !s.has(Check)
}

// maxRewordedSteps bounds the commands that Rewords compares, since it compares each step of one with each of the other.
const maxRewordedSteps = 100

// Rewords reports whether a command tries again what another failed at, with other options or another program.
// A test or a finding that failed is never reworded: a run that checks less has not got past it.
func Rewords(command, failed, excerpt string) bool {
	before := parse(failed)
	if before.kind() == Check && hasLine(linesOf(excerpt), failedTest, diagnostic, assertion) {
		return false
	}
	tried := before.having(before.kind())
	retried := where(parse(command).steps, func(step scriptStep) bool {
		showsResult := !step.ExitHidden || len(step.PipedTo) == 0 || step.kind == Check
		return showsResult && !slices.Contains(step.Words, "--help")
	})
	if len(tried) == 0 || len(retried) > maxRewordedSteps {
		return false
	}
	var retriedNames []set
	for _, step := range retried {
		retriedNames = append(retriedNames, setOf(baseNames(step.Words)))
	}
	lacksProgram := strings.Contains(excerpt, "not found") && !strings.Contains(excerpt, "\n")
	return all(tried, func(step scriptStep) bool {
		names := baseNames(step.Words)
		required := names[:programLength(step.Words)]
		if lacksProgram {
			required = nil
		}
		return slices.ContainsFunc(retriedNames, func(others set) bool { return all(required, others.has) && others.hasHalfOf(names) })
	})
}

// nounPrograms name a kind of thing before the verb.
const nounPrograms = " gh glab aws az gcloud "

// programLength counts the words that say what is done: 1 for `ls`, 2 for `git push`, and 3 for `gh pr edit`.
func programLength(words []string) int {
	isName := func(at int) bool {
		return at < len(words) && strings.Trim(words[at], "abcdefghijklmnopqrstuvwxyz") == ""
	}
	switch {
	case !isName(1):
		return 1
	case isName(2) && among(nounPrograms, path.Base(words[0])):
		return 3
	}
	return 2
}

func (s set) hasHalfOf(items []string) bool {
	shared := 0
	for _, item := range items {
		if s[item] {
			shared++
		}
	}
	return 2*shared >= len(items)
}

// baseNames takes the folders off words.
func baseNames(words []string) []string {
	names := make([]string, len(words))
	for i, word := range words {
		names[i] = path.Base(word)
	}
	return names
}
