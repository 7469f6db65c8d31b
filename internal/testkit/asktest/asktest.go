// Package asktest holds every ask.Answerer to the same answers. It asks each question of a small made-up store.
package asktest

import (
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/output"
)

// check is one question and its right answer.
type check struct {
	// ask is the question's name, a question mark, and its parameters as a URL has them.
	ask string
	// pick is a jq expression. want is what it gives on the answer, or "error: " and a part of the error.
	pick, want string
}

// Run asks every question of the answerer that open returns for a store's files.
func Run(t *testing.T, open func(t *testing.T, store fs.FS) ask.Answerer) {
	t.Helper()
	answerer := open(t, testkit.Store(t, checkpoints...))
	for _, q := range ask.All() {
		name := q.Describe().Name
		own := slices.DeleteFunc(slices.Clone(checks), func(c check) bool { return !strings.HasPrefix(c.ask, name+"?") })
		if len(own) == 0 {
			t.Errorf("the suite has no check of %s", name)
		}
		for _, c := range own {
			got := c.run(t, q, answerer)
			part, wantsError := strings.CutPrefix(c.want, "error: ")
			if got != c.want && (!wantsError || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, part)) {
				t.Errorf("%s | %s\n got %s\nwant %s", c.ask, c.pick, got, c.want)
			}
		}
	}
}

func (c check) run(t *testing.T, q ask.Question, answerer ask.Answerer) string {
	_, parameters, _ := strings.Cut(c.ask, "?")
	env := &ask.Env{
		Now:    time.Date(2026, 3, 10, 0, 0, 0, 0, time.UTC),
		Prices: func() (*cost.Prices, error) { return cost.LoadPrices("") },
	}
	env.Store = ask.WithPulls(answerer, env)
	request := q.NewRequest()
	if err := env.Read(request, testkit.Must(url.ParseQuery(parameters))); err != nil {
		return "error: " + err.Error()
	}
	answer, err := q.Ask(t.Context(), env, request)
	if err != nil {
		return "error: " + err.Error()
	}
	printer := output.Printer{Streams: &output.Streams{}, Format: output.JSON, JQ: testkit.Must(output.ParseJQ("(" + c.pick + ") | tojson"))}
	return strings.TrimSpace(string(testkit.Must(output.Render(t.Context(), printer, output.Document[ask.Answer]{Value: answer}))))
}
