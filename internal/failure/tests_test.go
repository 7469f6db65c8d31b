package failure

import (
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
)

// captured returns a call as capture stores it.
func captured(command, output string, success bool) checkpoint.ToolCall {
	return SetOutcome(checkpoint.ToolCall{Command: command, Success: &success}, output, strings.Clone)
}

func TestEachRunnerIsReadBehindAnyTaskAndPipe(t *testing.T) {
	for _, c := range []struct{ command, passed, failed, none string }{
		{"go test ./...", goPasses + "?   \tshop/cmd\t[no test files]", goFails, "ok  \tshop\t0.1s [no tests to run]"},
		{"gotestsum", "DONE 9 tests, 1 skipped in 1.2s", "DONE 9 tests, 1 failure in 1.2s", "DONE 0 tests in 0.2s"},
		{"uv run pytest", "=== 8 passed, 1 warning in 0.10s ===", "=== 1 failed, 8 passed in 0.10s ===", "=== 3 deselected in 0.02s ==="},
		{"pytest -q", "8 passed in 0.10s", "8 passed, 1 error in 0.10s", "no tests ran in 0.01s"},
		{"python -m unittest", "Ran 2 tests in 0.0s\n\nOK", "Ran 3 tests in 0.0s\n\nFAILED (failures=1)", "Ran 0 tests in 0.000s\n\nOK"},
		{"npx jest", "Tests:       1 skipped, 8 passed, 9 total", "Tests:       1 failed, 8 passed, 9 total", "Tests:       9 skipped, 9 total"},
		{"vitest run", " Tests  9 passed (9)", " Test Files  1 failed | 2 passed (3)\n Tests  9 passed (9)", "No test files found, exiting"},
		{"bun test", " 9 pass\n 0 fail", " 8 pass\n 1 fail", " 0 pass\n 0 fail\nRan 0 tests across 1 file."},
		{"node --import tsx --test", "ℹ pass 2\nℹ fail 0", "# pass 1\n# fail 1", "# pass 0\n# fail 0"},
		{"mocha", "  9 passing (4ms)", "  8 passing (4ms)\n  1 failing", "  0 passing (1ms)"},
		{"deno test", "ok | 2 passed | 0 failed (15ms)", "FAILED | 1 passed | 1 failed (9ms)", "ok | 0 passed | 0 failed (1ms)"},
		{
			"cargo +nightly test", "test result: ok. 1 passed; 0 failed\ntest result: ok. 0 passed; 0 failed",
			"test result: FAILED. 8 passed; 1 failed", "test result: ok. 0 passed; 0 failed; 1 filtered out",
		},
		{
			"cargo nextest run", "Summary [   0.002s] 1 test run: 1 passed, 0 skipped",
			"Summary [   0.130s] 2 tests run: 1 passed, 1 failed, 0 skipped", "Summary [   0.000s] 0 tests run: 0 passed, 2 skipped",
		},
		{
			"mvn verify", "[INFO] Tests run: 5, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS",
			"[ERROR] Tests run: 5, Failures: 0, Errors: 1, Skipped: 0", "[INFO] No tests to run.\n[INFO] BUILD SUCCESS",
		},
		{
			"./gradlew build", "> Task :app:test\nBUILD SUCCESSFUL in 3s",
			"4 tests completed, 1 failed\nBUILD FAILED in 3s", "> Task :test NO-SOURCE\nBUILD SUCCESSFUL in 3s",
		},
		{"bundle exec rspec", "9 examples, 0 failures", "0 examples, 0 failures, 1 error occurred outside of examples", "0 examples, 0 failures"},
		{
			"ruby -Itest test/cart_test.rb", "4 runs, 4 assertions, 0 failures, 0 errors, 0 skips",
			"4 runs, 4 assertions, 0 failures, 1 errors, 0 skips", "0 runs, 0 assertions, 0 failures, 0 errors, 0 skips",
		},
		{
			"dotnet test", "Passed!  - Failed:     0, Passed:     5, Skipped:     0, Total:     5",
			"Test summary: total: 5, failed: 1, succeeded: 4, skipped: 0", "No test matches the given testcase filter `Tax` in Shop.dll",
		},
	} {
		for _, command := range []string{c.command, "make test", "just check", "npm run ci", "./scripts/all.sh", "bash dev.sh"} {
			wanted := map[string]checkpoint.Outcome{c.passed: checkpoint.Passed, c.failed: checkpoint.Failed, c.none: checkpoint.NotRun}
			for output, want := range wanted {
				piped, bare := captured(command+" 2>&1 | tail -20", output, true), captured(command, output, want != checkpoint.Failed)
				if piped.Tests != want || bare.Tests != want {
					t.Errorf("%s with %q is %s, and %s behind a pipe, want %s", command, output, bare.Tests, piped.Tests, want)
				}
			}
		}
	}
}

