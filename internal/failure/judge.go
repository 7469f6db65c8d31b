// Package failure finds what failed in a command's output, tells a person's decision from an error,
// and decides whether a later run covers a failed one. Where it cannot tell, it claims neither a failure nor a pass.
package failure

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// judge returns the outcome of a command, given its whole output and whether its exit code was reported as an error.
func (s *script) judge(output string, reportedError bool) checkpoint.Outcome {
	switch {
	case reportedError && s.isPending(output):
		return checkpoint.Unclear
	case reportedError && !s.failedOnlyToFind(output):
		return checkpoint.Failed
	case s.has(Check):
		return s.judgeChecks(output, reportedError)
	case reportedError || s.overLimit != nil:
		return checkpoint.Unclear
	case s.runsHooks() && !s.printsOtherFiles() && hasLine(linesOf(output), failSummary):
		// git's hooks run checks too.
		return checkpoint.Failed
	}
	return checkpoint.Passed
}

// judgeOutput is judge for a command whose exit code is not known, which is as if each step stood before a pipe.
func (s *script) judgeOutput(output string) checkpoint.Outcome {
	hidden := *s
	hidden.steps = slices.Clone(s.steps)
	for i := range hidden.steps {
		hidden.steps[i].ExitHidden = true
	}
	outcome := hidden.judge(output, false)
	if outcome != checkpoint.Passed || s.has(Check) {
		return outcome
	}
	// A long output with an error in it is more often a log or a page that was asked for.
	const shortBytes = 1000
	if len(output) > shortBytes && !s.has(Command) {
		return checkpoint.Passed
	}
	lines := linesOf(output)
	switch {
	case s.kind() == Lookup && !slices.ContainsFunc(lines, isShellComplaint):
		return checkpoint.Passed
	case len(output) <= shortBytes && hasLine(lines, errorLine) && !s.printsOtherFiles():
		return checkpoint.Failed
	case hasLine(lines, likelyError, errorLine, diagnostic, failedTest, failSummary):
		return checkpoint.Unclear
	}
	return checkpoint.Passed
}

// isPending reports whether an exit code is the one by which `gh pr checks` says that checks have yet to end.
func (s *script) isPending(output string) bool {
	first, _, _ := strings.Cut(output, "\n")
	return first == "Exit code 8" && slices.ContainsFunc(s.steps, func(step scriptStep) bool {
		return !step.ExitHidden && strings.Contains(strings.Join(step.Words, " "), "gh pr checks")
	})
}

// failedOnlyToFind reports whether an error's exit code is only the "no" of a program such as grep.
func (s *script) failedOnlyToFind(output string) bool {
	steps := s.having(Command, Lookup, Check)
	if len(steps) == 0 {
		return false
	}
	last := steps[len(steps)-1]
	searched := slices.ContainsFunc(last.PipedTo, exitsOneForNo) || slices.ContainsFunc(steps, func(step scriptStep) bool {
		return !step.ExitHidden && exitsOneForNo(step.Words)
	})
	if !searched || hasExitCodeOtherThanOne(output) {
		return false
	}
	// A step before the search may be what failed.
	others := slices.ContainsFunc(steps, func(step scriptStep) bool { return !step.ExitHidden && step.kind != Lookup })
	lines := linesOf(output)
	if others && hasLine(lines, likelyError, errorLine, diagnostic, failedTest, failSummary) {
		return false
	}
	return !slices.ContainsFunc(lines, isShellComplaint)
}

func hasExitCodeOtherThanOne(output string) bool {
	first, _, _ := strings.Cut(output, "\n")
	return isExitNotice(first) && first != "Exit code 1"
}

// isShellComplaint tells "grep: x: No such file" from a line of a file that mentions an error.
func isShellComplaint(l line) bool {
	if l.class < errorLine {
		return false
	}
	program, _, _ := strings.Cut(l.text, ":")
	return among(" bash sh zsh (eval) /bin/bash /bin/sh cd fatal error ", program) ||
		among(searchers, program) && program != "which" || among(printers, program) || among(listers, program)
}

func (s *script) judgeChecks(output string, reportedError bool) checkpoint.Outcome {
	hiddenChecks := where(s.having(Check), func(step scriptStep) bool { return step.ExitHidden })
	hidden := reportedError || len(hiddenChecks) > 0
	if !hidden && (s.printsOtherFiles() || !mayReportFailure(output)) {
		return passUnlessEmpty(output)
	}
	lines := linesOf(output)
	switch {
	case !hidden && lastOf(lines, failedTest, failSummary) <= lastOf(lines, passSummary):
		return passUnlessEmpty(output)
	case s.passedOnSecondRun(lines):
		return checkpoint.Unclear
	case hasLine(lines, failedTest, failSummary) && slices.ContainsFunc(s.steps, scriptStep.isRunner) && !s.mayPrintLogs():
		return checkpoint.Failed
	case hasLine(lines, failedTest, failSummary, diagnostic, errorLine) && s.printsOtherFiles():
		return checkpoint.Unclear
	case hasLine(lines, failedTest, failSummary), hasLine(lines, diagnostic) && !hasLine(lines, passSummary):
		return checkpoint.Failed
	case refusedToStart(lines) && (isUsageError(lines[0].text) || !slices.ContainsFunc(hiddenChecks, isSearched)):
		return checkpoint.Failed
	case !all(hiddenChecks, shapeOf(output, lines).showsPass):
		return checkpoint.Unclear
	}
	return passUnlessEmpty(output)
}

