package failure

import (
	"slices"
	"strings"

	"egg-checkpoint/internal/shell"
	"egg-checkpoint/internal/text"
)

// gitVerb returns the subcommand of a step that runs git, behind any wrapper, and its arguments.
func (step scriptStep) gitVerb() (verb string, arguments []string) {
	at := slices.Index(step.Words[:min(len(step.Words), wrapperWords)], "git")
	if at < 0 {
		return "", nil
	}
	return shell.GitVerb(step.Words[at+1:])
}

// runsHooks reports whether a step has git run the project's hooks, which often check.
func (step scriptStep) runsHooks() bool {
	verb, arguments := step.gitVerb()
	return among(" commit push ", verb) && !slices.Contains(arguments, "--no-verify")
}

func (s *script) runsHooks() bool { return slices.ContainsFunc(s.steps, scriptStep.runsHooks) }

// hooks stands for the hooks that a step runs, which are the same whatever its message.
func (step scriptStep) hooks() Invocation {
	verb, _ := step.gitVerb()
	return Invocation{step.Folder, []string{"git", verb}}
}

// conclusion stands for the end of a merge, a rebase or the like, which nobody starts again after a conflict.
func conclusion(folder, verb string) Invocation {
	if verb != "rebase" {
		verb = "merge"
	}
	return Invocation{folder, []string{"git", verb, "--continue"}}
}

// conclusionOfConflict returns what must follow if one of some steps stopped at a conflict.
func conclusionOfConflict(steps []scriptStep, excerpt string) []Invocation {
	if !strings.Contains(excerpt, "CONFLICT (") && !strings.Contains(excerpt, "Automatic merge failed") {
		return nil
	}
	for _, step := range steps {
		verb, _ := step.gitVerb()
		if verb == "pull" && strings.Contains(excerpt, "could not apply") {
			verb = "rebase"
		}
		if among(" merge pull rebase cherry-pick revert stash ", verb) {
			return []Invocation{conclusion(step.Folder, verb)}
		}
	}
	return nil
}

// gitWorkOf returns the hooks and conclusions among the steps of a call that passed.
// Behind a pipe, git's own words say that it has committed.
func gitWorkOf(steps []scriptStep, output string) (done []Invocation) {
	for _, step := range steps {
		verb, arguments := step.gitVerb()
		if verb == "" || step.ExitHidden && !saysCommitted().MatchString(output) {
			continue
		}
		if step.runsHooks() && (verb == "commit" || !step.ExitHidden) {
			done = append(done, step.hooks())
		}
		if verb == "commit" || slices.Contains(arguments, "--continue") {
			done = append(done, conclusion(step.Folder, verb))
		}
	}
	return done
}

var saysCommitted = text.LazyRegexp(`(?m)^\[[^\]]+ [0-9a-f]{7,}\] |Successfully rebased|\d+ files? changed`)

// checksStashedCode reports whether a step checks while the changes are set aside.
func (s *script) checksStashedCode() bool {
	stashed := false
	for _, step := range s.steps {
		if verb, arguments := step.gitVerb(); verb == "stash" && !isAnyAmong(" list show drop --keep-index ", arguments) {
			stashed = !isAnyAmong(" pop apply ", arguments)
		}
		if stashed && step.kind == Check {
			return true
		}
	}
	return false
}