func TestTestsAreJudgedApartFromTheirCommand(t *testing.T) {
	const passed, failed, unclear, none = checkpoint.Passed, checkpoint.Failed, checkpoint.Unclear, checkpoint.NotRun
	for _, c := range []struct {
		command, output string
		success         bool
		want            checkpoint.Outcome
	}{
		{"go build ./... && make lint", "0 issues.", true, none},
		{"cat ci.log", goFails, true, none},
		{"gh run view 7 --log-failed", goFails, true, none},
		{"docker compose logs test", goPasses, true, none},
		{"cargo test --no-run", "Finished `test` profile", true, none},
		{"npm run test:lint", "", true, none},
		{"make check", "0 issues.", true, none},
		{"pytest", "Exit code 127\nbash: pytest: command not found", false, none},
		{"git stash && go test ./...; git stash pop", goFails, true, none},
		{"git stash pop && go test ./...", goPasses, true, passed},
		{"go test ./... >/dev/null", "", true, passed},
		{`go test ./... >log 2>&1; echo "exit=$?"`, "exit=0\n", true, passed},
		{`go test ./... >log 2>&1; echo "exit=$?"`, "exit=1\n", true, failed},
		{`go test ./... | tail -0; echo "exit=$?"`, "exit=0\n", true, unclear},
		{"go test ./... >/dev/null && echo fine || echo broken", "fine\n", true, passed},
		{"go test ./... >/dev/null && echo fine || echo broken", "broken\n", true, unclear},
		{"grep -n rate tax.go; go test ./... | tail", goFails, true, failed},
		{"sed -i s/a/b/ tax.go; go test ./cart; git checkout tax.go; go test ./cart | tail", goFails + goPasses, true, unclear},
		{"go test ./cart; go test ./stock | tail", goFails + goPasses, true, failed},
		{"./test-harness.sh list", "[]", true, none},
		{"mise run test:e2e", "Exit code 1\n[test:e2e] ERROR task failed", false, failed},
		{"go test ./gone", "Exit code 1\nstat /src/gone: directory not found\nFAIL\t./gone [setup failed]\nFAIL", false, none},
		{"go test ./... && git push", "Exit code 1\n" + goPasses + "error: failed to push some refs", false, passed},
		{"go test ./... | tail; golangci-lint run", "Exit code 1\n" + goPasses + "cart.go:3:1: unused (unused)", false, passed},
		{"git commit -m tax", goPasses + "[main 1234567] tax", true, passed},
		{"go test ./... | grep -v 'no test files'", goPasses, true, passed},
		{"go test ./...", "Exit code 1", false, failed},
		{"cargo test 2>&1 | tail", "error[E0425]: cannot find value `rate`", true, failed},
		{"go test ./... >/dev/null 2>&1; echo done", "done", true, unclear},
		{"make ci | tail -1", "done", true, unclear},
		{"go test ./... | head -1", goPasses, true, unclear},
		{"go test ./... | grep -v FAIL", goPasses, true, unclear},
		{"go test ./...", "Exit code 143\nCommand timed out after 2m\n" + goPasses, false, unclear},
		{"make lint && go test ./...", "Exit code 2\ncart.go:3:1: unused (unused)", false, none},
		{"make ci", "Exit code 2\n" + goPasses + "make: *** [Makefile:2: ci] Error 1", false, unclear},
	} {
		call := captured(c.command, c.output, c.success)
		older := checkpoint.ToolCall{Command: c.command, Success: &c.success}
		if derived := DeriveTests(older, c.output); call.Tests != c.want || derived != c.want {
			t.Errorf("%s with %q is %s, and is derived as %s, want %s", c.command, c.output, call.Tests, derived, c.want)
		}
	}
}

