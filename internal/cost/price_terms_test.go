package cost

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

// reply is a response of a million output tokens.
func reply(model, day string, prompt int64, billing checkpoint.Billing) *checkpoint.Response {
	tokens := checkpoint.Tokens{Input: prompt, Output: 1e6}
	return &checkpoint.Response{At: parseDate(day), ModelTokens: checkpoint.ModelTokens{Model: model, Tokens: tokens}, Billing: billing}
}

// outputRate leaves out what the prompt itself costs. It is NaN where there is no price.
func outputRate(table *Prices, r *checkpoint.Response) float64 {
	use := UseOf(r)
	use.Input = 0
	dollars, ok := table.Cost(&use)
	if !ok {
		return math.NaN()
	}
	return dollars
}

func TestAPriceDependsOnTheTermsOfItsResponse(t *testing.T) {
	type billing = checkpoint.Billing
	const now = "2026-11-01"
	table := testkit.Must(LoadPrices(""))
	for name, c := range map[string]struct {
		response *checkpoint.Response
		want     float64
	}{
		"Claude Code's default":         {reply("claude-opus-5-6", now, 1, billing{}), 20},
		"at the edge of a tier":         {reply("claude-haiku-5-5", now, 100_000, billing{}), 0.5},
		"above it":                      {reply("claude-haiku-5-5", now, 100_001, billing{}), 2.5},
		"a tier on its last day":        {reply("claude-opus-4-6", "2026-03-12", 300_000, billing{}), 37.5},
		"the day after":                 {reply("claude-opus-4-6", "2026-03-13", 300_000, billing{}), 25},
		"fast":                          {reply("claude-opus-4-6", now, 1, billing{Mode: "fast"}), 150},
		"fast and in one country":       {reply("claude-opus-4-6", now, 1, billing{Mode: "fast", Region: "us"}), 165},
		"a regional id":                 {reply("eu.anthropic.claude-opus-4-6-v1", now, 1, billing{}), 27.5},
		"a global id":                   {reply("global.anthropic.claude-opus-4-6-v1", now, 1, billing{}), 25},
		"a regional id of an old model": {reply("us.anthropic.claude-sonnet-4-20250514-v1:0", now, 1, billing{}), 15},
		"Codex's default":               {reply("gpt-6.3-astra", now, 1, billing{}), 40},
		"ultrafast":                     {reply("gpt-6.2-sol", now, 1, billing{Mode: "ultrafast"}), 30},
		"ultrafast after its offer":     {reply("gpt-6.2-sol", "2027-03-01", 1, billing{Mode: "ultrafast"}), 60},
		"a mode before it was listed":   {reply("gpt-5.5", "2026-06-01", 1, billing{Mode: "fast"}), 75},
		"a mode in the name":            {reply("gpt-5.5-fast", now, 1, billing{}), 75},
		"a mode in Copilot's name":      {reply("claude-opus-4.6-fast", now, 1, billing{}), 150},
		"a name that ends like a mode":  {reply("grok-4-fast", now, 1, billing{}), 0.5},
		"Copilot's long context":        {reply("claude-opus-4.6-1m", now, 1, billing{}), 25},
		"OpenAI on Bedrock":             {reply("us.openai.gpt-6.3-astra", now, 1, billing{}), 44},
		"a free model":                  {reply("acme/heron-3:free", now, 1, billing{}), 0},
		"another provider's class":      {reply("openai/gpt-6.2-sol", now, 300_000, billing{Mode: "priority"}), 30},
	} {
		if got := outputRate(table, c.response); !(math.Abs(got-c.want) < 1e-9) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
	for _, unknown := range []*checkpoint.Response{
		reply("gpt-5.5", now, 1, billing{Mode: "warp"}), reply("heron-fast", now, 1, billing{}),
		reply("claude-haiku-4-5", now, 1, billing{Mode: "fast"}), reply("ollama/gpt-6.2-sol", now, 1, billing{}),
	} {
		if got := outputRate(table, unknown); !math.IsNaN(got) {
			t.Errorf("%+v is guessed at %v", unknown, got)
		}
	}
}

func TestWhatTheListLacks(t *testing.T) {
	table := testkit.Must(LoadPrices(""))
	for name, c := range map[string]struct {
		model   string
		more    checkpoint.Response
		want    Dollars
		caveats Caveats
	}{
		"the list comes first": {"gpt-5.5", checkpoint.Response{AgentCost: 2}, 30, Caveats{}},
		"the agent's figure":   {"heron", checkpoint.Response{AgentCost: 2}, 2, Caveats{ByAgent: 2}},
		"tokens are missing":   {"gpt-5.5", checkpoint.Response{AgentCost: 50, Partial: true}, 50, Caveats{ByAgent: 50}},
		"no figure":            {"heron", checkpoint.Response{}, 0, Caveats{Unpriced: []string{"heron"}}},
		"a damaged figure":     {"heron", checkpoint.Response{AgentCost: 1e30}, 0, Caveats{Unpriced: []string{"heron"}}},
		"OpenAI's searches":    {"gpt-5.3-codex", checkpoint.Response{WebSearches: 100}, 15, Caveats{}},
		"other searches":       {"glm-5.4", checkpoint.Response{WebSearches: 1}, 4.4, Caveats{Unpriced: []string{"glm-5.4(web search)"}}},
		"Codex's reviews":      {reviewModel, checkpoint.Response{}, 0, Caveats{LowerBound: true}},
	} {
		c.more.At, c.more.Model, c.more.Output = parseDate("2026-11-01"), c.model, 1e6
		if got := LineOf([]Use{UseOf(&c.more)}, table); got.Cost != c.want || !reflect.DeepEqual(got.Caveats, c.caveats) {
			t.Errorf("%s: got %v with %+v", name, got.Cost, got.Caveats)
		}
	}
}

func TestASumIsNotTakenForALongPrompt(t *testing.T) {
	summed := reply("claude-haiku-5-5", "2026-11-01", 5e6, checkpoint.Billing{})
	summed.Summed = true
	if got := outputRate(testkit.Must(LoadPrices("")), summed); got != 0.5 {
		t.Errorf("got %v", got)
	}
}

func TestAUsersRateKeepsTheShippedTiers(t *testing.T) {
	table := testkit.Must(load(t, "models: {claude-haiku-5-5: {output: 1}}"))
	if got := outputRate(table, reply("claude-haiku-5-5", "2026-11-01", 150_000, checkpoint.Billing{})); got != 5 {
		t.Errorf("got %v", got)
	}
}

func TestEveryShippedRowIsWhole(t *testing.T) {
	steps := PromptSteps()
	for line := range strings.Lines(listed + added) {
		cells := strings.Fields(line)
		switch {
		case strings.HasPrefix(line, "#"):
		case len(cells) == 3 && cells[1] == aliasMark && len(shippedRows(cells[2])) > 0:
		case len(cells) != 4+len(rateNames) || CanonicalModel(cells[0]) != cells[0]:
			t.Errorf("this row cannot be used: %s", line)
		default:
			r := parseRow(cells[1:])
			if slices.ContainsFunc(r.rates[:2], math.IsNaN) || r.promptOver != 0 && !slices.Contains(steps[:], r.promptOver) {
				t.Errorf("this row lacks a rate, or its tier is not in PromptSteps: %s", line)
			}
		}
	}
}

func TestAddedRowsAreStillNeeded(t *testing.T) {
	for line := range strings.Lines(added) {
		if !strings.HasPrefix(line, "#") && strings.Contains(listed, "\n"+line) {
			t.Errorf("the list has caught up, so remove this from added.tsv: %s", line)
		}
	}
}

func FuzzPriceFile(f *testing.F) {
	f.Add([]byte("models: {claude-opus-4-6: {output: 20}, x: {input: 1, output: 2, web_search: 5}}"))
	f.Fuzz(func(t *testing.T, content []byte) {
		own, _ := parseFile(content)
		for name, given := range own {
			if slices.ContainsFunc(given.rates[:], func(rate float64) bool { return rate < 0 || math.IsInf(rate, 0) }) {
				t.Errorf("%s has the rates %v", name, given.rates)
			}
		}
	})
}