// passedOnSecondRun reports whether a command ran its tests again after they failed, and ended on their pass.
// Agents break code for a moment to see that a new test notices.
func (s *script) passedOnSecondRun(lines []line) bool {
	runs := where(s.steps, scriptStep.isRunner)
	failed := lastOf(lines, failedTest, failSummary)
	if len(runs) < 2 || failed < 0 || lastOf(lines, passSummary) < failed {
		return false
	}
	last := runs[len(runs)-1]
	return all(runs, func(run scriptStep) bool {
		return run.Folder == last.Folder && run.check.program == last.check.program && last.check.covers(&run.check, failedTests{})
	})
}

// isSearched reports whether a search picked lines from a step's output. They may be errors that its tests log as they pass.
func isSearched(step scriptStep) bool { return slices.ContainsFunc(step.PipedTo, exitsOneForNo) }

// refusedToStart reports whether an output is short, opens with an error, and shows no test.
func refusedToStart(lines []line) bool {
	const short = 10
	return len(lines) > 0 && len(lines) <= short && lines[0].class == errorLine && !hasLine(lines, passSummary, nextTest)
}

func mayReportFailure(output string) bool {
	lower := strings.ToLower(output)
	return strings.Contains(lower, "fail") || strings.Contains(lower, "error") || strings.Contains(lower, "not ok")
}

// passUnlessEmpty does not take a run of no tests for a pass.
func passUnlessEmpty(output string) checkpoint.Outcome {
	noneRan := strings.Count(output, "[no tests to run]")
	if noneRan > 0 && noneRan >= strings.Count("\n"+output, "\nok ") || text.HasAny(output, []string{" no tests ran in ", "Linting: 0 file"}) {
		return checkpoint.Unclear
	}
	return checkpoint.Passed
}

// outputShape has the signs of a pass in output that has no failure in it.
type outputShape struct {
	lineCount      int
	hasPassSummary bool
	// isSilent says that it has nothing but the commands that a task runner echoed.
	isSilent bool
}

func shapeOf(output string, lines []line) outputShape {
	return outputShape{
		lineCount:      lineCount(output),
		hasPassSummary: hasLine(lines, passSummary),
		isSilent:       all(lines, func(l line) bool { return echoIn(l.text) != "" }),
	}
}

func lineCount(output string) int { return strings.Count(strings.TrimSpace(output), "\n") + 1 }

// showsPass reports whether the output is enough to say that a step passed, though its exit code is not known.
func (o outputShape) showsPass(step scriptStep) bool {
	whole := !step.Redirected
	for _, filter := range step.PipedTo {
		filter = inPOSIXWords(filter)
		switch name := path.Base(filter[0]); {
		case name == "head" && o.lineCount >= headLines(filter):
			return false
		case among(" head tail tee cat ", name):
		case among(searchers, name) && keepsFailures(filter):
			whole = false
		default:
			return false
		}
	}
	// Compilers and linters say nothing when all is well.
	return o.hasPassSummary || whole && o.isSilent && !step.check.runsTests
}

// keepsFailures reports whether a search lets through the line that would say that a run failed.
func keepsFailures(search []string) bool {
	pattern := strings.ToLower(strings.Join(search, " "))
	if isAnyAmong(" -v -vE -Ev -vi -iv ", search) {
		return !text.HasAny(pattern, []string{"fail", "error"})
	}
	return text.HasAny(pattern, []string{"fail", "test result", "tests:", "tests run"})
}

// headLines returns how many lines `head` lets through.
func headLines(words []string) int {
	if slices.Contains(words, "-c") {
		return 0
	}
	for _, word := range words[1:] {
		if count, err := strconv.Atoi(strings.TrimLeft(word, "-n")); err == nil {
			return count
		}
	}
	return 10
}

// maxEchoes bounds what echoedIn returns.
const maxEchoes = 12

// echoedIn returns the commands that a task runner printed as it ran them, such as the `go test ./...` behind `mise run test`.
func (s *script) echoedIn(output string) (echoed []string) {
	if !slices.ContainsFunc(s.steps, isTask) || s.printsOtherFiles() {
		return nil
	}
	echoesBare := slices.ContainsFunc(s.steps, func(step scriptStep) bool {
		return isTask(step) && isAnyAmong(" make gmake just ", step.Words)
	})
	for text := range strings.Lines(output) {
		echo := echoIn(text)
		if echo == "" && echoesBare && startsCheck(text) {
			echo = visibleText(text)
		}
		if echo != "" && len(echoed) < maxEchoes && !slices.Contains(echoed, echo) {
			echoed = append(echoed, echo)
		}
	}
	return echoed
}

// startsCheck reports whether a line is a check as make echoes it, with no mark before it.
func startsCheck(text string) bool {
	first, _, _ := strings.Cut(strings.TrimRight(text, "\r\n"), " ")
	if !among(testRunners, first) && !among(toolchains, first) && !among(interpreters, first) && !among(" poetry bundle npx ", first) {
		return false
	}
	kind, _ := programOf(strings.Fields(text))
	return kind == Check
}

func echoIn(text string) string {
	if strings.HasPrefix(text, " ") || !strings.Contains(text, "$ ") && !strings.HasPrefix(text, "> ") {
		return ""
	}
	text = withoutLabel(visibleText(text))
	if !strings.HasPrefix(text, "$ ") && !strings.HasPrefix(text, "> ") {
		return ""
	}
	return text[len("$ "):]
}
