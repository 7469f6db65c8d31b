package failure

import (
	"regexp"
	"slices"
	"strings"

	"egg-checkpoint/internal/text"
)

// testFilter picks tests by name, as the value of `go test -run` does.
type testFilter struct {
	text string
	// alternatives are its parts between the "|". isPattern says that they are more than plain text.
	alternatives []string
	isPattern    bool
	// pattern is compiled on first use.
	pattern *regexp.Regexp
}

func newTestFilter(text string) testFilter {
	return testFilter{text: text, alternatives: strings.Split(text, "|"), isPattern: strings.ContainsAny(text, `\.+*?()[]{}^$`)}
}

// selects reports whether the filter is known to let a test run.
func (f *testFilter) selects(test string) bool {
	switch {
	case strings.HasPrefix(f.text, "not ") || strings.Contains(f.text, "/") && !strings.Contains(test, "/"):
		return false
	case !f.isPattern:
		return text.HasAny(test, f.alternatives)
	case f.pattern == nil:
		f.pattern = compileFilter(f.text)
	}
	return f.pattern.MatchString(test)
}

// hasAlternativesOf reports whether the filter has each part of another, as "A|B|C" has those of "C|A".
func (f *testFilter) hasAlternativesOf(other *testFilter) bool {
	return other.text != "" && all(other.alternatives, func(part string) bool { return slices.Contains(f.alternatives, part) })
}

// maxPatternBytes bounds a filter that is a regular expression, since matching takes its size times that of the name.
const maxPatternBytes = 512

var (
	// countedRepeat matches the {1000} with which a short pattern becomes a very long one.
	countedRepeat  = text.LazyRegexp(`\{\d`)
	matchesNothing = text.LazyRegexp(`[^\s\S]`)
)

func compileFilter(text string) *regexp.Regexp {
	if len(text) > maxPatternBytes || countedRepeat().MatchString(text) {
		return matchesNothing().Regexp
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return matchesNothing().Regexp
	}
	return pattern
}
