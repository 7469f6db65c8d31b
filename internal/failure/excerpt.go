package failure

import (
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// An excerpt has at most so many lines that give causes, and so many of a tool's summary.
const (
	causeLines   = 7
	causeBytes   = 700
	summaryLines = 3
	// assertionLines are kept of each test. They are its last, since a test logs before it fails.
	assertionLines = 2
	lastLineCount  = 5
)

// cutNotice starts a line of our own at the end of an excerpt, which says what was left out.
const cutNotice = "… and "

func isCutNotice(l line) bool { return strings.HasPrefix(l.text, cutNotice) }

// Another writer may store a longer excerpt than Excerpt gives. It is read up to these limits.
const (
	maxExcerptLines = 24
	maxExcerptBytes = 4 << 10
)

var errExcerpt = fmt.Errorf("the rest is over the limit of %d lines or %d KB", maxExcerptLines, maxExcerptBytes>>10)

// StoredExcerpt returns a call's excerpt, as far as it is within the limits.
func StoredExcerpt(call checkpoint.ToolCall) string {
	excerpt := string(call.Excerpt)
	lines := strings.SplitN(excerpt[:min(len(excerpt), maxExcerptBytes)], "\n", maxExcerptLines+1)
	if len(excerpt) <= maxExcerptBytes && len(lines) <= maxExcerptLines {
		return excerpt
	}
	kept := strings.Join(lines[:min(len(lines), maxExcerptLines)], "\n")
	return WithLimit(strings.ToValidUTF8(kept, ""), errExcerpt)
}

// WithLimit ends an excerpt with a line that names a limit, unless that is nil or already there.
func WithLimit(excerpt string, limit error) string {
	if limit == nil {
		return excerpt
	}
	notice := cutNotice + limit.Error()
	switch {
	case excerpt == "":
		return notice
	case strings.Contains(excerpt, notice):
		return excerpt
	}
	return excerpt + "\n" + notice
}

// Excerpt picks the lines of a failure's output that say what went wrong, in their order.
// Where it knows none, it gives the last lines, unless they are counts.
func Excerpt(output string) string {
	lines := linesOf(output)
	causes := causesIn(lines)
	summaries := distinct(lines, indexesOf(lines, failSummary))
	summaries = slices.DeleteFunc(summaries, func(i int) bool { return lines[i].text == "FAIL" && len(summaries) > 1 })
	if len(causes) == 0 {
		causes = lastLines(lines)
	}
	kept := firstThatFit(lines, causes)
	left := len(causes) - len(kept) + max(len(summaries)-summaryLines, 0)
	kept = append(kept, summaries[:min(len(summaries), summaryLines)]...)
	slices.Sort(kept)
	var texts []string
	for _, i := range slices.Compact(kept) {
		texts = append(texts, lines[i].text)
	}
	if left > 0 {
		texts = append(texts, fmt.Sprintf("%s%d more", cutNotice, left))
	}
	return strings.Join(texts, "\n")
}

// WithoutComplaints takes out of an excerpt the errors that runs which pass print too, if something else is left.
func WithoutComplaints(excerpt string, passesPrint func(line string) bool) string {
	if !slices.ContainsFunc(strings.Split(excerpt, "\n"), passesPrint) {
		return excerpt
	}
	lines := linesOf(excerpt)
	kept := where(lines, func(l line) bool { return l.class < errorLine || !passesPrint(l.text) })
	if len(kept) == len(lines) || len(kept) == 0 {
		return excerpt
	}
	var texts []string
	for _, l := range kept {
		texts = append(texts, l.text)
	}
	return strings.Join(texts, "\n")
}

// Headline is the one line of an excerpt that says most: its first cause, ahead of any summary.
func Headline(excerpt string) string {
	lines := linesOf(excerpt)
	if causes := causesIn(lines); len(causes) > 0 {
		return lines[causes[0]].text
	}
	first, _, _ := strings.Cut(excerpt, "\n")
	return first
}

// causesIn returns the indexes of the lines that say most exactly what went wrong.
func causesIn(lines []line) []int {
	causes := slices.Concat(indexesOf(lines, failedTest, diagnostic), assertionsOfFailedTests(lines))
	panics := where(causes, func(i int) bool { return strings.Contains(lines[i].text, " panicked at ") })
	causes = append(causes, withNextLines(lines, panics)...)
	passed := endOfPassingTests(lines)
	mayBeCause := func(i int) bool { return i > passed && !isStaged(lines[i:]) }
	if len(causes) == 0 {
		causes = withNextLines(lines, where(indexesOf(lines, assertion, errorLine), mayBeCause))
	}
	if len(causes) == 0 {
		causes = withNextLines(lines, where(indexesOf(lines, likelyError), mayBeCause))
	}
	slices.Sort(causes)
	causes = slices.Compact(causes)
	return distinct(lines, causes)
}

// isStaged reports whether the first of some lines is an error that a test made itself, to see it handled.
func isStaged(lines []line) bool {
	isPlainError := strings.HasPrefix(lines[0].text, "error: ") || strings.HasPrefix(lines[0].text, "Error: ")
	hasFrame := len(lines) > 1 && strings.HasPrefix(lines[1].text, "at ")
	return isPlainError && hasFrame && text.HasAny(lines[1].text, []string{".test.", ".spec."})
}

// endOfPassingTests returns the index of the line which says that all tests passed, if another step failed after it, or else -1.
// Errors before that line are what the tests logged.
func endOfPassingTests(lines []line) int {
	last := lastOf(lines, passSummary)
	failedTests := func(l line) bool {
		return l.class == failSummary && reportPatterns().failed.matches(withoutLabel(l.text))
	}
	if last < 0 || hasLine(lines[:last], failSummary) || !hasLine(lines[last:], failSummary, errorLine) {
		return -1
	}
	if slices.ContainsFunc(lines, failedTests) || strings.HasPrefix(lines[last].text, "Finished") {
		return -1
	}
	return last
}

// withNextLines adds the line after each that ends in a colon, which only announces it.
func withNextLines(lines []line, indexes []int) []int {
	for _, i := range indexes {
		if strings.HasSuffix(lines[i].text, ":") && i+1 < len(lines) {
			indexes = append(indexes, i+1)
		}
	}
	return indexes
}

// assertionsOfFailedTests finds those next to a failed test's name. Some tools print them before it, and some after.
func assertionsOfFailedTests(lines []line) (found []int) {
	var run []int
	previous := plain
	for _, i := range append(indexesOf(lines, assertion, failedTest, nextTest, passSummary), len(lines)) {
		next := plain
		if i < len(lines) {
			next = lines[i].class
		}
		if next == assertion {
			run = append(run, i)
			continue
		}
		if previous == failedTest || next == failedTest {
			found = append(found, run[max(len(run)-assertionLines, 0):]...)
		}
		run, previous = nil, next
	}
	return found
}

// helpHeading matches the start of the help that a program prints after its complaint.
var helpHeading = text.LazyRegexp(`(?i)^(?:usage:|(?:available|valid|possible|supported) [\w ]+:$)`)

func lastLines(lines []line) []int {
	if at := slices.IndexFunc(lines, func(l line) bool { return helpHeading().MatchString(l.text) }); at > 0 {
		lines = lines[:at]
	}
	mayTell := func(i int) bool { return !isProgress(lines[i].text) && !isListing(lines[i].text) }
	indexes := where(distinct(lines, indexesOf(lines, plain)), mayTell)
	indexes = indexes[max(len(indexes)-lastLineCount, 0):]
	// An output that ends in a list of counts does not say what went wrong.
	const fewestCounts = 3
	counts := where(indexes, func(i int) bool { return isCount(lines[i].text) })
	if len(counts) >= fewestCounts && counts[len(counts)-1] == indexes[len(indexes)-1] {
		return nil
	}
	return indexes
}

// firstThatFit returns the first of some lines, as many as an excerpt has room for.
func firstThatFit(lines []line, indexes []int) []int {
	size := 0
	for n, i := range indexes {
		size += len(lines[i].text)
		if n == causeLines || size > causeBytes {
			return slices.Clone(indexes[:n])
		}
	}
	return slices.Clone(indexes)
}

func indexesOf(lines []line, classes ...class) (indexes []int) {
	for i, l := range lines {
		if slices.Contains(classes, l.class) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func distinct(lines []line, indexes []int) []int {
	seen := map[string]bool{}
	return slices.DeleteFunc(indexes, func(i int) bool {
		repeated := seen[lines[i].text]
		seen[lines[i].text] = true
		return repeated
	})
}
