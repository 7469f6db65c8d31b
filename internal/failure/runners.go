package failure

import (
	"slices"
	"strings"
	"sync"

	"egg-checkpoint/internal/text"
)

// testRunner has the patterns of the lines in which a runner sums up a run, or a package of it.
type testRunner struct {
	// command runs all of a project's tests.
	command string
	// passed says that at least one test ran. It counts only where no line says failed.
	passed, failed string
	// none says that no test ran.
	none string
}

var knownRunners = []testRunner{
	{
		command: "go test ./...",
		passed:  `ok\s+\S+\s+(?:\(cached\)|[\d.]+s)(?:\s+coverage: [^\[]*)?$|DONE [1-9]\d* tests?(?:, \d+ skipped)? in `,
		failed:  `FAIL\t\S+\s+(?:[\d.]+s|\[build failed\])|DONE \d+ (?:runs, \d+ )?tests?,.* (?:failures?|errors?) in |\{.*"Action":"fail"`,
		none:    `.*\[no tests to run\]$|\?\s+\S+\s+\[no test files\]|DONE 0 tests|no packages to test`,
	},
	{
		command: "pytest",
		passed:  `(?:=+ )?[1-9]\d* passed(?:, \d+ \w+)* in [\d.]+ ?s`,
		failed:  `(?:=+ )?(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)(?:, \d+ \w+)* in [\d.]+ ?s`,
		none:    `(?:=+ )?(?:no tests ran|(?:\d+ (?:skipped|deselected|warnings?)(?:, )?)+) in [\d.]+ ?s`,
	},
	{command: "python -m unittest", failed: `FAILED \((?:failures|errors)=`, none: `Ran 0 tests `},
	{
		command: "jest",
		passed:  `Tests: +(?:\d+ (?:skipped|todo), )*[1-9]\d* passed`,
		failed:  `Test(?:s| Suites): +[1-9]\d* failed`,
		none:    `Tests: +(?:\d+ (?:skipped|todo), )*\d+ total|No tests found`,
	},
	{
		command: "vitest",
		passed:  `Tests +[1-9]\d* passed`,
		failed:  `Test(?:s| Files) +[1-9]\d* failed`,
		none:    `Tests +(?:no tests|\d+ skipped \()|No test files found`,
	},
	{
		command: "bun test",
		passed:  `[1-9]\d* pass$`,
		failed:  `[1-9]\d* fail$`,
		none:    `0 pass$|.*did not match any test files|.* matched 0 tests`,
	},
	{command: "node --test", passed: `[#ℹ] pass [1-9]`, failed: `[#ℹ] (?:fail|cancelled) [1-9]`, none: `[#ℹ] pass 0`},
	{command: "mocha", passed: `[1-9]\d* passing\b`, failed: `[1-9]\d* failing$`, none: `0 passing\b`},
	{command: "playwright test", passed: `[1-9]\d* passed \([\d.]+m?[sm]\)`, failed: `[1-9]\d* failed$`, none: `Error: No tests found`},
	{command: "deno test", passed: `ok \| [1-9]\d* passed`, failed: `FAILED \| \d+ passed`, none: `ok \| 0 passed`},
	{
		command: "cargo test",
		passed:  `test result: ok\. [1-9]`,
		failed:  `test result: FAILED|error: (?:doc)?test failed|error: could not compile .*\btest\b`,
		none:    `test result: ok\. 0 passed|error: no (?:test|library) targets? `,
	},
	{
		command: "cargo nextest run",
		passed:  `Summary \[.*\] [1-9]\d* tests? run: [1-9]`,
		failed:  `Summary \[.*\] \S+ tests? run: .*[1-9]\d* (?:failed|timed out)`,
		none:    `Summary \[.*\] 0 tests run`,
	},
	{
		command: "mvn test",
		passed:  `(?:\[\w+\] )?Tests run: [1-9]\d*, Failures: 0, Errors: 0, Skipped: \d+$|OK \([1-9]\d* tests?\b`,
		failed:  `(?:\[\w+\] )?Tests run: \d+, +Failures: (?:[1-9]|0, Errors: [1-9])`,
		none:    `(?:\[\w+\] )?(?:Tests run: 0,|No tests to run|Tests are skipped)`,
	},
	{
		command: "gradle test",
		failed:  `\d+ tests? completed, [1-9]\d* failed|> Task ` + gradleTestTask + ` FAILED`,
		none:    `> Task ` + gradleTestTask + ` (?:NO-SOURCE|SKIPPED)|(?:> )?No tests found for given includes`,
	},
	{
		command: "rspec",
		passed:  `[1-9]\d* examples?, 0 failures`,
		failed:  `\d+ examples?,.* [1-9]\d* (?:failures?|errors?)\b`,
		none:    `0 examples, 0 failures$`,
	},
	{
		command: "rails test",
		passed:  `[1-9]\d* (?:runs|tests?),(?: \d+ assertions,)? 0 failures`,
		failed:  `\d+ (?:runs|tests?),.* [1-9]\d* (?:failures?|errors?)\b`,
		none:    `0 (?:runs|tests), `,
	},
	{
		command: "dotnet test",
		passed: `Passed! +- Failed: +0, Passed: +[1-9]|Test summary: total: \d+, failed: 0, succeeded: [1-9]|` +
			`Test [Rr]un (?:Successful|summary: Passed)`,
		failed: `Failed! +- Failed: |Test summary: total: \d+, failed: [1-9]|Test [Rr]un (?:Failed|summary: Failed)`,
		none:   `No test (?:matches the given|is available in)|Test summary: total: 0,`,
	},
	{command: "ctest", passed: `100% tests passed`, failed: `\d+% tests passed, [1-9]`, none: `No tests were found`},
	{
		command: "Invoke-Pester",
		passed:  `Tests Passed: [1-9]\d*, Failed: 0`,
		failed:  `Tests Passed: \d+, Failed: [1-9]`,
		none:    `Tests Passed: 0, `,
	},
}