func TestAMistypedTargetIsNoFailedTest(t *testing.T) {
	const failed, unclear, none = checkpoint.Failed, checkpoint.Unclear, checkpoint.NotRun
	const setupFailed, broken = "\nFAIL\tshop/cart [setup failed]\nFAIL", "cart/tax_test.go:2:8: package shop/gone is not in std (/go/src)"
	const unloaded, oneError = "ERROR: test_tax (unittest.loader._FailedTest.test_tax)\n", "\nRan 1 test in 0.000s\nFAILED (errors=1)"
	const noExamples = "\n0 examples, 0 failures, 1 error occurred outside of examples"
	for _, c := range []struct {
		command, output string
		want            checkpoint.Outcome
	}{
		{"go test shop/cart", "package shop/cart is not in std (/go/src/shop/cart)" + setupFailed, none},
		{"go test shop/cart", "no required module provides package shop/cart; to add it:" + setupFailed, none},
		{"go test ./gone", "FAIL\t./gone [setup failed]\nFAIL", none},
		{"go test shop/cart", setupFailed, unclear},
		{"go test ./cart", broken + setupFailed, failed},
		{"go test ./gone ./cart", "stat /src/gone: directory not found\nFAIL\t./gone [setup failed]\n" + broken + setupFailed, failed},
		{"gotestsum ./gone", "stat /src/gone: directory not found\nDONE 0 tests, 1 error in 0.1s", none},
		{"gotestsum ./cart", broken + "\nDONE 0 tests, 1 error in 0.1s", failed},
		{"pytest gone.py", "ERROR: file or directory not found: gone.py", none},
		{"python -m unittest test_tax", unloaded + "ModuleNotFoundError: No module named 'test_tax'" + oneError, none},
		{"python -m unittest a.B.test_tax", unloaded + "AttributeError: type object 'B' has no attribute 'test_tax'" + oneError, none},
		{"python -m unittest test_tax", unloaded + "ModuleNotFoundError: No module named 'rates'" + oneError, failed},
		{"rspec spec/gone_spec.rb", "LoadError:\n  cannot load such file -- /src/spec/gone_spec.rb" + noExamples, none},
		{"rspec", "LoadError:\n  cannot load such file -- rates" + noExamples, failed},
		{"gradle test --tests Gone", "> Task :test FAILED\n> No tests found for given includes: [Gone]\nBUILD FAILED in 1s", none},
		{"mvn test -Dtest=Gone", "[INFO] BUILD FAILURE\n[ERROR] Failed to execute goal a:test: No tests matching pattern \"Gone\"", none},
		{"dotnet test Gone.csproj", "MSBUILD : error MSB1009: Project file does not exist.", none},
		{"node --test gone.js", "Could not find 'gone.js'", none},
		{"mocha gone.js", "Error: No test files found: \"gone.js\"", none},
		{"cargo test -p gone", "error: package ID specification `gone` did not match any packages", none},
	} {
		bare, piped := captured(c.command, "Exit code 1\n"+c.output, false), captured(c.command+" 2>&1 | tail -20", c.output, true)
		if bare.Tests != c.want || piped.Tests != c.want {
			t.Errorf("%s with %q is %s, and %s behind a pipe, want %s", c.command, c.output, bare.Tests, piped.Tests, c.want)
		}
	}
}

func TestARunThatHasNotEndedHasNotPassed(t *testing.T) {
	unanswered := checkpoint.ToolCall{Command: "go test ./..."}
	running := SetOutcome(checkpoint.ToolCall{Command: "go test ./... | tee log", Outcome: checkpoint.Unclear}, goPasses, strings.Clone)
	if DeriveTests(unanswered, "") != checkpoint.Unclear || running.Tests != checkpoint.Unclear {
		t.Errorf("got %s and %s", DeriveTests(unanswered, ""), running.Tests)
	}
}

