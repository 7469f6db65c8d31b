package failure

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"egg-checkpoint/internal/text"
)

// Symptom is one thing that an output says went wrong.
type Symptom struct {
	// Key is the same wherever and whenever it went wrong in this way. Text is what was printed.
	Key, Text string
	Sort      SymptomSort
	// Test is the line that names the test, for a TestDetail.
	Test string
}

// SymptomSort says how well a symptom identifies its error.
type SymptomSort int

// The sorts of symptom.
const (
	// Message is an error in a program's own words.
	Message SymptomSort = iota
	// TestName says which test failed, and TestDetail is what a test printed as it did. Neither identifies the error alone.
	TestName
	TestDetail
	// Vague is an output's last words, where no line calls itself an error, or a line that a test may have logged.
	Vague
	// Generic is what many different errors share, such as a count or a summary.
	Generic
)

// Symptoms returns the distinct symptoms of an output or of its excerpt, in order.
func Symptoms(output string) (symptoms []Symptom) {
	lines := slices.DeleteFunc(linesOf(output), isCutNotice)
	seen := map[string]bool{"": true}
	causes := causesIn(lines)
	testsFailed := slices.ContainsFunc(lines, reportsFailedTests)
	for n := 0; n < len(causes); n++ {
		at := causes[n]
		cause := lines[at]
		nextIsCause := n+1 < len(causes) && causes[n+1] == at+1
		if strings.HasSuffix(cause.text, ":") && nextIsCause && lines[at+1].class != cause.class {
			cause.text += "\n" + lines[at+1].text
			n++
		}
		symptom := symptomOf(cause)
		if nextIsCause && explainsRule(cause, lines[at+1]) {
			symptom.Text += "\n" + lines[at+1].text
			n++
		}
		if symptom.Sort == TestDetail {
			symptom.Test = testOf(lines, causes, n)
		}
		if cause.class == likelyError && testsFailed {
			// Tests that pass log such lines too.
			symptom.Sort = Vague
		}
		if !seen[symptom.Key] {
			seen[symptom.Key] = true
			symptoms = append(symptoms, symptom)
		}
	}
	if len(symptoms) > 0 {
		return symptoms
	}
	return vagueSymptom(lines, causes)
}

// explainsRule reports whether a line is the message under a finding that names only its rule, as Biome prints them.
func explainsRule(finding, next line) bool {
	return finding.class == diagnostic && ruleFinding().MatchString(finding.text) && strings.HasPrefix(next.text, "× ")
}

var ruleFinding = text.LazyRegexp(` (?:(?:lint|assist)/\S+(?: +FIXABLE)?|format)$`)

// testOf returns the name that goes with one of some causes. It stands before them if the first is a name, and otherwise after.
func testOf(lines []line, causes []int, n int) string {
	step := 1
	if lines[causes[0]].class == failedTest {
		step = -1
	}
	for tried := 0; n >= 0 && n < len(causes) && tried <= assertionLines; n, tried = n+step, tried+1 {
		if lines[causes[n]].class == failedTest {
			return lines[causes[n]].text
		}
	}
	return ""
}

// symptomOf gives no Key to an assertion that any test could print.
func symptomOf(cause line) Symptom {
	switch {
	case cause.class == failedTest && (strings.Contains(cause.text, "\tfail\t") || nameOfTest(cause.text) == "(unnamed)"):
		// A job of CI fails for any reason.
		return Symptom{Key: "failed test " + nameOfTest(cause.text), Text: cause.text, Sort: Generic}
	case cause.class == failedTest:
		return Symptom{Key: "failed test " + withoutFolders(nameOfTest(cause.text)), Text: cause.text, Sort: TestName}
	case cause.class == assertion && genericAssertion().matches(cause.text):
		return Symptom{}
	case cause.class == assertion:
		return Symptom{Key: Generalize(cause.text), Text: cause.text, Sort: TestDetail}
	case text.HasAny(cause.text, genericPhrases):
		return Symptom{Key: Generalize(cause.text), Text: cause.text, Sort: Generic}
	}
	return Symptom{Key: Generalize(cause.text), Text: cause.text}
}

func reportsFailedTests(l line) bool {
	return l.class == failSummary && strings.HasPrefix(l.text, "FAIL")
}

// genericPhrases are the same whatever the bug.
var genericPhrases = []string{
	"panic: runtime error", "panic: test timed out", "WARNING: DATA RACE",
	"for more information", "Command timed out", "Segmentation fault", "]: mismatched types",
	"Could not read from remote repository", "failed to push some refs", "error: could not apply", "[REDACTED:personal-file]",
	"ERROR Version: ", "panic in a function that cannot unwind",
}

