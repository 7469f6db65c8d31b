package failure

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/internal/text"
)

// check is a step that tests, builds or lints, taken apart. Its program is empty for any other step.
type check struct {
	// program has its verb or task, as in "go test" and "npm lint".
	program   string
	runsTests bool
	// isTask says that the project defines what it runs, as for `make test`.
	isTask bool
	// isScript says the same of a file, such as `./ci.sh`.
	isScript bool
	// targets are paths or packages, and filter picks tests by name.
	targets []string
	filter  testFilter
	// options are the flags and variables that may change the result.
	options []string
}

const (
	filterFlags = " -run -k -t --testNamePattern --test-name-pattern --grep -g --tests -Dtest --example "
	// valueFlags take the next word.
	valueFlags = " -tags -timeout --timeout -count -o -p -j --tb --reporter -coverprofile -parallel -m -c --config --project --filter " +
		"--bin --features -pl --deselect --ignore -skip --skip --test-threads -n --maxWorkers "
	// cosmeticFlags change how a run is shown or scheduled, and not what it checks.
	cosmeticFlags = " -v -vv -vvv --verbose -q --quiet -s --silent -x -xvs -xv --bail -failfast -count -timeout --timeout -o -j -parallel " +
		"--tb --reporter --no-color --color --pretty -json -cover -coverprofile --coverage --nocapture --no-header --run --runInBand -- " +
		"--no-fail-fast --test-threads --maxWorkers --offline --locked -B --batch-mode --no-daemon --console --no-restore --nologo "
	// narrowerFlags make a run check less.
	narrowerFlags = " --filter --lib --bin --bins --test --exact -short --lf --last-failed -pl --deselect --ignore -skip --skip "
	// testNames are the words by which a verb or a task says that it tests.
	testNames = " test tests spec specs e2e nextest unittest pytest jest vitest rspec "
	// widerFlags make a run check no less.
	widerFlags = " -race -tags --all --workspace --all-features --all-targets --fix --write --no-cache "
)

func checkOf(words []string) (c check) {
	kind, program := programOf(words)
	if kind != Check {
		return c
	}
	for _, word := range words[:len(words)-len(program)] {
		if variable, _, isSet := strings.Cut(word, "="); isSet && !strings.HasPrefix(word, "-") && !isCosmeticVariable(variable) {
			c.options = append(c.options, word)
		}
	}
	name := programName(program[0])
	c.program = name
	c.isTask = among(taskRunners, name) || among(scriptRunners, name) || name == "node" && program[1] == "--run"
	c.isScript = isCheckScript(program[0]) && !c.isTask
	c.addArguments(withoutToolchain(program[1:]))
	// verbs counts the first targets, which are really part of the program.
	verbs := 0
	switch {
	case among(taskRunners, name):
		verbs = len(c.targets)
	case name == "bun" && program[1] == "test":
		c.program, c.isTask = "bun-test", false
		c.targets = c.targets[1:]
	case c.isTask:
		c.targets = slices.DeleteFunc(c.targets, func(word string) bool { return among(" run run-script node ", word) })
		if among(" pnpm yarn bun node ", name) {
			// They all run the scripts of package.json.
			c.program = "npm"
		}
		verbs = slices.IndexFunc(c.targets, namesCheck) + 1
	case len(c.targets) > 0 && (among(checkVerbs, c.targets[0]) || among(" run format ", c.targets[0])):
		verbs = 1
	}
	c.program = strings.Join(append([]string{c.program}, c.targets[:verbs]...), " ")
	c.targets = c.targets[verbs:]
	c.runsTests = among(testRunners, name) || c.program == "node" || isAnyAmong(testNames, partsOf(c.program))
	if name == "go" && len(c.targets) == 0 {
		c.targets = []string{"."}
	}
	return c
}

// isCosmeticVariable reports whether a variable says only where a run keeps its files, or how it is shown.
func isCosmeticVariable(name string) bool {
	return text.HasAny(name, []string{"CACHE", "COLOR", "TMPDIR"}) || among(" RUST_BACKTRACE RUST_LOG CARGO_TARGET_DIR ", name)
}

// isOpaque reports whether the project decides what the check runs.
func (c *check) isOpaque() bool { return c.isTask || c.isScript }

// lastWord is the task, the verb, or else the program.
func (c *check) lastWord() string { return c.program[strings.LastIndexByte(c.program, ' ')+1:] }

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
			c.filter = newTestFilter(value)
		} else if !among(cosmeticFlags, flag) {
			c.options = append(c.options, flag+"="+value)
		}
	}
}

