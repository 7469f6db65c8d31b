package failure

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"egg-checkpoint/internal/text"
)

// class is what a line of output says.
type class int

const (
	plain class = iota
	// nextTest starts or ends a test that is not known to fail.
	nextTest
	// passSummary and failSummary are a tool's verdict on a whole run.
	passSummary
	failSummary
	// failedTest names a test, and assertion says what was wrong in one.
	failedTest
	assertion
	// diagnostic is a compiler's or a linter's finding.
	diagnostic
	// errorLine calls itself an error, and likelyError only reads like one. A test that passes may log either.
	errorLine
	likelyError
)

type line struct {
	class class
	text  string
}

type rule struct {
	class   class
	pattern *linePatterns
}

// testName finds the name in a line that reports a failed test.
var testName = sync.OnceValue(func() *linePatterns {
	return startsWith(
		`--- FAIL: (\S+)`,                                // Go
		`\(fail\) (.+?)(?: \[[\d.]+m?s\])?$`,             // Bun
		`(?:FAILED|ERROR) (\S+\.py(?:::\S+)?)`,           // pytest
		`(\S+\.py::\S+) FAILED`,                          // pytest -v
		`(?:FAIL|ERROR): (\w+) \(`,                       // unittest
		`test (\S+) \.\.\. FAILED`,                       // Rust
		`FAIL +\[ *[\d.]+s\] .*?(\S+)$`,                  // nextest
		`● (.+ › .+)`,                                    // Jest
		`[✕✖✗✘×] (.+?) (?:\([\d.]+ ?m?s\)|[\d.]+ ?m?s)$`, // Jest, Vitest, Node
		`FAIL +\S+ > (.+)`,                               // Vitest
		`not ok \d+ (?:- )?([^#]+)$`,                     // TAP
		`rspec (\S+) # `,                                 // RSpec
		`(\S+ > .+) FAILED$`,                             // Gradle
		`\[ERROR\] (\S+) (?:-- | )?Time elapsed.* <<< (?:FAILURE|ERROR)!`, // Maven
		`(\S+#test_.*?) \[\S+:\d+\]:$`,                                    // Minitest
		`Failed (\S+) \[[<\d]`,                                            // .NET
		`\[  FAILED  \] (\w+[./]\S+)`,                                     // GoogleTest
		`\d+ - (\S+) \(Failed\)`,                                          // CTest
		`\d+\) (\S+::test\w+|test .+ \(\S+\)$)`,                           // PHPUnit, ExUnit
		`Test Case '(.+)' failed`,                                         // XCTest
		`([^\t]+)\tfail\t`,                                                // gh pr checks
	)
})