// vagueSymptom takes together all that an output without a known cause has.
func vagueSymptom(lines []line, causes []int) []Symptom {
	if len(causes) == 0 {
		summaries := distinct(lines, indexesOf(lines, failSummary))
		causes = append(lastLines(lines), summaries[:min(len(summaries), summaryLines)]...)
		slices.Sort(causes)
	}
	var texts, keys []string
	for _, at := range causes {
		texts = append(texts, lines[at].text)
		keys = append(keys, Generalize(lines[at].text))
	}
	key := strings.TrimSpace(strings.Join(keys, " "))
	if key == "" {
		return nil
	}
	symptom := Symptom{Key: key, Text: strings.Join(texts, "\n"), Sort: Vague}
	if hasLine(lines, failSummary, passSummary, assertion) || text.HasAny(symptom.Text, genericPhrases) {
		symptom.Sort = Generic
	}
	return []Symptom{symptom}
}

var genericAssertion = sync.OnceValue(func() *linePatterns {
	return startsWith(
		`(?:Expected|Received|expected|actual|got|left|right) ?\w*: `, `error: expect\(`, `Error: {2,}(?:Should|Not equal|Received unexpected)`,
		`(?:E +)?(?:[\w.]+\.)?AssertionError:?$`, `E +assert \S+(?: \S+ \S+)?$`, `assertion .left . right. failed$`, `Assert\.\w+\(\) Fail`,
	)
})

type rewrite struct {
	pattern     *regexp.Regexp
	replacement string
}

func rewriting(pattern, replacement string) rewrite {
	return rewrite{regexp.MustCompile(pattern), replacement}
}

var folderPrefixes = sync.OnceValue(func() []rewrite {
	const before, name = `(^|[\s'"\x60(\[=,])`, `[^\s/\\'"\x60:,()\[\]]+`
	return []rewrite{
		rewriting(before+`(?:~|\.\.?|[A-Za-z]:|file://)?[/\\](?:`+name+`[/\\]+)*(`+name+`)`, "$1$2"),
		// Only a file's ending tells a relative path from a package or a branch, whose every part matters.
		rewriting(before+`(?:`+name+`[/\\])+(`+name+`\.[A-Za-z]\w*)`, "$1$2"),
	}
})

// varyingParts are applied in order, after the folders are gone.
var varyingParts = sync.OnceValue(func() []rewrite {
	return []rewrite{
		rewriting(`^(?:bash|zsh|sh|dash|\(eval\))(?::\w+)*: (?:(?:line )?\d+: )?`, ""),
		rewriting(`^(?:at )?\S+\.\w+ format$`, "× Formatter would have printed the following content:"),
		rewriting(`^(Diff in|[Ww]ould reformat):? .*`, "$1"),
		rewriting(`^(\S+): (?:command )?not found$`, "command not found: $1"),
		rewriting(`^(?:vet(?:\.exe)?: |e: |at |\[ERROR\] )?(?:\S+\.\w+(?::\d+(?::\d+)?|\(\d+,\d+\)|:\[\d+,\d+\])|\d+:\d+)(?::| -)? +(\S)`, "$1"),
	}
})

// varyingNumbers are applied after those. Each needs a digit.
var varyingNumbers = sync.OnceValue(func() []rewrite {
	return []rewrite{
		rewriting(`\b(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?`, "#"),
		rewriting(`(\w\.\w+|localhost|\]|\s:?:?1?):\d+(?::\d+)?\b`, "$1:#"),
		rewriting(`; Actual: \d+\]|\bis \d+ characters`, " #"),
		rewriting(`(\.\w+)\(\d+,\d+\)`, "$1:#"),
		rewriting(`(?i)\b(line|column|col|port|pid|position|offset):? \d+\b`, "$1 #"),
		rewriting(`\b(?:\d+[hm])*\d+(?:\.\d+)? ?(?:[nµum]?s|m|h|secs?|seconds?|minutes?)\b`, "#"),
		rewriting(`\b(?:0x[0-9a-fA-F]+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4,})\b|\d{6,}\b`, "#"),
	}
})

var hexadecimal = text.LazyRegexp(`\b[0-9a-f]{7,}\b`)

// Generalize takes out of a line what differs from one run to the next: folders, positions, ports, times, durations and hashes.
// Names and short numbers stay, since "undefined: Foo" is not "undefined: Bar", nor 404 a 500.
func Generalize(text string) string {
	text = withoutFolders(strings.Join(strings.Fields(text), " "))
	if !hasDigit(text) {
		return rewritten(text, varyingParts())
	}
	text = hexadecimal().ReplaceAllStringFunc(text, func(word string) string {
		if hasDigit(word) {
			return "0x0"
		}
		return word
	})
	return rewritten(rewritten(text, varyingParts()), varyingNumbers())
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func withoutFolders(text string) string {
	if !strings.ContainsAny(text, `/\`) {
		return text
	}
	return rewritten(text, folderPrefixes())
}

func rewritten(text string, rewrites []rewrite) string {
	for _, r := range rewrites {
		text = r.pattern.ReplaceAllString(text, r.replacement)
	}
	return text
}
