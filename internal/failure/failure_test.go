package failure

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit/property"

	"pgregory.net/rapid"

	"egg-checkpoint/checkpoint"
)

func TestMain(m *testing.M) { os.Exit(property.Run(m)) }

// All outputs here are made up, in the shape that each tool prints.
const (
	goFails  = "--- FAIL: TestTax (0.00s)\n    tax_test.go:9: got 3, want 4\nFAIL\nFAIL\tshop/cart\t0.1s\n"
	goPasses = "ok  \tshop/cart\t0.1s\n"
)

func TestAFailureBehindAPipeIsFoundWithItsTellingLine(t *testing.T) {
	for _, c := range []struct{ command, telling, rest string }{
		{"go test ./...", "--- FAIL: TestTax (0.00s)", "FAIL"},
		{"go vet ./...", "cart/tax.go:4:2: undefined: rate", ""},
		{"bun test", "(fail) cart > adds tax [0.2ms]", " 1 fail"},
		{"uv run python -m pytest", "FAILED tests/test_cart.py::test_tax - assert 3 == 4", "==== 1 failed, 8 passed in 0.1s ===="},
		{"python -m unittest", "FAIL: test_tax (tests.Cart.test_tax)", "FAILED (failures=1)"},
		{"mypy .", "cart.py:3: error: Name \"rate\" is not defined  [name-defined]", "Found 1 error in 1 file (checked 2 source files)"},
		{"npx jest", "● cart › adds tax", "Tests:       1 failed, 8 passed, 9 total"},
		{"pnpm vitest run", "FAIL  src/cart.test.ts > cart > adds tax", " Tests  1 failed | 8 passed (9)"},
		{"node --test", "not ok 2 - adds tax", "# fail 1"},
		{"npx tsc --noEmit", "src/cart.ts(3,9): error TS2304: Cannot find name 'rate'.", ""},
		{"npm run lint", "3:9  error  'rate' is not defined  no-undef", "✖ 1 problem (1 error, 0 warnings)"},
		{"cargo test", "test cart::adds_tax ... FAILED", "test result: FAILED. 8 passed; 1 failed"},
		{"cargo fmt --check; cargo test", "Diff in /shop/src/cart.rs:12:", "-    let error = 1;"},
		{"black --check .", "would reformat cart.py", ""},
		{"cargo build", "error[E0425]: cannot find value `rate` in this scope", "error: could not compile `shop`"},
		{"./gradlew test", "CartTest > addsTax() FAILED", "BUILD FAILED in 2s"},
		{"mvn -q verify", "[ERROR] /src/Cart.java:[3,9] cannot find symbol", "[INFO] BUILD FAILURE"},
		{"dotnet test", "Failed Shop.CartTests.AddsTax [4 ms]", "Failed!  - Failed: 1, Passed: 8"},
		{"bundle exec rspec", "rspec ./spec/cart_spec.rb:4 # Cart adds tax", "9 examples, 1 failure"},
		{"vendor/bin/phpunit", "1) CartTest::testAddsTax", "FAILURES!"},
		{"mix test", "1) test adds tax (CartTest)", "9 tests, 1 failure"},
		{"make -j4", "cart.c:3:9: error: 'rate' undeclared", "make: *** [Makefile:2: all] Error 1"},
		{"ctest", "[  FAILED  ] Cart.AddsTax", ""},
		{"swift test", "Test Case 'CartTests.testTax' failed (0.1 seconds)", ""},
	} {
		noise := strings.Repeat("a line of the log\n", 2000)
		output := noise + "  \x1b[31m" + c.telling + "\x1b[0m\r\n" + noise + c.rest
		if got := parse(c.command+" 2>&1 | tail -5000").judge(output, false); got != checkpoint.Failed {
			t.Errorf("%s is %s", c.command, got)
		}
		if got := Excerpt(output); !strings.HasPrefix(got, c.telling) || strings.Contains(got, "the log") {
			t.Errorf("the excerpt of %s is %q", c.command, got)
		}
	}
}