const (
	gradleTestTask = `(?::\S+)?:(?:test|test\w*UnitTest|(?:integration|functional|jvm)Test)`
	// testsRan says that tests ran, and allWell that nothing failed. Some runners have no line that says both.
	testsRan = `--- PASS: |Ran [1-9]\d* tests? |> Task ` + gradleTestTask + `(?: UP-TO-DATE| FROM-CACHE)?$|\{.*"Action":"pass".*"Test":|` +
		`test \S+ \.\.\. ok$|\S+\.py::\S+ PASSED|\(pass\) |(?:\[INFO\] )?Tests run: [1-9]`
	allWell = `PASS$|OK(?:$| \()|0 fail$|(?:\[INFO\] )?BUILD SUCCESS`
	// notStarted is what a shell, a task runner or Go says if there is nothing to run.
	notStarted = `.*(?:command not found|: not found$|No module named '?pytest|[Mm]issing script|No rule to make target|no task \S+ found)|` +
		`no Go files in |stat \S+: directory not found|go: (?:cannot find main module|go\.mod file not found)|pattern \S+: (?:directory|lstat) |` +
		noSuchTarget
	// noSuchTarget is what a runner says of a file, a package or a test that is not there. Go names a package that it found in full.
	noSuchTarget = `FAIL\t\.\S* \[setup failed\]|package \S+ is not in (?:std|GOROOT)|no required module provides package |` +
		`malformed import path |stat \S+\.go: no such file|ERROR: (?:file or directory )?not found: |` +
		`cannot load such file -- \S+_spec\.rb$|(?:> )?No tests found for given includes|MSBUILD : error MSB100[39]|` +
		`\[ERROR\] (?:Failed to execute goal .*No tests (?:matching|were executed)|Could not find the selected project)|` +
		`Could not find '[^']+'$|[Ee]rror: No test (?:files|modules) found|error: package ID specification `
)

// ofAllRunners returns one sort of pattern of every runner, as one pattern.
func ofAllRunners(sort func(testRunner) string) string {
	var patterns []string
	for _, runner := range knownRunners {
		if pattern := sort(runner); pattern != "" {
			patterns = append(patterns, pattern)
		}
	}
	return strings.Join(patterns, "|")
}

func passedPattern(runner testRunner) string { return runner.passed }
func failedPattern(runner testRunner) string { return runner.failed }
func nonePattern(runner testRunner) string   { return runner.none }

