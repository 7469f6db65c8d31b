package failure

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// Kind is what a call that failed was for.
type Kind string

// The kinds of call, those whose failure matters most first.
const (
	// Check is a test, a build or a linter.
	Check Kind = "check"
	// Command is any other shell command that may change something.
	Command Kind = "command"
	// Lookup is a shell command that only reads.
	Lookup Kind = "lookup"
	// Tool is a call that runs no shell command.
	Tool Kind = "tool"
)

// FailedCall is a call that failed.
type FailedCall struct {
	// Call is its index among the calls. FixedBy is that of the later call which fixed it, or 0.
	Call, FixedBy int
	// RewordedBy is that of a command right after it which is the same in other words and passed, or 0.
	RewordedBy int
	// Key is the same for calls of one tool with the same command or parameters.
	Key         string
	Kind        Kind
	Requirement Requirement
	// Excerpt is the call's own, with a last line that names any limit which the call is over.
	Excerpt string
}

// PassedCall is a shell command in which something passed.
type PassedCall struct {
	Call int
	// Key is empty if only part of the command passed.
	Key string
	// Checks are its tests, builds and linters that passed.
	Checks []Invocation
}

// Trace follows each failure among assessed calls to the pass that fixes it, if one does.
// relative names a path from the top of its repository, or returns "" or an absolute path.
func Trace(calls []checkpoint.ToolCall, relative func(string) string) (failed []FailedCall, passed []PassedCall) {
	tracker := NewTracker()
	reader := newCallReader(relative)
	var tracked []*Tracked
	failedTools, folders := set{}, shellFolders{}
	for i, call := range calls {
		folder := folders.follow(call, reader)
		hasFailed := call.Outcome == checkpoint.Failed
		mayFix := call.Passed() && (call.IsCommand() || failedTools[call.Name])
		if !hasFailed && !mayFix {
			continue
		}
		result := reader.read(call)
		pass := PassedCall{Call: i, Checks: where(result.passed, isCheckStep)}
		if !hasFailed {
			pass.Key = result.key
		}
		tracker.Pass(i, pass.Key, slices.Concat(result.passed, inFolder(folder, result.passed)))
		if call.IsCommand() && (!hasFailed || len(pass.Checks) > 0) {
			passed = append(passed, pass)
		}
		if hasFailed {
			failedTools[call.Name] = true
			tracked = append(tracked, tracker.Fail(result.key, result.required, result.excerpt))
			tracker.require(tracked[len(tracked)-1], inFolder(folder, result.required.Steps))
			failed = append(failed, FailedCall{
				Call: i, Key: result.key, Kind: result.kind, Requirement: result.required, Excerpt: result.excerpt,
			})
		}
	}
	for i, failure := range tracked {
		failed[i].FixedBy = failure.FixedBy
		failed[i].RewordedBy = reader.rewordingOf(failed[i], calls)
		if failure.Fixed {
			passed := string(calls[failure.FixedBy].Result)
			failed[i].Excerpt = WithoutComplaints(failed[i].Excerpt, func(line string) bool { return strings.Contains(passed, line) })
		}
		failed[i].Excerpt = WithLimit(failed[i].Excerpt, failure.OverLimit())
	}
	return failed, passed
}

func isCheckStep(step Invocation) bool {
	kind, _ := programOf(step.Words)
	return kind == Check
}

// callResult is what one call shows to have passed and failed.
type callResult struct {
	key     string
	kind    Kind
	excerpt string
	passed  []Invocation
	// required is empty unless the call failed.
	required Requirement
}

func keyOf(tool, identity string) string {
	return strconv.FormatUint(xxhash.Sum64String(tool+"\x00"+strings.TrimSpace(identity)), 36)
}

type callReader struct {
	relative func(string) string
	// echoes has what each task was last seen to run. A pipe often cuts that off.
	echoes map[string][]string
	// scripts has the commands that were parsed, since a session runs the same ones again and again.
	scripts map[string]*script
}

func newCallReader(relative func(string) string) callReader {
	return callReader{relative: relative, echoes: map[string][]string{}, scripts: map[string]*script{}}
}

// parse names a command's folders from the top of the repository.
func (c callReader) parse(command string) *script {
	s := c.scripts[command]
	if s != nil {
		return s
	}
	s = parse(command)
	for i, step := range s.steps {
		s.steps[i].Folder = fromTop(step.Folder, c.relative)
	}
	c.scripts[command] = s
	return s
}

