package failures

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// check is a step that tests, builds or lints, taken apart. Its program is empty for any other step.
type check struct {
	// program has its verb or task, as in "go test" and "npm lint".
	program     string
	tests, task bool
	// targets are paths or packages, and filter picks tests by name.
	targets []string
	filter  string
	// options are the flags and variables that may change the result.
	options []string
}

const (
	filterFlags = " -run -k -t --testNamePattern --test-name-pattern --grep -g --tests -Dtest --example "
	// valueFlags take the next word.
	valueFlags = " -tags -timeout --timeout -count -o -p -j --tb --reporter -coverprofile -parallel -m -c --config --project --filter "
	// cosmeticFlags change how a run is shown or scheduled, and not what it checks.
	cosmeticFlags = " -v -vv -vvv --verbose -q --quiet -s --silent -x -xvs -xv --bail -failfast -count -timeout --timeout -o -j -parallel " +
		"--tb --reporter --no-color --color --pretty -json -cover -coverprofile --coverage --nocapture --no-header --run --runInBand -- "
	// widerFlags make a run check no less.
	widerFlags = " -race -tags --all --workspace --all-features --all-targets --fix --write --no-cache "
)

func checkOf(step Step) (c check) {
	found, words := programOf(step.Words)
	if found != checks {
		return c
	}
	for _, word := range step.Words[:len(step.Words)-len(words)] {
		if strings.Contains(word, "=") && !strings.HasPrefix(word, "-") {
			c.options = append(c.options, word)
		}
	}
	name := path.Base(words[0])
	c.program, c.task = name, among(taskRunners, name) || among(scriptRunners, name)
	c.addArguments(words[1:])
	named := 0
	switch {
	case among(taskRunners, name):
		named = len(c.targets)
	case name == "bun" && words[1] == "test":
		c.program, c.task = "bun-test", false
		c.targets = c.targets[1:]
	case c.task:
		c.targets = slices.DeleteFunc(c.targets, func(word string) bool { return word == "run" || word == "run-script" })
		named = slices.IndexFunc(c.targets, namesCheck) + 1
	case len(c.targets) > 0 && (among(checkVerbs, c.targets[0]) || among(" run format ", c.targets[0])):
		named = 1
	}
	c.program, c.targets = strings.Join(append([]string{c.program}, c.targets[:named]...), " "), c.targets[named:]
	c.tests = among(testRunners, name) || strings.Contains(c.program, "test") || strings.Contains(c.program, "spec")
	if name == "go" && len(c.targets) == 0 {
		c.targets = []string{"."}
	}
	return c
}

func (c *check) addArguments(words []string) {
	for i := 0; i < len(words); i++ {
		if !strings.HasPrefix(words[i], "-") {
			c.targets = append(c.targets, path.Clean(words[i]))
			continue
		}
		flag, value, hasValue := strings.Cut(words[i], "=")
		if !hasValue && i+1 < len(words) && (among(filterFlags, flag) || among(valueFlags, flag)) {
			i++
			value = words[i]
		}
		if among(filterFlags, flag) {
			c.filter = value
		} else if !among(cosmeticFlags, flag) {
			c.options = append(c.options, flag+"="+value)
		}
	}
}

// sameTool reports whether c does all that other's program does, under the same conditions.
func (c check) sameTool(other check) bool {
	// Go compiles what it tests or vets.
	compiles := other.program == "go build" && (c.program == "go test" || c.program == "go vet")
	if c.program == "" || c.program != other.program && !compiles {
		return false
	}
	lacks := slices.ContainsFunc(other.options, func(option string) bool { return !slices.Contains(c.options, option) })
	narrows := slices.ContainsFunc(c.options, func(option string) bool {
		flag, _, _ := strings.Cut(option, "=")
		return strings.HasPrefix(flag, "-") && !among(widerFlags, flag) && !slices.Contains(other.options, option)
	})
	return !lacks && !narrows
}

// includes reports whether c's targets take in a path, a package or a test's id.
func (c check) includes(target string) bool {
	return len(c.targets) == 0 || slices.ContainsFunc(c.targets, func(own string) bool {
		folder, recursive := strings.CutSuffix(own, "...")
		if strings.HasPrefix(c.program, "go ") || recursive {
			return own == target || recursive && strings.HasPrefix(target+"/", folder)
		}
		rest, isInside := strings.CutPrefix(target, own)
		return own == "." || isInside && (rest == "" || strings.ContainsAny(rest[:1], "/:.["))
	})
}

