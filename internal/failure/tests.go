package failure

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// DeriveTests returns what came of a call's tests: Passed, Failed, Unclear, or NotRun if it ran none.
// Where capture has not recorded that, it is derived from the output that was kept.
func DeriveTests(call checkpoint.ToolCall, output string) checkpoint.Outcome {
	switch {
	case call.Tests != "":
		return call.Tests
	case !call.IsCommand():
		return checkpoint.NotRun
	}
	call = DeriveOutcome(call, output)
	s := parse(call.Subject())
	s.readEchoedExits(output)
	// The excerpt was taken from the whole output.
	return s.judgeTests(call, output+"\n"+StoredExcerpt(call))
}

// testChance says how likely a step is to run tests, by its words alone.
type testChance int

const (
	neverTests testChance = iota
	// mayTest is a script or a task, which has run tests if it printed their results.
	mayTest
	// oftenTests is a task such as `make ci`, which has run none only if all of its output is seen.
	oftenTests
	alwaysTests
)

const (
	interpreters = " sh bash zsh python python3 node bun tsx ruby pwsh powershell uv "
	scriptEnds   = " .sh .bash .py .js .mjs .ts .rb .ps1 .bat .cmd "
	// noTestFlags make a runner list or compile its tests.
	noTestFlags = " --no-run -list --co --listTests --list-tests -DskipTests -DskipTests=true -Dmaven.test.skip=true "
	// wholeTasks check all of a project.
	wholeTasks = " test tests spec check checks ci verify all "
	// beforeTests are what a task does to tests without running them, as in "test:lint".
	beforeTests = " lint typecheck tsc build compile fmt format setup install clean gen generate list "
)

func (step scriptStep) testChance() testChance {
	c := step.check
	switch {
	case step.kind != Check && step.kind != Command, skipsTests(step.Words):
		return neverTests
	case c.isScript && !step.checksWholeProject():
		return mayTest
	case c.runsTests && !slices.ContainsFunc(strings.Fields(c.program), preparesTests):
		return alwaysTests
	case step.kind == Check && c.isOpaque() && isAnyAmong(wholeTasks, partsOf(c.program)):
		return oftenTests
	case step.kind == Check && c.isOpaque(), step.kind == Command && (step.runsHooks() || runsProjectCode(step.Words)):
		return mayTest
	}
	return neverTests
}

// preparesTests reports whether a task is like "test:lint".
func preparesTests(task string) bool {
	return isAnyAmong(testNames, partsOf(task)) && isAnyAmong(beforeTests, partsOf(task))
}

func skipsTests(words []string) bool {
	line := " " + strings.Join(words[:min(len(words), 4*wrapperWords)], " ") + " "
	return isAnyAmong(noTestFlags, words) || strings.Contains(line, " -x test ") && strings.Contains(line, "gradle") ||
		strings.Contains(line, " go test ") && strings.Contains(line, " -c ")
}

// runsProjectCode reports whether a step runs a script or a task. Other programs may print the log of a run that is not theirs.
func runsProjectCode(words []string) bool {
	for i, word := range words[:min(len(words), wrapperWords)] {
		name := programName(word)
		isScript := among(scriptEnds, path.Ext(word)) && (i == 0 || isAnyAmong(interpreters, baseNames(words[:i])))
		switch {
		case among(notWrappers, name) || name == "logs" || name == "sed" || strings.ContainsAny(word, " \n"):
			return false
		case isScript || among(taskRunners, name) || among(scriptRunners, name) || isAnyAmong(wholeTasks, partsOf(name)):
			return true
		}
	}
	return false
}

// testSteps returns the steps that are most likely to have run a command's tests.
func (s *script) testSteps() (steps []scriptStep, chance testChance) {
	for _, step := range s.steps {
		own := step.testChance()
		if own > neverTests {
			steps = append(steps, step)
		}
		chance = max(chance, own)
	}
	return where(steps, func(step scriptStep) bool { return step.testChance() >= min(chance, oftenTests) }), chance
}

