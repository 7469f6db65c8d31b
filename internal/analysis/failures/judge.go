// Package failures knows what failed in a command's output, tells a person's decision from an error,
// and decides whether a later run covers a failed one. Where it cannot tell, it claims neither a failure nor a pass.
package failures

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
)

// Judge returns the outcome of a shell command, given its whole output and whether its exit code was reported as an error.
func Judge(command, output string, reportedError bool) checkpoint.Outcome {
	return parse(command).judge(output, reportedError)
}

func (s *script) judge(output string, reportedError bool) checkpoint.Outcome {
	switch {
	case reportedError && !s.endsInQuestion(output):
		return checkpoint.Failed
	case s.has(checks):
		return s.judgeChecks(output, reportedError)
	case reportedError || s.overLimit != nil:
		return checkpoint.Unclear
	case s.runsGit(" commit push ") && !s.printsOtherFiles() && has(linesOf(output), failSummary):
		// git's hooks run checks too.
		return checkpoint.Failed
	}
	return checkpoint.Passed
}

// endsInQuestion reports whether an error's exit code is only the "no" of a program such as grep.
func (s *script) endsInQuestion(output string) bool {
	steps := s.having(acts, looks, checks)
	if len(steps) == 0 {
		return false
	}
	last := steps[len(steps)-1]
	asked := slices.ContainsFunc(last.PipedTo, answersNo) || slices.ContainsFunc(steps, func(step scriptStep) bool {
		return !step.ExitHidden && answersNo(step.Words)
	})
	if !asked || hasOtherExitCode(output) {
		return false
	}
	// A step before the question may be what failed.
	others := slices.ContainsFunc(steps, func(step scriptStep) bool { return !step.ExitHidden && step.role != looks })
	lines := linesOf(output)
	if others && has(lines, complaint, errorLine, diagnostic, failedTest, failSummary) {
		return false
	}
	return !slices.ContainsFunc(lines, func(l line) bool { return l.class >= errorLine && isShellComplaint(l.text) })
}

func hasOtherExitCode(output string) bool {
	first, _, _ := strings.Cut(output, "\n")
	return isExitNotice(first) && first != "Exit code 1"
}

// isShellComplaint tells "grep: x: No such file" from a line of a file that mentions an error.
func isShellComplaint(text string) bool {
	speaker, _, _ := strings.Cut(text, ":")
	return among(" bash sh zsh (eval) /bin/bash /bin/sh cd fatal error ", speaker) ||
		among(searchers, speaker) && speaker != "which" || among(printers, speaker) || among(listers, speaker)
}

func (s *script) judgeChecks(output string, reportedError bool) checkpoint.Outcome {
	hiddenChecks := where(s.having(checks), func(step scriptStep) bool { return step.ExitHidden })
	hidden := reportedError || len(hiddenChecks) > 0
	if !hidden && (s.printsOtherFiles() || !mayReportFailure(output)) {
		return passUnlessEmpty(output)
	}
	lines := linesOf(output)
	switch {
	case !hidden && lastOf(lines, failedTest, failSummary) <= lastOf(lines, passSummary):
		return passUnlessEmpty(output)
	case has(lines, failedTest, failSummary, diagnostic, errorLine) && s.printsOtherFiles():
		return checkpoint.Unclear
	case has(lines, failedTest, failSummary), has(lines, diagnostic) && !has(lines, passSummary), refusedToStart(lines):
		return checkpoint.Failed
	case !all(hiddenChecks, shapeOf(output, lines).showsPass):
		return checkpoint.Unclear
	}
	return passUnlessEmpty(output)
}

// refusedToStart reports whether an output is short, opens with an error, and shows no test.
func refusedToStart(lines []line) bool {
	const short = 10
	return len(lines) > 0 && len(lines) <= short && lines[0].class == errorLine && !has(lines, passSummary, nextTest)
}

func mayReportFailure(output string) bool {
	lower := strings.ToLower(output)
	return strings.Contains(lower, "fail") || strings.Contains(lower, "error") || strings.Contains(lower, "not ok")
}

// passUnlessEmpty does not take a run of no tests for a pass.
func passUnlessEmpty(output string) checkpoint.Outcome {
	noneRan := strings.Count(output, "[no tests to run]")
	if noneRan > 0 && noneRan >= strings.Count("\n"+output, "\nok ") || strings.Contains(output, " no tests ran in ") {
		return checkpoint.Unclear
	}
	return checkpoint.Passed
}

// outputShape is what tells of a pass in output that has no failure in it.
type outputShape struct {
	lineCount      int
	hasPassSummary bool
	// isSilent says that it has nothing but the commands that a task runner echoed.
	isSilent bool
}

func shapeOf(output string, lines []line) outputShape {
	return outputShape{
		lineCount:      strings.Count(strings.TrimSpace(output), "\n") + 1,
		hasPassSummary: has(lines, passSummary),
		isSilent:       all(lines, func(l line) bool { return echoIn(l.text) != "" }),
	}
}

// showsPass reports whether the output is enough to say that a step passed, though its exit code is not known.
func (o outputShape) showsPass(step scriptStep) bool {
	whole := !step.Redirected
	for _, filter := range step.PipedTo {
		switch name := path.Base(filter[0]); {
		case name == "head" && o.lineCount >= headLines(filter):
			return false
		case among(" head tail tee cat ", name):
		case among(searchers, name) && strings.Contains(strings.ToLower(strings.Join(filter, " ")), "fail") && !slices.Contains(filter, "-v"):
			whole = false
		default:
			return false
		}
	}
	// Compilers and linters say nothing when all is well.
	return o.hasPassSummary || whole && o.isSilent && !step.check.runsTests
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
	if !strings.Contains(output, "$ ") && !strings.Contains(output, "> ") {
		return nil
	}
	if s.printsOtherFiles() || !slices.ContainsFunc(s.steps, isTask) {
		return nil
	}
	for text := range strings.Lines(output) {
		if echo := echoIn(text); echo != "" && len(echoed) < maxEchoes && !slices.Contains(echoed, echo) {
			echoed = append(echoed, echo)
		}
	}
	return echoed
}

func echoIn(text string) string {
	if strings.HasPrefix(text, " ") || !strings.Contains(text, "$ ") && !strings.HasPrefix(text, "> ") {
		return ""
	}
	text = withoutLabel(tidy(text))
	if !strings.HasPrefix(text, "$ ") && !strings.HasPrefix(text, "> ") {
		return ""
	}
	return text[len("$ "):]
}