func TestOnlyWhatFailedIsAFailure(t *testing.T) {
	for _, c := range []struct {
		command, output string
		isError         bool
		want            checkpoint.Outcome
	}{
		{"cat ci.log", goFails, false, checkpoint.Passed},
		{"grep -rn 'go test' . | tail", goFails, false, checkpoint.Passed},
		{"gh run view 7 --log | grep FAIL", goFails, false, checkpoint.Passed},
		{"go build ./... && cat ci.log", goFails, false, checkpoint.Passed},
		{"go build ./...; cat ci.log", goFails, false, checkpoint.Unclear},
		{"go test ./... >out 2>&1; tail out", goFails, false, checkpoint.Failed},
		{"go test ./... || true", goFails, false, checkpoint.Failed},
		{`bash -lc "go test ./... | tail"`, goFails, false, checkpoint.Failed},
		{"./run-tests.sh", goFails, false, checkpoint.Failed},
		{"git commit -m tax", "husky - pre-commit script failed (code 1)", false, checkpoint.Failed},
		{"pytest | tail", "bash: pytest: command not found", false, checkpoint.Failed},
		{"grep rate cart.go", "Exit code 1", true, checkpoint.Unclear},
		{"git log | grep tax", "", true, checkpoint.Unclear},
		{"diff a b", "Exit code 1\n< return error", true, checkpoint.Unclear},
		{"grep rate gone.go", "grep: gone.go: No such file or directory", true, checkpoint.Failed},
		{"go vet && grep rate cart.go", "Exit code 1\ncart.go:4:2: undefined: rate", true, checkpoint.Failed},
		{"go test ./... | grep FAIL", "Exit code 1", true, checkpoint.Unclear},
		{"go test ./... | tail -1", goPasses, false, checkpoint.Passed},
		{"go test ./... 2>&1 | Select-Object -Last 20 | Out-String", goPasses, false, checkpoint.Passed},
		{`go test ./... | Select-String "ok|FAIL"`, goPasses, false, checkpoint.Passed},
		{"go test ./... | Select-Object -First 1", goPasses, false, checkpoint.Unclear},
		{"go test ./... | head -1", goPasses, false, checkpoint.Unclear},
		{"go test ./... | grep ok", goPasses, false, checkpoint.Unclear},
		{"go test -run Typo", "ok  \tshop\t0.1s [no tests to run]", false, checkpoint.Unclear},
		{"go test -v | tail", "error: the card was declined\n--- PASS: TestDecline\n" + goPasses, false, checkpoint.Passed},
		{"go build ./... | head", "", false, checkpoint.Passed},
		{"go build ./... >log 2>&1; echo", "", false, checkpoint.Unclear},
		{"git log --oneline -1; git diff --check; go test ./... | tail", goFails, false, checkpoint.Failed},
		{"git log --oneline -p; go test ./... | tail", goFails, false, checkpoint.Unclear},
		{`out=$(go test ./... 2>&1); echo "$out"`, goFails, false, checkpoint.Failed},
		{`out="$(cat ci.log)"; echo "$out"`, goFails, false, checkpoint.Passed},
		{"gh pr checks 12", "Exit code 8\nunit\tpending\t0", true, checkpoint.Unclear},
		{"bun test | grep fail", "error: Item 3 failed\n 0 fail", false, checkpoint.Passed},
		{"bun test | grep Item", "error: Item 3 failed", false, checkpoint.Unclear},
		{"markdownlint-cli2 a.md | tail", "Linting: 1 file(s)\nSummary: 0 error(s)", false, checkpoint.Passed},
		{"markdownlint-cli2 a.md | tail", "Linting: 0 file(s)\nSummary: 0 error(s)", false, checkpoint.Unclear},
		{"wget example.com", "Exit code 8", true, checkpoint.Failed},
		{"make | tail", "cart.c:3:9: warning: unused", false, checkpoint.Unclear},
		{"pytest | tail", "==== 9 passed, 1 xfailed in 0.1s ====", false, checkpoint.Passed},
	} {
		if got := parse(c.command).judge(c.output, c.isError); got != c.want {
			t.Errorf("%s with %q is %s, want %s", c.command, c.output, got, c.want)
		}
	}
}

func ran(command, output string, success bool) checkpoint.ToolCall {
	parameters, _ := json.Marshal(map[string]string{"command": command})
	return DeriveOutcome(checkpoint.ToolCall{Name: "Bash", Parameters: parameters, Success: &success}, output)
}