// judgeTests takes a call that has its outcome, if it has a result.
func (s *script) judgeTests(call checkpoint.ToolCall, output string) checkpoint.Outcome {
	steps, chance := s.testSteps()
	if len(steps) == 0 || call.Outcome == checkpoint.Declined || call.Outcome == checkpoint.NotRun || s.checksStashedCode() {
		return checkpoint.NotRun
	}
	report := reportOf(output)
	hidden := where(steps, func(step scriptStep) bool { return step.ExitHidden })
	exitedWell := call.Outcome == checkpoint.Passed && len(hidden) == 0
	isWhole := call.Outcome != "" && call.Outcome != checkpoint.Interrupted && all(steps, showsAllOf(output))
	switch {
	case !report.ran && (chance == mayTest || isWhole && (report.none || chance == oftenTests && call.Outcome != checkpoint.Unclear)):
		return checkpoint.NotRun
	case exitedWell && chance == alwaysTests && (report.ran || !report.none):
		return checkpoint.Passed
	case s.mayPrintLogs() && chance == mayTest:
		return checkpoint.NotRun
	case report.failed && (call.Outcome == checkpoint.Failed || !s.mayPrintLogs() && !s.passedOnSecondRun(linesOf(output))):
		return checkpoint.Failed
	case call.Outcome == checkpoint.Failed:
		return s.testsOfFailedCall(steps, report, output)
	case report.failed || !report.ran || call.Outcome == checkpoint.Interrupted:
		return checkpoint.Unclear
	case exitedWell, report.passed && len(hidden) > 0 && all(hidden, shapeOfTests(output).showsPass):
		return checkpoint.Passed
	}
	return checkpoint.Unclear
}

// testsOfFailedCall judges a command that failed without naming a test. Another of its steps may be what failed.
func (s *script) testsOfFailedCall(tests []scriptStep, report testReport, output string) checkpoint.Outcome {
	lines := linesOf(output)
	steps := s.having(Command, Lookup, Check)
	isTest := func(step scriptStep) bool { return step.testChance() == alwaysTests }
	last := steps[len(steps)-1]
	named := where(steps, func(step scriptStep) bool { return isTask(step) && namesTask(lines, step.check.lastWord()) })
	otherFailed := len(named) > 0 && all(named, func(step scriptStep) bool { return step.testChance() < oftenTests })
	runnersWentOn := !last.isRunner() && all(tests, scriptStep.isRunner)
	tasksWentOn := last.testChance() == neverTests && !hasLine(lines, failSummary) || otherFailed
	failedSilently := isTest(last) && !slices.ContainsFunc(lines, s.isOwnLine)
	switch {
	case wasCutShort(output):
		return checkpoint.Unclear
	case report.passed && (runnersWentOn || tasksWentOn) && all(tests, shapeOfTests(output).showsPass):
		return checkpoint.Passed
	case report.ran:
		return checkpoint.Unclear
	case report.none:
		return checkpoint.NotRun
	case report.setupFailed:
		// The reason was cut off, and may be a mistyped package.
		return checkpoint.Unclear
	case slices.ContainsFunc(named, isTest):
		return checkpoint.Failed
	case all(s.having(Command, Check), isTest) && (failedSilently || hasLine(lines, diagnostic, assertion, failSummary)):
		return checkpoint.Failed
	case refusedToStart(lines), stoppedBefore(where(tests, isTest), steps) && hasLine(lines, diagnostic, failSummary):
		return checkpoint.NotRun
	}
	return checkpoint.Unclear
}

// isOwnLine reports whether a line cannot be from one of the command's `echo` steps.
func (s *script) isOwnLine(l line) bool {
	return !slices.ContainsFunc(s.steps[:min(len(s.steps), maxEchoes)], func(step scriptStep) bool {
		start, _, _ := strings.Cut(strings.Join(step.Words[1:], " "), "$")
		return step.Words[0] == "echo" && start != "" && strings.HasPrefix(l.text, strings.TrimSpace(start))
	})
}

// stoppedBefore reports whether a check that fails would keep the tests from running, as in `make lint && make test`.
func stoppedBefore(tests, steps []scriptStep) bool {
	return slices.ContainsFunc(passedBefore(tests, steps), isCheckStep)
}

// isRunner reports whether a step is a test runner itself, and no task or script around one.
func (step scriptStep) isRunner() bool { return step.check.runsTests && !step.check.isOpaque() }

// wasCutShort reports whether a time limit or a signal ended a command.
func wasCutShort(output string) bool {
	first, _, _ := strings.Cut(output, "\n")
	code, isNotice := strings.CutPrefix(first, "Exit code ")
	return isNotice && among(" 124 130 137 143 ", code) || text.HasAny(output, []string{"Command timed out", "command timed out"})
}

func shapeOfTests(output string) outputShape {
	return outputShape{lineCount: lineCount(output), hasPassSummary: true}
}

// showsAllOf returns a test of whether nothing of a step's output was cut off or sent elsewhere.
func showsAllOf(output string) func(scriptStep) bool {
	keepsAll := func(filter []string) bool {
		filter = inPOSIXWords(filter)
		name := path.Base(filter[0])
		return among(" tee cat ", name) || among(" head tail ", name) && lineCount(output) < headLines(filter)
	}
	return func(step scriptStep) bool { return !step.Redirected && all(step.PipedTo, keepsAll) }
}