// testReport is what an output says about tests.
type testReport struct {
	failed, passed, ran, allWell, none, notStarted bool
	// gaveUp says that a runner failed without counting a test, as it does both for broken code and for a mistyped target.
	gaveUp bool
	// setupFailed says the same of a Go package.
	setupFailed bool
}

var reportPatterns = sync.OnceValue(func() (p struct{ failed, passed, ran, allWell, none, notStarted *linePatterns }) {
	p.failed = startsWith(ofAllRunners(failedPattern))
	p.passed = startsWith(ofAllRunners(passedPattern))
	p.ran, p.allWell = startsWith(testsRan), startsWith(allWell)
	p.none, p.notStarted = startsWith(ofAllRunners(nonePattern)), startsWith(notStarted)
	return p
})

func reportOf(output string) (r testReport) {
	for text := range strings.Lines(output) {
		if strings.HasPrefix(text, "=== ") && isTestBoundary(text) || r.ran && strings.HasPrefix(strings.TrimSpace(text), "--- PASS") {
			continue
		}
		r.add(withoutLabel(visibleText(text)))
		if r.failed {
			break
		}
	}
	if r.failed && lacksUnittestTarget(output) {
		return testReport{none: true}
	}
	r.failed = r.failed || r.gaveUp && !r.notStarted || r.setupFailed && hasLine(linesOf(output), diagnostic)
	r.passed = r.passed || r.ran && r.allWell
	r.ran = r.ran || r.passed || r.failed
	r.none = r.none || r.notStarted
	return r
}

var (
	countsNoTest = text.LazyRegexp(`^(?:DONE 0 tests|0 examples|> Task )`)
	// missingUnittest has the name that unittest could not load, and then the name that Python did not find.
	missingUnittest = text.LazyRegexp(`(?s)ERROR: (\w+) \(unittest\.loader\._FailedTest.*` +
		`(?:No module named|has no attribute) '(?:[\w.]+\.)?(\w+)'.*\nRan 1 test `)
)

// lacksUnittestTarget reports whether unittest's only test is the one that it makes up for a name that is not there.
func lacksUnittestTarget(output string) bool {
	if !strings.Contains(output, "loader._FailedTest") {
		return false
	}
	names := missingUnittest().FindStringSubmatch(output)
	return names != nil && names[1] == names[2]
}

func (r *testReport) add(text string) {
	patterns := reportPatterns()
	// A row of `gh pr checks` is a job, which may be a linter.
	r.failed = patterns.failed.matches(text) || testName().matches(text) && !strings.Contains(text, "\tfail\t")
	if r.failed && countsNoTest().MatchString(text) {
		r.failed, r.gaveUp = false, true
	}
	r.setupFailed = r.setupFailed || strings.HasSuffix(text, "[setup failed]") && !strings.HasPrefix(text, "FAIL\t.")
	// Go ends with this word, and the package that failed may have been cut off.
	r.failed = r.failed || text == "FAIL" && (r.passed || r.none) && !r.notStarted
	r.notStarted = r.notStarted || !r.ran && !r.passed && patterns.notStarted.matches(text)
	if r.passed {
		return
	}
	r.passed = patterns.passed.matches(text)
	r.ran = r.ran || patterns.ran.matches(text)
	r.allWell = r.allWell || patterns.allWell.matches(text)
	r.none = r.none || patterns.none.matches(text)
}

var patternOfEachRunner = sync.OnceValue(func() (patterns []*linePatterns) {
	for _, runner := range knownRunners {
		patterns = append(patterns, startsWith(where([]string{runner.passed, runner.failed}, func(p string) bool { return p != "" })...))
	}
	return patterns
})

// runnersOf returns the commands of the runners whose summaries are among the last lines of an output.
func runnersOf(output string) (commands []string) {
	const lastBytes = 2 << 10
	for text := range strings.Lines(output[max(len(output)-lastBytes, 0):]) {
		text = withoutLabel(visibleText(text))
		at := slices.IndexFunc(patternOfEachRunner(), func(pattern *linePatterns) bool { return pattern.matches(text) })
		if at >= 0 && !slices.Contains(commands, knownRunners[at].command) {
			commands = append(commands, knownRunners[at].command)
		}
	}
	return commands
}
