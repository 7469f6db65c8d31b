package failures

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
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

// Attempt is a call that failed.
type Attempt struct {
	// Call is its index among the calls. PassedBy is that of the call which completed its cover, or 0.
	Call, PassedBy int
	Key            string
	Kind           Kind
	Debt           Debt
}

// Pass is a shell command in which something passed.
type Pass struct {
	Call int
	// Key is empty if only part of the command passed.
	Key string
	// Checks are its tests, builds and linters that passed.
	Checks []Step
}

// Trace follows each failure among assessed calls to the pass that covers it, if one does.
// relative names a path from the top of its repository, or returns "" or an absolute path.
func Trace(calls []checkpoint.ToolCall, relative func(string) string) (attempts []Attempt, passes []Pass) {
	open, reader := map[int]*Ledger{}, callReader{relative, map[string][]string{}}
	for i, call := range calls {
		failed := call.Outcome == checkpoint.Failed
		if !failed && (!call.Passed() || !call.IsCommand() && len(open) == 0) {
			continue
		}
		r := reader.read(call)
		pass := Pass{Call: i, Key: r.key}
		if failed {
			pass.Key = ""
		}
		passed := owedOf(r.passed)
		for at, ledger := range open {
			if attempts[at].Key == pass.Key || ledger.pay(passed) {
				attempts[at].PassedBy = i
				delete(open, at)
			}
		}
		pass.Checks = slices.DeleteFunc(r.passed, func(step Step) bool { return roleOf(step.Words) != checks })
		if call.IsCommand() && (!failed || len(pass.Checks) > 0) {
			passes = append(passes, pass)
		}
		if failed {
			open[len(attempts)] = r.debt.Open(string(call.Excerpt))
			attempts = append(attempts, Attempt{Call: i, Key: r.key, Kind: r.kind, Debt: r.debt})
		}
	}
	return attempts, passes
}

// reading is what one call shows to have passed and failed.
type reading struct {
	key    string
	kind   Kind
	passed []Step
	debt   Debt
}

func keyOf(tool, identity string) string {
	return strconv.FormatUint(xxhash.Sum64String(tool+"\x00"+strings.TrimSpace(identity)), 36)
}

type callReader struct {
	relative func(string) string
	// echoes has what each task was last seen to run. A pipe often cuts that off.
	echoes map[string][]string
}

func (c callReader) read(call checkpoint.ToolCall) reading {
	if !call.IsCommand() {
		return reading{key: keyOf(call.Name, strings.Join(strings.Fields(string(call.Parameters)), " ")), kind: Tool}
	}
	command := call.Subject()
	s := parse(command)
	for i, step := range s.steps {
		s.steps[i].Folder = fromTop(step.Folder, c.relative)
	}
	r := reading{key: keyOf(call.Name, command), kind: s.kind()}
	steps := s.having(acts, looks, checks)
	if tasks := tasksAmong(steps); len(tasks) == 1 && len(call.Echoed) > 0 {
		c.echoes[tasks[0]] = call.Echoed
	}
	if call.Outcome != checkpoint.Failed && s.runsGit(" stash ") && r.kind == Check {
		// What passed was the code without the changes.
		return r
	}
	if call.Outcome != checkpoint.Failed {
		// A check's hidden exit code was made up for by its output. Another step's was not.
		steps = slices.DeleteFunc(steps, func(step scriptStep) bool { return step.hidden && roleOf(step.Words) != checks })
		r.passed = append(bare(steps), echoedSteps(c.echoesOf(call, steps), steps, false)...)
		return r
	}
	lines := linesOf(string(call.Excerpt))
	suspects := suspectsAmong(steps, lines)
	r.debt.Steps = bare(suspects)
	if has(lines, failedTest, diagnostic) && all(suspects, func(step scriptStep) bool { return checkOf(step.Step).task }) {
		r.debt.Echoed = echoedSteps(c.echoesOf(call, suspects), suspects, has(lines, failedTest))
	}
	r.passed = before(steps, suspects)
	return r
}

func (c callReader) echoesOf(call checkpoint.ToolCall, steps []scriptStep) []string {
	echoed := slices.Clone(call.Echoed)
	for _, task := range tasksAmong(steps) {
		echoed = append(echoed, c.echoes[task]...)
	}
	slices.Sort(echoed)
	return slices.Compact(echoed)
}

func tasksAmong(steps []scriptStep) (tasks []string) {
	for _, step := range steps {
		if checkOf(step.Step).task {
			tasks = append(tasks, step.Folder+" "+strings.Join(step.Words, " "))
		}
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

func (s *script) kind() Kind {
	switch {
	case len(s.having(checks)) > 0:
		return Check
	case len(s.having(looks)) > 0 && len(s.having(acts)) == 0:
		return Lookup
	}
	return Command
}

// suspectsAmong narrows a command's steps to those that its excerpt can have come from.
func suspectsAmong(steps []scriptStep, lines []line) []scriptStep {
	for _, isSuspect := range []func(check) bool{
		func(c check) bool {
			return c.task && blamesTask(lines, c.program[strings.LastIndexByte(c.program, ' ')+1:])
		},
		func(c check) bool { return c.tests && has(lines, failedTest) },
		func(c check) bool { return c.program != "" && has(lines, failedTest, failSummary, diagnostic) },
	} {
		suspects := slices.DeleteFunc(slices.Clone(steps), func(step scriptStep) bool { return !isSuspect(checkOf(step.Step)) })
		if len(suspects) > 0 {
			return suspects
		}
	}
	return steps
}

// blamesTask reports whether a runner's summary names a task, or a part of it such as "lint:go".
func blamesTask(lines []line, task string) bool {
	return slices.ContainsFunc(lines, func(l line) bool {
		forms := []string{"[" + task + "]", "[" + task + ":", " " + task + "]", `"` + task + `"`, "`" + task + "`"}
		return l.class == failSummary && slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(l.text, form) })
	})
}

// before returns the steps that must have passed for the first suspect to run, as the lint of `make lint && make test`.
func before(steps, suspects []scriptStep) []Step {
	if len(suspects) == 0 {
		return nil
	}
	first := slices.IndexFunc(steps, func(step scriptStep) bool { return slices.Equal(step.Words, suspects[0].Words) })
	return bare(slices.DeleteFunc(slices.Clone(steps[:first]), func(step scriptStep) bool { return step.hidden }))
}

// echoedSteps parses what task runners echoed. It returns nothing if an echo was cut, since the rest of it is not known.
func echoedSteps(echoed []string, runners []scriptStep, onlyTests bool) (steps []Step) {
	if len(runners) == 0 || !all(runners, func(step scriptStep) bool { return step.Folder == runners[0].Folder }) {
		return nil
	}
	for _, echo := range echoed {
		if strings.HasSuffix(echo, "…") {
			return nil
		}
		for _, step := range parse(echo).having(acts, checks) {
			if !onlyTests || checkOf(step.Step).tests {
				steps = append(steps, Step{path.Join(runners[0].Folder, step.Folder), step.Words})
			}
		}
	}
	return steps
}

func bare(steps []scriptStep) (plain []Step) {
	for _, step := range steps {
		plain = append(plain, step.Step)
	}
	return plain
}