func TestALaterRunCoversWhatItRanAgain(t *testing.T) {
	const pyFails, pyPasses = "FAILED tests/test_cart.py::test_tax - assert 3 == 4\n1 failed in 0.1s", "9 passed in 0.1s"
	const inOwnPackage = "--- FAIL: TestOrder (0s)\nFAIL\tshop/integration\t0.1s"
	const rustFails, rustPasses = "test cart::tax ... FAILED", "test result: ok. 9 passed"
	for _, c := range []struct {
		failed, output, later, laterOutput string
		covers                             bool
	}{
		{"go test ./... | tail", goFails, "go test ./stock", "ok  \tshop/stock\t0.1s", false},
		{"go test ./... && git push", goFails, "GOCACHE=/tmp/c go test ./cart", goPasses, true},
		{"go test ./cart", goFails, "./scripts/ci.sh", goPasses, true},
		{"go test ./cart", goFails, "./scripts/ci.sh", "ok  \tshop/stock\t0.1s", false},
		{"make test", goFails, "go test ./...", goPasses, true},
		{"make test-integration", goFails, "make test", goPasses, false},
		{"make test-integration", inOwnPackage, "make ci | tail", "ok  \tshop/integration\t0.1s", true},
		{"go test -tags=db ./cart", goFails, "make test", goPasses, false},
		{"cd cart && go test -run Tax", goFails, "make test | tail", goPasses, true},
		{"go test ./cart", goFails, "make test -- -run Stock", goPasses, false},
		{"go test ./cart -run A", "FAIL\tshop/cart [build failed]", "go test ./cart -run B", goPasses, true},
		{"go test ./cart -run Tax", goFails, "go test ./cart -run Stock", goPasses, false},
		{"git commit -m one", goFails, "git commit -m two", goPasses, true},
		{"pytest tests/test_cart.py", pyFails, "make test", pyPasses, true},
		{"pytest tests/test_cart.py", pyFails, "make test", "pytest tests/unit\n" + pyPasses, false},
		{"pytest tests/test_cart.py", pyFails, "make test-fast", pyPasses, false},
		{"cargo test --lib tax", rustFails, "cargo test", rustPasses, true},
		{"cargo test", rustFails, "cargo test stock", rustPasses, false},
		{"dotnet test --filter Tax", "Failed!  - Failed: 1", "dotnet test", "Passed!  - Failed: 0, Passed: 9", true},
	} {
		calls := []checkpoint.ToolCall{captured(c.failed, c.output, false), captured(c.later, c.laterOutput, true)}
		runs := TestRuns(calls, []string{c.output, c.laterOutput}, strings.Clone)
		if len(runs) != 2 || runs[1].Covers(runs[0]) != c.covers || (len(StillFailing(runs)) == 0) != c.covers {
			t.Errorf("%q and then %q: %+v, want covered %t", c.failed, c.later, runs, c.covers)
		}
	}
}

func TestAFailureIsInDoubtAfterARunThatMayHaveCoveredIt(t *testing.T) {
	for _, c := range []struct {
		failed, later, laterOutput string
		isSure                     bool
	}{
		{"go test ./cart", "go test ./... >log; echo", "", false},
		{"go test ./cart", "make test-unit", "", false},
		{"go test ./cart", "go test ./stock", "", true},
		{"make test-db | grep FAIL", "go test -race -run Tax ./cart", goPasses, false},
		{"make test-db | grep FAIL", "go test -race -run Stock ./cart", goPasses, true},
		{"git commit -m one", "git commit -m two", "ok", false},
	} {
		calls := []checkpoint.ToolCall{captured(c.failed, goFails, false), captured(c.later, c.laterOutput, true)}
		runs := TestRuns(calls, []string{goFails, c.laterOutput}, strings.Clone)
		if len(StillFailing(runs)) != 1 || (len(SurelyFailing(runs)) == 1) != c.isSure {
			t.Errorf("%q and then %q: %+v", c.failed, c.later, runs)
		}
	}
}

func TestARunNamesOnlyItsTests(t *testing.T) {
	call := captured("cd cart && go test -run 'A|B' . 2>&1 | tail && git commit -m 'for a customer'", goFails, true)
	run := TestRuns([]checkpoint.ToolCall{call}, []string{""}, strings.Clone)[0]
	if run.Command != "(cd cart && go test -run 'A|B' .)" || !slices.Equal(run.FailedTests(), []string{"TestTax"}) {
		t.Errorf("got %+v", run)
	}
	call = captured("cd D:/src/shop && env PATH=/opt/go/bin go test", goPasses, true)
	if run := TestRuns([]checkpoint.ToolCall{call}, []string{""}, strings.Clone)[0]; run.Command != "go test" {
		t.Errorf("got %+v", run)
	}
}