// scriptOf parses a call's command, and remembers what its task echoed.
func (c callReader) scriptOf(call checkpoint.ToolCall, command string) *script {
	s := c.parse(command)
	if tasks := tasksAmong(s.steps); len(tasks) == 1 && len(call.Echoed) > 0 {
		c.echoes[tasks[0]] = call.Echoed
	}
	return s
}

func (c callReader) read(call checkpoint.ToolCall) callResult {
	excerpt := StoredExcerpt(call)
	if !call.IsCommand() {
		parameters := strings.Join(strings.Fields(string(call.Parameters)), " ")
		return callResult{key: keyOf(call.Name, parameters), kind: Tool, excerpt: excerpt}
	}
	command := call.Subject()
	s := c.scriptOf(call, command)
	result := callResult{key: keyOf(call.Name, command), kind: s.kind(), excerpt: WithLimit(excerpt, s.overLimit)}
	steps := s.having(Command, Lookup, Check)
	switch {
	case call.Outcome == checkpoint.Failed:
		lines := linesOf(excerpt)
		suspects := suspectsAmong(steps, lines)
		if s.checksStashedCode() {
			// It only looked at the code without the changes.
			result.kind = Lookup
		}
		result.required = Requirement{Steps: conclusionOfConflict(steps, excerpt)}
		if result.required.Steps == nil {
			result.required = c.requirementOf(call, suspects, lines)
		}
		result.passed = passedBefore(suspects, steps)
	case result.kind == Check && s.checksStashedCode():
		// What passed was the code without the changes.
	default:
		// A check's output made up for its hidden exit code. Another step's did not.
		passed := where(steps, func(step scriptStep) bool { return !step.ExitHidden || step.kind == Check })
		result.passed = slices.Concat(invocationsOf(passed), c.echoedSteps(call, passed, false), gitWorkOf(steps, string(call.Result)))
	}
	return result
}

func (c callReader) requirementOf(call checkpoint.ToolCall, suspects []scriptStep, lines []line) Requirement {
	required := Requirement{Steps: invocationsOf(suspects)}
	if hasLine(lines, failedTest, failSummary, diagnostic) {
		required.Steps = invocationsOrHooksOf(suspects)
	}
	if hasLine(lines, failedTest, diagnostic) && all(suspects, isTask) {
		required.Echoed = c.echoedSteps(call, suspects, hasLine(lines, failedTest))
	}
	return required
}

func isTask(step scriptStep) bool { return step.check.isTask }

func tasksAmong(steps []scriptStep) (tasks []string) {
	for _, step := range where(steps, isTask) {
		tasks = append(tasks, step.Folder+" "+strings.Join(step.Words, " "))
	}
	return tasks
}

func fromTop(folder string, relative func(string) string) string {
	if !path.IsAbs(folder) {
		return folder
	}
	inside := relative(folder + "/x")
	if inside == "" || path.IsAbs(inside) {
		return folder
	}
	return strings.TrimSuffix(strings.TrimSuffix(inside, "x"), "/")
}

// suspectsAmong narrows a command's steps to those that its excerpt can have come from.
func suspectsAmong(steps []scriptStep, lines []line) []scriptStep {
	testFailed := hasLine(lines, failedTest)
	checkFailed := hasLine(lines, failedTest, failSummary, diagnostic)
	findings := where(lines, func(l line) bool { return l.class == diagnostic })
	onlyTypes := len(findings) > 0 && all(findings, func(l line) bool { return strings.Contains(l.text, "error TS") })
	for _, isSuspect := range []func(scriptStep) bool{
		func(step scriptStep) bool { return isTask(step) && namesTask(lines, step.check.lastWord()) },
		func(step scriptStep) bool { return step.check.runsTests && testFailed },
		func(step scriptStep) bool {
			return step.kind == Check && onlyTypes && !among(styleCheckers, programName(step.program[0]))
		},
		func(step scriptStep) bool { return step.kind == Check && checkFailed },
		func(step scriptStep) bool {
			return step.kind == Check && len(lines) == 0 && slices.ContainsFunc(step.PipedTo, isOutFile)
		},
		func(step scriptStep) bool { return step.runsHooks() && checkFailed },
	} {
		if suspects := where(steps, isSuspect); len(suspects) > 0 {
			return suspects
		}
	}
	if suspects := where(steps, blamedIn(lines, steps)); len(suspects) > 0 {
		return suspects
	}
	return steps
}

