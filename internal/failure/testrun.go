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
	Excerpt string `json:"excerpt,omitzero"`
	// The rest serves to compare runs. IsOpaque says that it is a task or a script of which it is not known what it ran.
	Ran      Requirement `json:"ran"`
	Packages Packages    `json:"packages,omitzero"`
	IsOpaque bool        `json:"opaque,omitzero"`
}

// TestRuns finds the runs of tests among calls, given the output that was kept of each. relative is as for Trace.
func TestRuns(calls []checkpoint.ToolCall, outputs []string, relative func(string) string) (runs []TestRun) {
	reader := newCallReader(relative)
	hooksFailed := false
	for i, call := range calls {
		outcome := DeriveTests(call, outputs[i])
		if outcome == checkpoint.NotRun && hooksFailed && call.IsCommand() && call.Passed() && reader.parse(call.Subject()).runsHooks() {
			// Hooks that ran tests have let this call through, and were silent.
			outcome = checkpoint.Unclear
		}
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
		if slices.ContainsFunc(steps, scriptStep.runsHooks) {
			hooksFailed = outcome == checkpoint.Failed
		}
		run.Command = commandOf(run.Ran.Steps)
		// A pass has run all that its tasks ran. A failure may be fixed that way only if no other step is suspected.
		if outcome != checkpoint.Failed || !slices.ContainsFunc(steps, scriptStep.isRunner) {
			run.Ran.Echoed = reader.echoedSteps(call, steps, true)
		}
		run.Packages = packagesOf(run, outputs[i])
		listsAll := len(run.Packages.Names) > 0 && all(steps, showsAllOf(outputs[i]))
		run.IsOpaque = len(run.Ran.Echoed) == 0 && !listsAll && slices.ContainsFunc(steps, scriptStep.mayRunAnyTest)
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
		words := where(step.Words, func(word string) bool { return !strings.HasPrefix(word, "<") && !strings.HasPrefix(word, "PATH=") })
		if len(words) > 1 && words[0] == "env" && !strings.HasPrefix(words[1], "-") {
			words = words[1:]
		}
		command := shellWords(words)
		if step.Folder != "" && !path.IsAbs(step.Folder) && !strings.Contains(step.Folder, ":") {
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
	return step.runsHooks() || c.isOpaque() && len(c.targets)+len(c.options) == 0 && all(partsOf(c.lastWord()), isWholeTask)
}

func isWholeTask(part string) bool { return among(wholeTasks, part) || among(" run sh ", part) }

// mayRunAnyTest reports whether a step is a task or a script that was not told which tests to run.
func (step scriptStep) mayRunAnyTest() bool {
	return !step.isRunner() && len(step.check.targets) == 0 && step.check.filter.text == ""
}

// runnersBehind tells from their summaries which runners a task has run, where it did not echo them.
func runnersBehind(task scriptStep, output string, outcome checkpoint.Outcome) (steps []Invocation) {
	for _, command := range runnersOf(output) {
		// Go names the packages that passed, so there is no need to guess.
		if outcome == checkpoint.Failed || !strings.HasPrefix(command, "go ") {
			steps = append(steps, Invocation{task.Folder, strings.Fields(command)})
		}
	}
	return steps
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
