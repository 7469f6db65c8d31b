package text

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit/property"

	"pgregory.net/rapid"
)

func TestLookingForPlainTextChangesNoMatch(t *testing.T) {
	patterns := []string{
		`\b(?:passed|tests? (?:is|are) green)\b`, `(?i)\b(?:task|asks|stop)s?\b`, `\w+#\d+`, `[a-z]*(?i:Skip)\(|x\.only`,
		`(?i)\bétés?`, `\w\x{FFFD}`, `(?m)^ok |\s*`, `[ab](cd)+e?`,
	}
	disguises := []func(string) string{
		strings.Clone, strings.ToUpper, strings.NewReplacer("s", "ſ", "k", "\u212a", "\ufffd", "\xff").Replace,
		func(s string) string { return s[len(s)/2:] },
	}
	for _, pattern := range patterns {
		quick, plain := LazyRegexp(pattern)(), regexp.MustCompile(pattern)
		matching := rapid.StringMatching(strings.ReplaceAll(pattern, `\b`, ""))
		rapid.Check(t, func(t *rapid.T) {
			s := rapid.SampledFrom(disguises).Draw(t, "disguise")(matching.Draw(t, "text"))
			if quick.MatchString(s) != plain.MatchString(s) || quick.FindString(s) != plain.FindString(s) ||
				!slices.Equal(quick.FindStringSubmatch(s), plain.FindStringSubmatch(s)) ||
				len(quick.FindAllStringIndex(s, -1)) != len(plain.FindAllStringIndex(s, -1)) ||
				quick.ReplaceAllString(s, "-") != plain.ReplaceAllString(s, "-") {
				t.Fatalf("%s differs on %q", pattern, s)
			}
		})
	}
}

func TestMain(m *testing.M) { os.Exit(property.Run(m)) }
