package failure

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
)

// TestRun is a call that ran tests, or may have.
type TestRun struct {
	// Call is its index among the calls.
	Call int `json:"call"`
	// Outcome is Passed, Failed, or Unclear if the result was not seen.
	Outcome checkpoint.Outcome `json:"outcome"`
	// Command has only the steps that test.
	Command string `json:"command"`
	// Excerpt has the lines that say what failed.
	Excerpt string      `json:"excerpt,omitzero"`
	Ran     Requirement `json:"ran"`
}

// TestRuns finds the runs of tests among calls, given the output that was kept of each. relative is as for Trace.
func TestRuns(calls []checkpoint.ToolCall, outputs []string, relative func(string) string) (runs []TestRun) {
	reader := newCallReader(relative)
	for i, call := range calls {
		outcome := DeriveTests(call, outputs[i])
		if outcome == checkpoint.NotRun {
			continue
		}
		call = DeriveOutcome(call, outputs[i])
		steps, _ := reader.scriptOf(call, call.Subject()).testSteps()
		run := TestRun{Call: i, Outcome: outcome}
		if outcome == checkpoint.Failed {
			run.Excerpt = StoredExcerpt(call)
			if run.Excerpt == "" {
				run.Excerpt = Excerpt(outputs[i])
			}
			steps = suspectsAmong(steps, linesOf(run.Excerpt))
		}
		run.Ran = Requirement{Steps: invocationsOrHooksOf(steps)}
		run.Command = commandOf(run.Ran.Steps)
		// A pass has run all that its tasks ran. A failure may be fixed that way only if no other step is suspected.
		if outcome != checkpoint.Failed || !slices.ContainsFunc(steps, scriptStep.isRunner) {
			run.Ran.Echoed = reader.echoedSteps(call, steps, true)
		}
		if len(run.Ran.Echoed) == 0 && len(steps) == 1 && steps[0].checksWholeProject() {
			run.Ran.Echoed = runnersBehind(steps[0], outputs[i], outcome)
		}
		runs = append(runs, run)
	}
	return runs
}

func commandOf(steps []Invocation) string {
	var commands []string
	for _, step := range steps {
		words := where(step.Words, func(word string) bool { return !strings.HasPrefix(word, "<") })
		command := shellWords(words)
		if step.Folder != "" && !path.IsAbs(step.Folder) {
			command = "(cd " + shellWords([]string{step.Folder}) + " && " + command + ")"
		}
		commands = append(commands, command)
	}
	return strings.Join(slices.Compact(commands), " && ")
}

func shellWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n|&;<>()`'\"") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// checksWholeProject reports whether a step is a task or a script such as `make test`, with nothing that may narrow it.
func (step scriptStep) checksWholeProject() bool {
	c := step.check
	isWhole := func(part string) bool { return among(wholeTasks, part) || among(" run sh ", part) }
	return step.runsHooks() || c.isOpaque() && len(c.targets)+len(c.options) == 0 && all(partsOf(c.lastWord()), isWhole)
}

// runnersBehind tells from their summaries which runners a task has run, where it did not echo them.
func runnersBehind(task scriptStep, output string, outcome checkpoint.Outcome) (steps []Invocation) {
	for _, command := range runnersOf(output) {
		words := strings.Fields(command)
		if words[0] == "go" && outcome == checkpoint.Passed {
			words = append(words[:2], passedPackages(output)...)
		}
		steps = append(steps, Invocation{task.Folder, words})
	}
	return steps
}

func passedPackages(output string) (packages []string) {
	for text := range strings.Lines(output) {
		if fields := strings.Fields(withoutLabel(text)); len(fields) > 2 && fields[0] == "ok" {
			packages = append(packages, fields[1])
		}
	}
	return packages
}

// FailedTests returns the names of the tests that the excerpt has.
func (run TestRun) FailedTests() (names []string) {
	for _, l := range linesOf(run.Excerpt) {
		if name := nameOfTest(l.text); l.class == failedTest && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Covers reports whether a run passed, and ran all that failed in an earlier one, or all that it ran if it did not fail.
func (run TestRun) Covers(earlier TestRun) bool {
	earlier.Outcome = checkpoint.Failed
	return run.Outcome == checkpoint.Passed && len(StillFailing([]TestRun{earlier, run})) == 0
}

// StillFailing returns the indexes of the runs that failed, and that no later ones cover. It takes them in the order of their times.
func StillFailing(runs []TestRun) (indexes []int) {
	tracker := NewTracker()
	tracked := make([]*Tracked, len(runs))
	for i, run := range runs {
		switch run.Outcome {
		case checkpoint.Failed:
			tracked[i] = tracker.Fail("", run.Ran, run.Excerpt)
		case checkpoint.Passed:
			tracker.Pass(i, "", slices.Concat(run.Ran.Steps, run.Ran.Echoed))
		}
	}
	for i, failure := range tracked {
		if failure != nil && !failure.Fixed {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