// rules are tried in order. They are compiled on first use, so that no command starts slower for them.
var rules = sync.OnceValue(func() []rule {
	return []rule{
		{failedTest, testName()},
		{failSummary, startsWith(
			ofAllRunners(failedPattern), `FAIL(?:$|\s)`, `FAILED$`, `FAILURES!`, `(?:\[\w+\] |\*\* )?(?:BUILD|TEST) FAIL`,
			`Build FAILED`, `Failed to compile`, `ERROR task failed`, `error: script ".*" exited`, `error: could not compile`,
			`error Command failed`, `\[ERROR\] Command failed with exit code`,
			`npm (?:ERR!|error) (?:Lifecycle|Test failed|code ELIFECYCLE)`, `ELIFECYCLE`,
			`g?make(?:\[\d+\])?: \*\*\* `, `error: Recipe .* failed`, `ninja: build stopped`, `ERROR: failed to (?:solve|build)`,
			`(?:=+ |Tests?:? +|Test (?:Suites:|Files) +)?(?:\d+ \w+, )*[1-9]\d* (?:fail|failed|failing)\b(?:$|[,| ]+(?:\d|in |\(|\|))`,
			`Found [1-9]\d* errors?\b(?:[^(]*$| in )`, `✖ \d+ problems? \([1-9]`, `[1-9]\d* issues:$`, `[1-9]\d* errors? generated`,
			`× Some (?:errors|warnings) were emitted`, `husky - .* (?:failed|exited)`,
			`(?:\w+: )?(?:\d+ \w+, )*[1-9]\d* errors?(?:, \d+ \w+)*\.?$`,
		)},
		{passSummary, startsWith(
			ofAllRunners(passedPattern), allWell, `ok\s+\S+\s+(?:\(cached\)|[\d.]+s)`, `test result: ok`, `[1-9]\d* passed\b`, `[#ℹ] fail 0$`,
			`Build succeeded`, `0 issues\.`, `Summary: 0 (?:error|issue)`, `All checks passed`, `Success: no issues`,
			`Finished .*target\(s\)`, `Checked \d+ files? in `, `✓ (?:built in|Compiled)`,
		)},
		{assertion, startsWith(
			`\S+_test\.go:\d+: \S`, `E {2,}\S`, `(?:Expected|Received|expected|actual|got|left|right) ?\w*: `, `Error: {2,}\S`,
			`(?:[\w.]+\.)?Assertion\w*Error\b`, `error: expect\(`, `Failure/Error: `, `assertion .*failed`, `Failed asserting`,
			`Assert\.\w+\(\) Fail`,
		)},
		{diagnostic, startsWith(
			`(?:vet(?:\.exe)?: |e: |\[ERROR\] )?\S+\.\w+:\d+:\d+(?::| -) \S`, `\S+\.\w+:\d+(?::|:\d+)? (?:fatal )?error\b`,
			`\S+\.\w+:\d+: .* \([a-z]+\)$`,
			`\S+\.\w+\(\d+,\d+\): error`, `\[ERROR\] \S+:\[\d+,\d+\] `, `error\[\w+\]: `, `error TS\d+`, `\d+:\d+ +error +\S`,
			`(?:at )?\S+\.\w+(?::\d+:\d+)? (?:lint/|assist/|format\b|parse\b)`, `× \S`, `panic: `, `fatal error: `, `thread '.*panicked at`,
			`WARNING: DATA RACE`, `.*: undefined reference to `, `.*import cycle not allowed`, `Diff in \S+(?::| at line )\d+:`,
			`[Ww]ould reformat:? \S`,
		)},
		{errorLine, startsWith(
			`(?:fatal|Fatal|FATAL|error|Error|ERROR)(?: \w+)?: \S`, `[\w.:]*(?:Error|Exception)(?: \[\w+\])?: \S`,
			`Exception in thread`, `CONFLICT \(`,
			`Unknown (?:\w+ ){0,2}\w+: \S`, `\S+(?: line \d+:)? (?:\S+: )?command not found`, `sh: \d+: \S+: not found`,
			`\[?ERR_[A-Z_]+\b`, `ssh: \S`, `\S+: Permission denied`, `! \[(?:remote )?rejected\]`, `\S+:(?: line \d+: )?cd:`,
		)},
	}
})

// errorWords are the words of an error that no rule knows.
var errorWords = []string{
	"error", "err!", "exception", "failed", "cannot ", "could not ", "not found", "no such ", "denied", "timed out",
	"refused", "rejected", "unknown flag", "unknown option", "unknown command",
}

// isListing reports whether a line is source code that a tool quotes, as in "12 | return err" or "12: return err".
func isListing(text string) bool {
	rest := strings.TrimLeft(text, "0123456789> ")
	isMatch := len(rest) < len(text) && (strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, ":\t"))
	return isMatch || strings.HasPrefix(rest, "|") || strings.HasPrefix(rest, "│")
}

// isCount reports whether a line is only a name and a number, as in "MD013  82", "cart: 2" or "7 cart".
func isCount(text string) bool {
	first, rest, _ := strings.Cut(text, " ")
	rest = strings.TrimSpace(rest)
	return rest != "" && !strings.Contains(rest, " ") && (strings.Trim(rest, "0123456789") == "" || strings.Trim(first, "0123456789") == "")
}

// isTableRow reports whether a line is a count that is set in columns. Its name may be "error".
func isTableRow(text string) bool { return strings.Contains(text, "  ") && isCount(text) }

var progressStarts = []string{"Compiling ", "Checking ", "Downloaded ", "Downloading ", "Auto-merging ", "PASS ", "? "}

// isProgress reports whether a line names what went well or is under way, though the name may be "error".
func isProgress(text string) bool {
	return slices.ContainsFunc(progressStarts, func(start string) bool { return strings.HasPrefix(text, start) }) ||
		strings.HasSuffix(text, " ... ok") || isPassingRow(text)
}

