package failure

import (
	"slices"
	"strings"

	"egg-checkpoint/internal/shell"
	"egg-checkpoint/internal/text"
)

// script is a shell command, with what each of its steps is for.
type script struct {
	steps       []scriptStep
	outputFiles []string
	variables   []string
	// lastFolder is where its `cd` leaves the shell, if it has one.
	lastFolder string
	// overLimit says why the command was not read. It then has no steps.
	overLimit error
}

// scriptStep is a step with its kind.
type scriptStep struct {
	shell.Step
	kind Kind
	// program has the words from the program on, without wrappers such as `timeout 60`.
	program []string
	// check is empty unless the kind is Check.
	check check
}

func parse(command string) *script {
	parsed, err := shell.Parse(command)
	s := &script{outputFiles: parsed.OutputFiles, variables: parsed.Variables, lastFolder: parsed.LastFolder, overLimit: err}
	for _, parsedStep := range append(assignedChecks(command), parsed.Steps...) {
		step := scriptStep{Step: parsedStep}
		step.kind, step.program = programOf(step.Words)
		if step.kind == Check {
			step.check = checkOf(step.Words)
		}
		// What only trims another step's output is no step of its own.
		if !step.ReadsPipe || step.kind != Lookup {
			s.steps = append(s.steps, step)
		}
	}
	return s
}

// assignedChecks returns the checks whose output a command keeps in a variable, to print it later.
func assignedChecks(command string) []shell.Step {
	return where(shell.AssignedSteps(command), func(step shell.Step) bool {
		kind, _ := programOf(step.Words)
		return kind == Check
	})
}

// having returns the steps of some kinds.
func (s *script) having(kinds ...Kind) []scriptStep {
	return where(s.steps, func(step scriptStep) bool { return slices.Contains(kinds, step.kind) })
}

// has reports whether a step is of a kind.
func (s *script) has(wanted Kind) bool {
	return slices.ContainsFunc(s.steps, func(step scriptStep) bool { return step.kind == wanted })
}

func (s *script) kind() Kind {
	switch {
	case s.has(Check):
		return Check
	case s.has(Lookup) && !s.has(Command):
		return Lookup
	}
	return Command
}

// mayPrintLogs reports whether the output may hold what another run printed, which a source file does not.
func (s *script) mayPrintLogs() bool {
	isLog := func(word string) bool {
		return text.HasAny(strings.ToLower(word), []string{"log", ".out", ".txt", "/tmp/"})
	}
	return s.printsOtherFiles() && slices.ContainsFunc(s.having(Lookup), func(step scriptStep) bool {
		return printsText(step.program) && slices.ContainsFunc(step.program, isLog)
	})
}

// printsOtherFiles reports whether the output may hold the text of a file that this command did not write.
func (s *script) printsOtherFiles() bool {
	written := setOf(s.outputFiles)
	return slices.ContainsFunc(s.having(Lookup), func(step scriptStep) bool {
		readsOwnOutput := slices.ContainsFunc(step.program, written.has)
		return !readsOwnOutput && !step.Redirected && printsText(step.program)
	})
}