// blamedIn returns a test of whether a step has a word that an error blames: a verb of git, a flag or a missing program.
func blamedIn(lines []line, steps []scriptStep) func(scriptStep) bool {
	printed, blamed := set{}, set{}
	for _, l := range where(lines, func(l line) bool { return l.class >= errorLine }) {
		for word := range strings.FieldsFuncSeq(l.text, func(r rune) bool { return strings.ContainsRune(" :'`\"", r) }) {
			printed[word] = true
			blamed[word] = blamed[word] || isUsageError(l.text) && (strings.HasPrefix(word, "--") || strings.Contains(l.text, "command not found"))
		}
	}
	for _, step := range steps {
		if verb, _ := step.gitVerb(); printed[verb] {
			blamed[verb] = true
		}
	}
	return func(step scriptStep) bool { return slices.ContainsFunc(step.Words, blamed.has) }
}

// namesTask reports whether a runner's summary names a task such as "lint", or a part of it such as "lint:go".
func namesTask(lines []line, task string) bool {
	forms := []string{"[" + task + "]", "[" + task + ":", " " + task + "]", `"` + task + `"`, "`" + task + "`"}
	return slices.ContainsFunc(lines, func(l line) bool { return l.class == failSummary && text.HasAny(l.text, forms) })
}

// passedBefore returns the steps that must have passed for the first suspect to run, as the lint of `make lint && make test`.
func passedBefore(suspects, steps []scriptStep) []Invocation {
	if len(suspects) == 0 {
		return nil
	}
	first := slices.IndexFunc(steps, func(step scriptStep) bool { return slices.Equal(step.Words, suspects[0].Words) })
	return invocationsOf(where(steps[:first], func(step scriptStep) bool { return !step.ExitHidden }))
}

// maxEchoedSteps is how many echoed commands, and steps in them, a call's task runners are followed into.
const maxEchoedSteps = 64

// echoedSteps parses what the task runners among some steps echoed, in this call or when they last ran.
// It returns nothing if an echo was cut or there are too many, since the rest is then not known.
func (c callReader) echoedSteps(call checkpoint.ToolCall, runners []scriptStep, onlyTests bool) (steps []Invocation) {
	if len(runners) == 0 || !all(runners, func(step scriptStep) bool { return step.Folder == runners[0].Folder }) {
		return nil
	}
	for _, echo := range c.echoesOf(call, runners) {
		if strings.HasSuffix(echo, "…") {
			return nil
		}
		s := c.parse(echo)
		for _, step := range s.having(Command, Check) {
			if !onlyTests || step.check.runsTests {
				steps = append(steps, Invocation{path.Join(runners[0].Folder, step.Folder), step.Words})
			}
		}
		if s.overLimit != nil || len(steps) > maxEchoedSteps {
			return nil
		}
	}
	return steps
}

// echoesOf returns nothing if there are more echoes, or longer ones, than echoedIn can have found.
func (c callReader) echoesOf(call checkpoint.ToolCall, runners []scriptStep) []string {
	lists := [][]string{call.Echoed}
	for _, task := range tasksAmong(runners) {
		lists = append(lists, c.echoes[task])
	}
	var echoes []string
	for _, list := range lists {
		if len(list) > maxEchoes || !all(list, func(echo string) bool { return len(echo) <= maxLineBytes+len("…") }) {
			return nil
		}
		echoes = append(echoes, list...)
	}
	slices.Sort(echoes)
	echoes = slices.Compact(echoes)
	if len(echoes) > maxEchoedSteps {
		return nil
	}
	return echoes
}

// invocationsOrHooksOf takes a commit or a push for its hooks.
func invocationsOrHooksOf(steps []scriptStep) []Invocation {
	invocations := invocationsOf(steps)
	for i, step := range steps {
		if step.runsHooks() {
			invocations[i] = step.hooks()
		}
	}
	return invocations
}

func invocationsOf(steps []scriptStep) (invocations []Invocation) {
	for _, step := range steps {
		invocations = append(invocations, Invocation{step.Folder, step.Words})
	}
	return invocations
}
