package cost

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

func TestCanonical(t *testing.T) {
	for id, want := range map[string]string{
		"claude-sonnet-4-5-20250929":                   "claude-sonnet-4-5",
		"claude-sonnet-4-20250514":                     "claude-sonnet-4",
		"claude-3-5-haiku-latest":                      "claude-3-5-haiku",
		"claude-opus-4-0":                              "claude-opus-4",
		"claude-opus-4-6[1m]":                          "claude-opus-4-6",
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0": "claude-sonnet-4-5",
		"anthropic.claude-opus-4-6-v1":                 "claude-opus-4-6",
		"claude-haiku-4-5@20251001":                    "claude-haiku-4-5",
		"claude-3-5-sonnet-v2@20241022":                "claude-3-5-sonnet",
		"anthropic/claude-sonnet-4.5":                  "claude-sonnet-4-5",
		"claude-opus-4-10":                             "claude-opus-4-10",
		"claude-opus-4-6-fast":                         "claude-opus-4-6-fast",
		"Opus":                                         "opus",
	} {
		if got := CanonicalModel(id); got != want {
			t.Errorf("Canonical(%q) = %q, want %q", id, got, want)
		}
	}
}

func useOf(model string, tokens checkpoint.Tokens) *Use {
	return &Use{ModelTokens: checkpoint.ModelTokens{Model: model, Tokens: tokens}}
}

func TestCost(t *testing.T) {
	table := testkit.Must(LoadPrices(""))
	for _, c := range []struct {
		model  string
		tokens checkpoint.Tokens
		want   float64
	}{
		{"claude-opus-4-7", checkpoint.Tokens{Input: 121_397, Output: 24_224, CacheRead: 7_536_056, CacheWrite: 167_387}, 6.02678175},
		{"claude-opus-4-7", checkpoint.Tokens{Input: 2_824, Output: 50_663, CacheRead: 6_064_378, CacheWrite: 103_127}, 4.95742775},
		{"claude-haiku-4-5", checkpoint.Tokens{CacheWrite: 3e6, CacheWrite1h: 1e6}, 2*1.25 + 2},
		{"claude-haiku-4-5-20251001", checkpoint.Tokens{Output: 1e6}, 5},
		{"<synthetic>", checkpoint.Tokens{}, 0},
	} {
		got, ok := table.Cost(useOf(c.model, c.tokens))
		if !ok || math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%+v costs %v, %v", c, got, ok)
		}
	}
	for _, model := range []string{"", "opus", "<synthetic>", "claude-sonnet-5-9", "claude-opus-4-10"} {
		if dollars, ok := table.Cost(useOf(model, checkpoint.Tokens{Output: 1})); ok {
			t.Errorf("%q is priced, at %v", model, dollars)
		}
	}
}

func load(t *testing.T, content string) (*Prices, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "prices.yaml")
	testkit.WriteFile(t, path, content)
	return LoadPrices(path)
}

func TestARateThatWasNotGivenIsNotZero(t *testing.T) {
	table := testkit.Must(load(t, `{"models": {"Local.1": {"input": 1, "output": 2}}}`))
	if dollars, ok := table.Cost(useOf("local.1", checkpoint.Tokens{Output: 1e6})); !ok || dollars != 2 {
		t.Errorf("output costs %v, %v", dollars, ok)
	}
	if _, ok := table.Cost(useOf("local.1", checkpoint.Tokens{CacheRead: 1})); ok {
		t.Error("cache reads are priced")
	}
}

func TestAFileChangesOnlyTheRatesThatItGives(t *testing.T) {
	table := testkit.Must(load(t, "models: {claude-haiku-4-5: {output: 100}}"))
	usage := checkpoint.ModelTokens{Model: "claude-haiku-4-5", Tokens: checkpoint.Tokens{Input: 1e6, Output: 1e6}}
	if dollars, ok := table.Cost(&Use{ModelTokens: usage}); !ok || dollars != 101 {
		t.Errorf("got %v, %v", dollars, ok)
	}
}

func TestMistakesInAPriceFileAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"":                                                    "lists no models",
		"x: {input: 1}":                                       `line 1: unknown key "x"`,
		"models:\n  x: {input: 1}":                            "line 2: x needs input and output",
		"models:\n  x: {input: 1, outptu: 2}":                 `unknown key "outptu"`,
		"models:\n  x: {input: $1, output: 2}":                "input must be a number",
		"models:\n  x: {input: -1, output: 2}":                "input must be a number",
		"models:\n  x: {input: 1, input: 2}":                  "input is given twice",
		"models:\n  x: {input: 1,25, output: 2}":              `unknown key "25"`,
		"models: &a\n  <<: *a":                                "line 2: cannot merge with <<: anchor 'a' value contains itself",
		"models:\n  claude-opus-4-0: {}\n  claude-opus-4: {}": "priced twice",
	} {
		if _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", content, err, want)
		}
	}
}

func FuzzCanonical(f *testing.F) {
	f.Add("us.anthropic.claude-3-5-sonnet-20241022-v2:0")
	f.Fuzz(func(t *testing.T, id string) {
		if once := CanonicalModel(id); CanonicalModel(once) != once {
			t.Errorf("%q becomes %q, and then %q", id, once, CanonicalModel(once))
		}
	})
}
