package failure

import (
	"fmt"
	"slices"
	"strings"
)

// Invocation is a program with its arguments, and the folder that it ran in.
type Invocation struct {
	// Folder is where the command's own `cd` led, if it has one.
	Folder string   `json:"folder,omitzero"`
	Words  []string `json:"words"`
}

// Requirement is what must be seen to pass before a failed command counts as fixed: all of Steps, or else all of Echoed.
type Requirement struct {
	Steps []Invocation `json:"steps"`
	// Echoed are the steps behind those of Steps that a task runner ran.
	Echoed []Invocation `json:"echoed_steps,omitzero"`
}

// Whether one check covers another takes a comparison of the two, so without these limits the work is failures times passes.
// The same command, or the same step, passing again needs no comparison and is always found.
const (
	// maxMisses is how many failed checks a passing one is compared with in vain, newest first.
	maxMisses = 256
	// maxComparedBytes is the size of a step that is compared at all.
	maxComparedBytes = 8 << 10
)

var (
	errMisses = fmt.Errorf("a later pass reached the limit of %d newer failures, and was not compared with this one", maxMisses)
	errSize   = fmt.Errorf("a step is over the limit of %d KB, and was not compared with other commands", maxComparedBytes>>10)
)

// Tracker follows failures to the passes that fix them. It takes both in the order in which they happened.
type Tracker struct {
	byKey     map[string][]*Tracked
	byStep    map[string][]*requiredStep
	byProgram map[programKey]*failedChecks
	// comparisons counts the calls of covers.
	comparisons int
}

// Tracked is a failure that a Tracker follows.
type Tracked struct {
	Fixed bool
	// FixedBy is the number that was given with the pass that fixed it.
	FixedBy int

	tests failedTests
	steps []*requiredStep
}

// requiredStep is one step of a failure's Requirement.
type requiredStep struct {
	failure *Tracked
	check   check
	size    int
	passed  bool
	// left counts the steps of its list in the Requirement that have yet to pass.
	left *int
	// list is nil unless it is a check that can be compared. number counts the checks that were added to the list up to this one.
	list   *failedChecks
	number int
}

type programKey struct{ folder, program string }

// failedChecks has the required checks of one program in one folder, oldest first.
type failedChecks struct {
	steps []*requiredStep
	added int
	// skipped is the number of the newest step that some pass did not reach.
	skipped int
}

// NewTracker returns a tracker without failures.
func NewTracker() *Tracker {
	return &Tracker{
		byKey:     map[string][]*Tracked{},
		byStep:    map[string][]*requiredStep{},
		byProgram: map[programKey]*failedChecks{},
	}
}

// Fail starts to follow a failed call, given any key, what must pass to fix it, and its excerpt.
func (t *Tracker) Fail(key string, required Requirement, excerpt string) *Tracked {
	failure := &Tracked{}
	if key != "" {
		t.byKey[key] = append(t.byKey[key], failure)
	}
	if len(required.Steps) > 0 {
		failure.tests = failedTestsIn(excerpt)
		t.require(failure, required.Steps)
		t.require(failure, required.Echoed)
	}
	return failure
}

func (t *Tracker) require(failure *Tracked, steps []Invocation) {
	left := len(steps)
	for _, step := range steps {
		key := step.key()
		required := &requiredStep{failure: failure, check: checkOf(step.Words), size: len(key) + failure.tests.size(), left: &left}
		failure.steps = append(failure.steps, required)
		t.byStep[key] = append(t.byStep[key], required)
		if required.check.program == "" || len(key) > maxComparedBytes {
			continue
		}
		program := programKey{step.Folder, required.check.program}
		if t.byProgram[program] == nil {
			t.byProgram[program] = &failedChecks{}
		}
		t.byProgram[program].add(required)
	}
}

func (list *failedChecks) add(step *requiredStep) {
	list.added++
	list.steps = append(list.steps, step)
	step.list, step.number = list, list.added
}

// Pass takes a call in which some steps passed. Its key is empty unless all of it passed.
func (t *Tracker) Pass(number int, key string, steps []Invocation) {
	for _, failure := range t.byKey[key] {
		failure.fix(number)
	}
	delete(t.byKey, key)
	if len(t.byStep) == 0 {
		return
	}
	for _, step := range steps {
		key := step.key()
		for _, required := range t.byStep[key] {
			required.pass(number)
		}
		delete(t.byStep, key)
		passed := checkOf(step.Words)
		for _, program := range passed.coveredPrograms() {
			if list := t.byProgram[programKey{step.Folder, program}]; list != nil {
				t.compare(list, &passed, len(key), number)
			}
		}
	}
}

// compare takes the steps that a passing check covers off a list. Only misses count toward the limit,
// so a run of all tests fixes any number of failures.
func (t *Tracker) compare(list *failedChecks, passed *check, size, number int) {
	steps := list.steps
	// steps[:unseen] are yet to be compared, and steps[kept:] stay on the list.
	unseen := len(steps)
	kept := len(steps)
	misses := 0
	for unseen > 0 && misses < maxMisses && size <= maxComparedBytes {
		unseen--
		step := steps[unseen]
		if step.passed || step.failure.Fixed {
			continue
		}
		t.comparisons++
		if passed.covers(&step.check, step.failure.tests) {
			step.pass(number)
			continue
		}
		misses += step.costOfMiss(passed, size)
		kept--
		steps[kept] = step
	}
	if unseen > 0 {
		list.skipped = max(list.skipped, steps[unseen-1].number)
	}
	list.steps = slices.Delete(steps, unseen, kept)
}

// costOfMiss counts a comparison as several if it is much more work than usual.
func (step *requiredStep) costOfMiss(passed *check, size int) int {
	const usualSteps, usualMatch = 256 * 256, 16 * 16
	cost := 1 + size*step.size/usualSteps
	if passed.filter.pattern != nil {
		cost += len(passed.filter.text) * step.failure.tests.size() / usualMatch
	}
	return cost
}

func (step *requiredStep) pass(number int) {
	if step.passed {
		return
	}
	step.passed = true
	*step.left--
	if *step.left == 0 {
		step.failure.fix(number)
	}
}

func (f *Tracked) fix(number int) {
	if !f.Fixed {
		f.Fixed, f.FixedBy = true, number
	}
}

// OverLimit names the limit that may have kept a failure from being seen as fixed, or returns nil.
func (f *Tracked) OverLimit() error {
	for _, step := range f.steps {
		switch {
		case f.Fixed || step.passed || step.check.program == "":
		case step.list == nil:
			return errSize
		case step.number <= step.list.skipped:
			return errMisses
		}
	}
	return nil
}

// key is the same for equal invocations.
func (i Invocation) key() string { return i.Folder + "\x00" + strings.Join(i.Words, "\x00") }