// coveredPrograms lists the programs whose work this check does too.
func (c *check) coveredPrograms() []string {
	switch c.program {
	case "":
		return nil
	case "go test", "go vet":
		// Go compiles what it tests or vets.
		return []string{c.program, "go build"}
	}
	return []string{c.program}
}

// hasOptionsOf reports whether c runs under the same conditions as other, or under wider ones.
func (c *check) hasOptionsOf(other *check) bool {
	lacks := slices.ContainsFunc(other.options, func(option string) bool {
		flag := flagOf(option)
		isNarrower := among(narrowerFlags, flag) || flag == "-p" && slices.Contains(c.options, "--workspace=")
		return !isNarrower && !slices.Contains(c.options, option)
	})
	narrows := slices.ContainsFunc(c.options, func(option string) bool {
		flag := flagOf(option)
		return strings.HasPrefix(flag, "-") && !among(widerFlags, flag) && !slices.Contains(other.options, option)
	})
	return !lacks && !narrows
}

func flagOf(option string) string {
	flag, _, _ := strings.Cut(option, "=")
	return flag
}

// includes reports whether c's targets take in a path, a package or a test's id.
func (c *check) includes(target string) bool {
	return len(c.targets) == 0 || slices.ContainsFunc(c.targets, func(own string) bool {
		folder, recursive := strings.CutSuffix(own, "...")
		if strings.HasPrefix(c.program, "go ") || recursive {
			return own == target || recursive && strings.HasPrefix(target+"/", folder)
		}
		if ending, isAnywhere := strings.CutPrefix(own, "**/*."); isAnywhere && !strings.HasPrefix(target, "..") && !path.IsAbs(target) {
			return strings.HasSuffix(target, "."+ending)
		}
		rest, isInside := strings.CutPrefix(target, own)
		return own == "." || isInside && (rest == "" || strings.ContainsAny(rest[:1], "/:.["))
	})
}

func (c *check) includesAll(other *check) bool {
	if len(other.targets) == 0 {
		return c.includes(".")
	}
	return all(other.targets, c.includes)
}

// covers reports whether a check that passed has run what failed in another, which is of one of its coveredPrograms.
func (c *check) covers(failed *check, tests failedTests) bool {
	return c.hasOptionsOf(failed) && c.selectsTestsOf(failed, tests) && c.includesTargetsOf(failed, tests)
}

func (c *check) selectsTestsOf(failed *check, tests failedTests) bool {
	if c.filter.text == "" || failed.program == "go build" {
		return true
	}
	return c.filter.hasAlternativesOf(&failed.filter) || len(tests.names) > 0 && all(tests.names, c.filter.selects)
}

func (c *check) includesTargetsOf(failed *check, tests failedTests) bool {
	includesByID := func(test string) bool { return strings.Contains(test, "::") && c.includes(test) }
	return c.includesAll(failed) ||
		len(tests.places) > 0 && all(tests.places, c.includesPlace) ||
		len(tests.names) > 0 && all(tests.names, includesByID)
}

// includesPlace is includes for a package that a tool names in full, where a target starts at the module.
func (c *check) includesPlace(place string) bool {
	return c.includes(place) || slices.ContainsFunc(c.targets, func(own string) bool {
		folder, recursive := strings.CutSuffix(own, "/...")
		return strings.HasSuffix(place, "/"+folder) || recursive && strings.Contains(place, "/"+folder+"/")
	})
}

// failedTests are the tests that an excerpt names, and their files or packages. They are empty if it may not name them all.
type failedTests struct{ names, places []string }

func failedTestsIn(excerpt string) (tests failedTests) {
	var names []string
	for _, l := range linesOf(excerpt) {
		if isCutNotice(l) {
			return failedTests{}
		}
		if fields := strings.Fields(l.text); len(fields) > 1 && fields[0] == "FAIL" {
			tests.places = append(tests.places, fields[1])
		}
		if l.class == failedTest {
			names = append(names, nameOfTest(l.text))
		}
	}
	// A test fails with its subtest, so the subtest is the one to run.
	tests.names = where(names, func(parent string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, parent+"/") })
	})
	return tests
}

func (t failedTests) size() (bytes int) {
	for _, name := range t.names {
		bytes += len(name)
	}
	for _, place := range t.places {
		bytes += len(place)
	}
	return bytes
}

func nameOfTest(text string) string {
	pattern := testName().find(text)
	if pattern == nil {
		return ""
	}
	return strings.Join(pattern.FindStringSubmatch(text)[1:], "")
}
