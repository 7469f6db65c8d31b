package failure

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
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

// ChangesBeforeCheck reports whether a command edits something and then checks, as `sed -i … && make test` does.
func ChangesBeforeCheck(command string) bool {
	s := parse(command)
	first := slices.IndexFunc(s.steps, func(step scriptStep) bool { return step.kind == Check })
	return slices.ContainsFunc(s.steps[:max(first, 0)], func(step scriptStep) bool {
		return step.kind == Command || step.Redirected && len(s.outputFiles) > 0
	})
}

// maxRewordedSteps bounds the commands that Rewords compares, since it compares each step of one with each of the other.
const maxRewordedSteps = 100

// IsSettled reports whether a failure leaves no work: a later call covered it, or it was only written wrongly and then rightly.
func (f FailedCall) IsSettled() bool {
	wasMisplaced := text.HasAny(strings.ToLower(f.Excerpt), []string{"no such file", "main module", "did not match any file"})
	return f.FixedBy > 0 || f.RewordedBy > 0 && (wasMisplaced || isUsageError(f.Excerpt))
}

// rewordingOf returns the command, among the next few calls, that is a failed one in other words and passed, or 0.
func (c callReader) rewordingOf(f FailedCall, calls []checkpoint.ToolCall) int {
	const nearby = 3
	failed := &calls[f.Call]
	for i := f.Call + 1; failed.IsCommand() && i <= f.Call+nearby && i < len(calls) && i != f.FixedBy; i++ {
		call := &calls[i]
		isCandidate := call.IsCommand() && call.Passed() && call.Subagent == failed.Subagent
		if isCandidate && c.parse(call.Subject()).rewords(c.parse(failed.Subject()), f.Excerpt) {
			return i
		}
	}
	return 0
}

// rewords reports whether a command tries again what another failed at, with other options or another program.
// A test or a finding that failed is never reworded: a run that checks less has not got past it.
func (s *script) rewords(before *script, excerpt string) bool {
	lines := linesOf(excerpt)
	checkFailed := before.kind() == Check && hasLine(lines, failSummary, assertion) && !isUsageError(excerpt)
	if checkFailed || hasLine(lines, failedTest, diagnostic) {
		return false
	}
	tried := suspectsAmong(before.having(Command, Lookup, Check), lines)
	if ofKind := where(tried, func(step scriptStep) bool { return step.kind == before.kind() }); len(ofKind) > 0 {
		tried = ofKind
	}
	retried := where(s.steps, func(step scriptStep) bool {
		showsResult := !step.ExitHidden || len(step.PipedTo) == 0 && !step.Redirected || step.kind == Check
		return showsResult && !isAnyAmong(" --help --abort ", step.Words)
	})
	if len(tried) == 0 || len(retried) > maxRewordedSteps {
		return false
	}
	retriedNames := make([]set, len(retried))
	for i, step := range retried {
		retriedNames[i] = namesOf(step.Words)
	}
	isUsage := isUsageError(excerpt)
	return all(tried, func(step scriptStep) bool {
		names, required := baseNames(step.Words), wordsToKeep(step.Words, excerpt)
		for i, others := range retriedNames {
			if all(required, others.has) && others.hasHalfOf(names) && checksTheSame(&retried[i].check, &step.check, isUsage) {
				return true
			}
		}
		return false
	})
}

// checksTheSame reports whether a step checks all that a failed one was to check. After an error of usage, its arguments may be any.
func checksTheSame(c, failed *check, isUsage bool) bool {
	if failed.program == "" {
		return true
	}
	hasArguments := isUsage || c.includesAll(failed) && (c.filter.text == "" || c.filter.text == failed.filter.text)
	return hasArguments && (c.lastWord() == failed.lastWord() || isUsage && c.runsTests == failed.runsTests)
}

// wordsToKeep returns what a second try must have too: the program, unless that was missing, numbers,
// and the flags that the error does not blame.
func wordsToKeep(words []string, excerpt string) (kept []string) {
	if !strings.Contains(excerpt, "not found") || strings.Contains(excerpt, "\n") {
		kept = baseNames(words[:programLength(words)])
	}
	for _, word := range words {
		if stem := stemOfFlag(word); stem != "" && !among(cosmeticFlags, stem) && !strings.Contains(excerpt, stem[len("--"):]) {
			kept = append(kept, stem)
		}
		// A number names the thing, such as a run or a pull request.
		if len(word) > 1 && strings.Trim(word, "0123456789") == "" && words[0] != "timeout" {
			kept = append(kept, word)
		}
	}
	return kept
}

// stemOfFlag returns "--body" for "--body-file=x", and "" for a word that is no long flag.
func stemOfFlag(word string) string {
	name, isFlag := strings.CutPrefix(word, "--")
	if end := strings.IndexAny(name, "-="); end >= 0 {
		name = name[:end]
	}
	if !isFlag || name == "" {
		return ""
	}
	return "--" + name
}

func namesOf(words []string) set {
	names := setOf(baseNames(words))
	for _, word := range words {
		names[stemOfFlag(word)] = true
	}
	return names
}

var usageErrors = []string{
	"unexpected argument", "unrecognized ", "unknown flag", "unknown option", "unknown command", "not found", "missing script",
}

// isUsageError reports whether an error is about how the command was written.
func isUsageError(excerpt string) bool { return text.HasAny(strings.ToLower(excerpt), usageErrors) }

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
