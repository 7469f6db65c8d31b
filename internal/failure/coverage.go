package failure

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
)

// Covers reports whether a run passed, and ran all that failed in an earlier one, or all that it ran if it did not fail.
func (run TestRun) Covers(earlier TestRun) bool {
	earlier.Outcome = checkpoint.Failed
	return run.Outcome == checkpoint.Passed && len(StillFailing([]TestRun{earlier, run})) == 0
}

// StillFailing returns the indexes of the runs that failed, and that no later ones cover. It takes them in the order of their times.
func StillFailing(runs []TestRun) (indexes []int) {
	byCommand, byPackage := NewTracker(), packageTracker{}
	tracked := make([]*Tracked, len(runs))
	for i, run := range runs {
		switch run.Outcome {
		case checkpoint.Failed:
			tracked[i] = byCommand.Fail("", run.Ran, run.Excerpt)
			byPackage.fail(tracked[i], run.Packages)
		case checkpoint.Passed:
			byCommand.Pass(i, "", slices.Concat(run.Ran.Steps, run.Ran.Echoed))
			byPackage.pass(i, run.Packages)
		}
	}
	for i, failure := range tracked {
		if failure != nil && !failure.Fixed {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// SurelyFailing is StillFailing without the runs that a later one may have covered:
// one whose result was not seen, a task or a script of which it is not known what it ran,
// or a run of the same packages under other conditions.
func SurelyFailing(runs []TestRun) []int {
	hoped, lastOpaque := slices.Clone(runs), -1
	for i, run := range runs {
		if len(run.Packages.Names) > 0 {
			hoped[i].Ran.Echoed = []Invocation{run.withoutConditions()}
		}
		if run.Outcome == checkpoint.Failed {
			continue
		}
		hoped[i].Outcome = checkpoint.Passed
		hoped[i].Ran.Steps = slices.Concat(run.Ran.Steps, run.Ran.Echoed)
		if run.IsOpaque {
			lastOpaque = i
		}
	}
	failing := StillFailing(runs)
	return where(StillFailing(hoped), func(i int) bool {
		_, isFailing := slices.BinarySearch(failing, i)
		return isFailing && i > lastOpaque
	})
}

// withoutConditions returns a run of Go's tests as only its packages and its filter.
func (run TestRun) withoutConditions() Invocation {
	words := append([]string{"go", "test"}, run.Packages.Names...)
	for _, step := range run.Ran.Steps {
		if filter := checkOf(step.Words).filter.text; filter != "" {
			words = append(words, "-run", filter)
		}
	}
	return Invocation{Words: words}
}

// Packages are those for which `go test` printed the result that its run has. They compare runs whatever their folder or task.
type Packages struct {
	Names []string `json:"names,omitzero"`
	// Conditions are the build tags, variables and words of a task, such as "integration", that may choose other tests.
	Conditions []string `json:"conditions,omitzero"`
	// OnlyBuilt says of a failure that the packages did not build, and of a pass that it may have run only some of their tests.
	OnlyBuilt bool `json:"only_built,omitzero"`
}

// packagesOf takes a run that has its steps.
func packagesOf(run TestRun, output string) (p Packages) {
	verdict := "ok"
	if run.Outcome == checkpoint.Failed {
		verdict = "FAIL"
		p.OnlyBuilt = true
	}
	for text := range strings.Lines(output + "\n" + run.Excerpt) {
		fields := strings.Fields(withoutLabel(text))
		if len(fields) > 2 && fields[0] == verdict && strings.Contains(text, "\t") {
			p.Names = append(p.Names, fields[1])
			p.OnlyBuilt = p.OnlyBuilt && fields[2] == "[build"
		}
	}
	if len(p.Names) == 0 {
		return Packages{}
	}
	for _, step := range slices.Concat(run.Ran.Steps, run.Ran.Echoed) {
		c := checkOf(step.Words)
		p.Conditions = append(p.Conditions, c.conditions(strings.Contains(run.Excerpt, "DATA RACE"))...)
		p.OnlyBuilt = p.OnlyBuilt || verdict == "ok" && c.selectsSome()
	}
	slices.Sort(p.Names)
	slices.Sort(p.Conditions)
	p.Names, p.Conditions = slices.Compact(p.Names), slices.Compact(p.Conditions)
	return p
}

// selectsSome reports whether a check may leave out tests of a package that it runs.
func (c *check) selectsSome() bool {
	narrows := func(option string) bool { return among(narrowerFlags, flagOf(option)) }
	return c.filter.text != "" || slices.ContainsFunc(c.options, narrows) ||
		c.isOpaque() && (len(c.targets) > 0 || isAnyAmong(" fast quick short smoke ", partsOf(c.lastWord())))
}

func (c *check) conditions(hasRace bool) (conditions []string) {
	if c.isOpaque() {
		conditions = where(partsOf(c.lastWord()), func(part string) bool { return !isWholeTask(part) })
	}
	for _, option := range c.options {
		switch flag, value, _ := strings.Cut(option, "="); {
		case flag == "-tags":
			conditions = append(conditions, value)
		case !strings.HasPrefix(flag, "-") || flag == "-race" && hasRace:
			conditions = append(conditions, option)
		}
	}
	return conditions
}

// packageTracker has, for each package, the failures that wait for it to pass.
type packageTracker map[packageKey][]*requiredStep

type packageKey struct {
	name, conditions string
	onlyBuilt        bool
}

func (t packageTracker) fail(failure *Tracked, p Packages) {
	left := len(p.Names)
	for _, name := range p.Names {
		// A package that is named after a condition has no tests without it.
		conditions := where(p.Conditions, func(condition string) bool { return !strings.Contains(path.Base(name), condition) })
		key := packageKey{name, strings.Join(conditions, " "), p.OnlyBuilt}
		t[key] = append(t[key], &requiredStep{failure: failure, left: &left})
	}
}

func (t packageTracker) pass(number int, p Packages) {
	for _, name := range p.Names {
		for _, conditions := range []string{"", strings.Join(p.Conditions, " ")} {
			t.settle(number, packageKey{name, conditions, true})
			t.settle(number, packageKey{name, conditions, p.OnlyBuilt})
		}
	}
}

func (t packageTracker) settle(number int, key packageKey) {
	for _, required := range t[key] {
		required.pass(number)
	}
	delete(t, key)
}