// isPassingRow knows the table of `gh pr checks`.
func isPassingRow(text string) bool {
	_, rest, _ := strings.Cut(text, "\t")
	state, _, _ := strings.Cut(rest, "\t")
	return among(" pass pending skipping ", state)
}

var (
	colours = text.LazyRegexp(`\x1b\[[0-9;?]*[A-Za-z]`)
	// taskLabel is what a runner of several tasks puts before each line.
	taskLabel = sync.OnceValue(func() *linePatterns {
		return startsWith(`\[[a-z][\w:./-]*\] `, `#\d+ [\d.]+ `, `[\w@/-]+:[a-z][a-z:-]*: `, `[\w@.-]+/[\w/.-]+ test: `, `[\w-]+-\d +\| `)
	})
)

// maxLineBytes is how many bytes of a line are read.
const maxLineBytes = 240

// visibleText returns a line as a person would see it, without its indent, its colours and any rule at its end.
func visibleText(text string) string {
	text = strings.TrimRight(text, "\r\n")
	text = text[strings.LastIndexByte(text, '\r')+1:]
	if strings.Contains(text, "\x1b") {
		text = colours().ReplaceAllString(text, "")
	}
	if strings.Contains(text, "\b") {
		text = withoutErased(text)
	}
	text = strings.TrimSpace(strings.TrimRight(text, "━─ "))
	if len(text) <= maxLineBytes {
		return text
	}
	end := maxLineBytes
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}

// withoutErased applies the backspaces with which a spinner turns.
func withoutErased(text string) string {
	var shown []rune
	for _, r := range text {
		if r == '\b' {
			shown = shown[:max(len(shown)-1, 0)]
		} else {
			shown = append(shown, r)
		}
	}
	return string(shown)
}

func withoutLabel(text string) string {
	first, rest, _ := strings.Cut(text, " ")
	if !strings.ContainsAny(first, "[#:") && !strings.HasPrefix(rest, "test: ") && !strings.Contains(rest, "| ") {
		return strings.TrimSpace(text)
	}
	if label := taskLabel().find(text); label != nil {
		text = text[len(label.FindString(text)):]
	}
	return strings.TrimSpace(text)
}

var testBoundaries = []string{"=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "--- PASS", "--- SKIP", "(pass)", "✓ ", "✔ "}

func isTestBoundary(text string) bool {
	return slices.ContainsFunc(testBoundaries, func(start string) bool { return strings.HasPrefix(text, start) })
}

func classify(content string) line {
	if isTestBoundary(content) && !strings.HasPrefix(content, "✓ built") && !strings.HasPrefix(content, "✓ Compiled") {
		return line{nextTest, content}
	}
	if isListing(content) || isProgress(content) {
		return line{plain, content}
	}
	bare := withoutLabel(content)
	switch found := classByRules(bare); {
	case found == failSummary:
		return line{found, content}
	case found == diagnostic && isAdvice(bare):
		return line{plain, content}
	case found != plain:
		return line{found, bare}
	}
	if lower := strings.ToLower(content); text.HasAny(lower, errorWords) && !strings.HasPrefix(lower, "warn") && !isTableRow(content) {
		return line{likelyError, content}
	}
	return line{plain, content}
}

func classByRules(text string) class {
	for _, r := range rules() {
		if r.pattern.matches(text) {
			return r.class
		}
	}
	return plain
}

func isAdvice(text string) bool {
	return strings.Contains(text, ": warning") || strings.Contains(text, " - warning") || strings.Contains(text, ": note:")
}

// linesOf classifies the lines of an output that are not blank.
func linesOf(output string) (lines []line) {
	for text := range strings.Lines(output) {
		text = visibleText(text)
		if text != "" && !isExitNotice(text) {
			lines = append(lines, classify(text))
		}
	}
	return lines
}

func isExitNotice(text string) bool {
	code, isNotice := strings.CutPrefix(text, "Exit code ")
	return isNotice && len(code) <= len("255")
}

func hasLine(lines []line, classes ...class) bool { return lastOf(lines, classes...) >= 0 }

// lastOf returns the index of the last line of some classes, or -1.
func lastOf(lines []line, classes ...class) int {
	for i, l := range slices.Backward(lines) {
		if slices.Contains(classes, l.class) {
			return i
		}
	}
	return -1
}
