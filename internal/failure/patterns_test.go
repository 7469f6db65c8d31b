package failure

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLinePatternsMatchWhatOneExpressionWould(t *testing.T) {
	source := strings.Join([]string{
		ofAllRunners(passedPattern), ofAllRunners(failedPattern), ofAllRunners(nonePattern), testsRan, notStarted,
	}, "|")
	quick, plain := startsWith(source), regexp.MustCompile(`^(?:`+source+`)`)
	rapid.Check(t, func(t *rapid.T) {
		matching := rapid.StringMatching(rapid.SampledFrom(alternativesOf(source)).Draw(t, "pattern")).Draw(t, "line")
		for _, text := range []string{matching, matching[1:], matching[:len(matching)-1]} {
			if quick.matches(text) != plain.MatchString(text) {
				t.Fatalf("%q: got %t", text, quick.matches(text))
			}
		}
	})
}