func TestOnlyARunThatCoversAFailureFixesIt(t *testing.T) {
	const pyFails = "FAILED tests/test_cart.py::test_tax - assert 3 == 4"
	const conflict = "CONFLICT (content): Merge conflict in total.go"
	for _, c := range []struct {
		failed, output, later, laterOutput string
		fixed                              bool
	}{
		{"go test ./cart -run TestTax -v", goFails, "go test -race ./... 2>&1 | tail", goPasses, true},
		{"go test ./...", goFails, "go test ./cart -run TestTax", goPasses, true},
		{"go test ./...", goFails, "go test ./cart -run TestRefund", goPasses, false},
		{"go test ./...", goFails, "go test ./stock", goPasses, false},
		{"go test ./...", goFails, "go test -short ./...", goPasses, false},
		{"go test ./...", goFails, "go build ./...", "", false},
		{"go test ./...", goFails, "git stash && go test ./...", goPasses, false},
		{"go test ./...", goFails, "go test ./... | head -1", goPasses, false},
		{"go test -tags e2e ./...", goFails, "go test ./...", goPasses, false},
		{"go build ./cart", "cart/tax.go:4:2: undefined: rate", "go test ./...", goPasses, true},
		{"go test ./cart", goFails, "mise run test", "[test] $ go test ./...\n" + goPasses, true},
		{"mise run test", "[test] $ go test ./...\n" + goFails, "go test ./...", goPasses, true},
		{"make lint && make test", goFails, "make test", goPasses, true},
		{"make lint && make test", goFails, "make lint", "", false},
		{"make build && ./deploy", "no such host", "make build", "", false},
		{"npm test", "1 failing", "npm run test", "", true},
		{"node --run test", "1 failing", "corepack pnpm run test", "", true},
		{"npm test", "1 failing", "npm test -- cart", "", false},
		{"cd web && npm test", "1 failing", "cd api && npm test", "", false},
		{"cd /src/shop && npm test", "1 failing", "npm test", "", true},
		{"pytest tests/test_cart.py::test_tax", pyFails, "python -m pytest -q tests", "", true},
		{"pytest", pyFails, "pytest tests/test_cart.py", "", true},
		{"pytest", pyFails, "pytest tests/test_cart_old.py", "", false},
		{"pytest", pyFails, "pytest -k 'not tax'", "", false},
		{"git add . && git push", "rejected", "git add .; git push", "", false},
		{"git push origin main", "rejected", "git pull && git push origin main", "", true},
		{"git fetch && git merge main", conflict, "git commit --no-edit", "", true},
		{"git merge main", conflict, "git merge --abort", "", false},
		{"git rebase main", conflict, "git commit -m tax", "", false},
		{"git rebase main", conflict, "GIT_EDITOR=true git rebase --continue", "", true},
		{"git add . && git commit -m one", goFails, "git commit -m two", "", true},
		{"git add . && git commit -m one", goFails, "git commit --no-verify -m one", "", false},
		{"python - <<E\nboom\nE", "NameError: boom", "python - <<E\npass\nE", "", false},
	} {
		calls := []checkpoint.ToolCall{ran(c.failed, c.output, false), ran(c.later, c.laterOutput, true)}
		attempts, _ := Trace(calls, func(file string) string { return strings.TrimPrefix(file, "/src/shop/") })
		if len(attempts) != 1 || (attempts[0].FixedBy == 1) != c.fixed {
			t.Errorf("%q and then %q: %+v, want fixed %t", c.failed, c.later, attempts, c.fixed)
		}
	}
}

func TestAPersonsDecisionIsNoFailure(t *testing.T) {
	declined := ran("git push", "The user doesn't want to proceed. So the user said:\nbranch first", false)
	if declined.Outcome != checkpoint.Declined || declined.Said != "branch first" {
		t.Errorf("got %+v", declined)
	}
	if got := ran("make", "Exit code 137\n[Request interrupted by user for tool use]\n", false); got.Outcome != checkpoint.Interrupted {
		t.Errorf("got %+v", got)
	}
	if got := ran("cat notes", "The user doesn't want to proceed", true); got.Outcome != checkpoint.Passed {
		t.Errorf("got %+v", got)
	}
}

func TestAnyCommandAndOutputGetABoundedVerdict(t *testing.T) {
	parts := strings.Split("go|test|bun|git|grep|cd|-run|-C|(|)|&&|;|'|\"|<<E|\n|>|$(|x=1| | | |FAIL|--- FAIL: a|é|\xff|bash -c|head", "|")
	text := rapid.Map(rapid.SliceOf(rapid.SampledFrom(append(parts, "|"))), func(words []string) string { return strings.Join(words, " ") })
	rapid.Check(t, func(t *rapid.T) {
		first := ran(text.Draw(t, "command"), text.Draw(t, "output"), rapid.Bool().Draw(t, "success"))
		Trace([]checkpoint.ToolCall{first, ran(text.Draw(t, "later"), "", true)}, func(file string) string { return file })
		if first.Outcome == "" || len(first.Excerpt) > causeBytes+(summaryLines+1)*maxLineBytes {
			t.Fatalf("got %+v", first)
		}
	})
}

func TestAFailedStepWithATimeIsNoTest(t *testing.T) {
	step, test := nameOfTest("✗ Lockfile failed the check (316 entries in 599ms)"), nameOfTest("✕ adds tax (3 ms)")
	if step != "" || test != "adds tax" {
		t.Errorf("got %q and %q", step, test)
	}
}

func TestAHeadlineIsACauseAndNoSummary(t *testing.T) {
	const cause = "cart/total.go:16:15: undefined: Coupon"
	for excerpt, want := range map[string]string{"[lint] ERROR task failed\n" + cause: cause, "odd\nwords": "odd", "": ""} {
		if got := Headline(excerpt); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzCommandAndOutput(f *testing.F) {
	f.Add("cd cart && go test -run 'Total' ./... 2>&1 | tail -5", "--- FAIL: TestTotal\ntotal_test.go:9: got 3", "go test ./...", true)
	f.Add("bash -c \"make lint\" <<E\n$(x)\nE", "\x1b[31merror\x1b[0m: \xff", "make lint", false)
	f.Fuzz(func(t *testing.T, command, output, later string, success bool) {
		first := ran(command, output, success)
		Trace([]checkpoint.ToolCall{first, ran(later, "", true)}, func(file string) string { return file })
		if first.Outcome == "" || len(first.Excerpt) > causeBytes+(summaryLines+1)*maxLineBytes {
			t.Fatalf("got %+v", first)
		}
	})
}