func (c check) includesAll(other check) bool {
	if len(other.targets) == 0 {
		return c.includes(".")
	}
	return all(other.targets, c.includes)
}

// selects reports whether c's filter lets a test run.
func (c check) selects(test string) bool {
	if strings.HasPrefix(c.filter, "not ") || strings.Contains(c.filter, "/") && !strings.Contains(test, "/") {
		return false
	}
	matches, _ := regexp.MatchString(c.filter, test)
	return matches
}

// covers reports whether a check that passed has run what failed in another.
func (c check) covers(failed check, named culprits) bool {
	if !c.sameTool(failed) {
		return false
	}
	sameTests := c.filter == "" || failed.program == "go build" ||
		failed.filter != "" && all(strings.Split(failed.filter, "|"), func(part string) bool {
			return slices.Contains(strings.Split(c.filter, "|"), part)
		})
	namedTests := len(named.tests) > 0 && all(named.tests, c.selects)
	if !sameTests && !namedTests {
		return false
	}
	return c.includesAll(failed) || len(named.places) > 0 && all(named.places, c.includesPlace) ||
		len(named.tests) > 0 && all(named.tests, func(test string) bool { return strings.Contains(test, "::") && c.includes(test) })
}

// includesPlace is includes for a package that a tool names in full, where a target starts at the module.
func (c check) includesPlace(place string) bool {
	return c.includes(place) || slices.ContainsFunc(c.targets, func(own string) bool {
		folder, recursive := strings.CutSuffix(own, "/...")
		return strings.HasSuffix(place, "/"+folder) || recursive && strings.Contains(place, "/"+folder+"/")
	})
}

// culprits are the tests that an excerpt names, and their files or packages. They are empty if it may not name them all.
type culprits struct{ tests, places []string }

func culpritsIn(excerpt string) (named culprits) {
	for _, l := range linesOf(excerpt) {
		fields := strings.Fields(l.text)
		if strings.HasPrefix(l.text, "… and ") {
			return culprits{}
		}
		if len(fields) > 1 && fields[0] == "FAIL" {
			named.places = append(named.places, fields[1])
		}
		if l.class == failedTest {
			named.tests = append(named.tests, nameOfTest(l.text))
		}
	}
	// A test fails with its subtest, so the subtest is the one to run.
	tests := slices.Clone(named.tests)
	named.tests = slices.DeleteFunc(named.tests, func(parent string) bool {
		return slices.ContainsFunc(tests, func(test string) bool { return strings.HasPrefix(test, parent+"/") })
	})
	return named
}

func nameOfTest(text string) string {
	groups := testName().FindStringSubmatch(text)
	return strings.Join(groups[min(1, len(groups)):], "")
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// Debt is what must be seen to pass before a failed command counts as fixed: all of Steps, or else all of Echoed.
type Debt struct {
	Steps []Step `json:"steps"`
	// Echoed are the steps behind those of Steps that a task runner ran.
	Echoed []Step `json:"echoed_steps,omitzero"`
}

// Ledger follows a Debt through the passes that come after it.
type Ledger struct {
	steps, echoed []owed
	named         culprits
}

type owed struct {
	Step
	check check
}

// Open starts to follow the debt of a failure that has this excerpt.
func (d Debt) Open(excerpt string) *Ledger {
	return &Ledger{owedOf(d.Steps), owedOf(d.Echoed), culpritsIn(excerpt)}
}

func owedOf(steps []Step) (list []owed) {
	for _, step := range steps {
		list = append(list, owed{step, checkOf(step)})
	}
	return list
}

// Pay takes steps that passed, and reports whether they settle the debt.
func (l *Ledger) Pay(passed []Step) bool { return l.pay(owedOf(passed)) }

func (l *Ledger) pay(passed []owed) (settled bool) {
	for _, list := range []*[]owed{&l.steps, &l.echoed} {
		before := len(*list)
		*list = slices.DeleteFunc(*list, func(failed owed) bool {
			return slices.ContainsFunc(passed, func(pass owed) bool {
				return pass.Folder == failed.Folder && (slices.Equal(pass.Words, failed.Words) || pass.check.covers(failed.check, l.named))
			})
		})
		settled = settled || before > 0 && len(*list) == 0
	}
	return settled
}
