package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
)

// options are the arguments that every tool takes.
type options struct {
	strict bool
	cursor cursor
}

func (o *options) params() []param.Param {
	return []param.Param{
		param.Switch(&o.strict, "strict", "Fail rather than give an incomplete answer"),
		{
			Name: "cursor", Type: param.String, Usage: "The next_cursor of the previous page",
			Set: func(value string, _ time.Time) error { return o.cursor.parse(value) },
		},
	}
}

// answer asks a question with a tool's arguments, and returns the JSON of one page.
func answer(ctx context.Context, q ask.Question, config Config, arguments json.RawMessage) ([]byte, error) {
	values, err := valuesOf(q, arguments)
	if err != nil {
		return nil, err
	}
	env, done := config.Open()
	defer done()
	request, chosen := q.NewRequest(), options{strict: config.Strict}
	if err := errors.Join(env.Read(request, values), param.Read(chosen.params(), values, env.Now)); err != nil {
		return nil, err
	}
	env.Strict = chosen.strict
	window := windowOf(request, chosen.cursor)
	whole, err := q.Ask(ctx, env, request)
	if err == nil {
		whole, err = forAgent(env, whole, chosen.strict)
	}
	if err != nil {
		return nil, err
	}
	at := window.place(whole)
	gatherMessages(q, whole.About())
	return page(whole, q.Describe().Paged, at)
}

// forAgent returns an answer's shorter form, or the reason to refuse it.
func forAgent(env *ask.Env, answer ask.Answer, strict bool) (_ ask.Answer, err error) {
	if judged, ok := answer.(ask.Judged); ok && judged.Failure() != nil {
		return nil, judged.Failure()
	}
	if long, ok := answer.(ask.Condensed); ok {
		answer, err = long.Condense(env)
	}
	if err != nil || !strict || !answer.About().Incomplete() {
		return answer, err
	}
	var reasons []string
	for _, warning := range answer.About().Warnings {
		reasons = append(reasons, warning.Message)
	}
	return nil, fault.WithNext(errors.New(strings.Join(reasons, "; ")), "Call again with strict set to false to see the rest.")
}

// valuesOf turns a tool's arguments into named values, as a URL has them.
// It refuses an unknown argument: ignoring a misspelt filter would answer another question.
func valuesOf(q ask.Question, arguments json.RawMessage) (url.Values, error) {
	var given map[string]json.RawMessage
	if len(arguments) > 0 && checkpoint.Decode(arguments, &given) != nil {
		return nil, fault.Usagef("the arguments must be a JSON object")
	}
	var names []string
	for _, p := range argumentsOf(q) {
		names = append(names, p.Name)
	}
	values := url.Values{}
	for name, value := range given {
		if !slices.Contains(names, name) {
			return nil, fault.Usagef("unknown argument %.60q: use any of: %s", name, strings.Join(names, ", "))
		}
		// A model often sends an empty cursor for the first page.
		if text, isGiven := asText(value); isGiven && (text != "" || name != "cursor") {
			values.Set(name, text)
		}
	}
	return values, nil
}

// asText takes a number for a string and a list for words with commas, as models mix them up.
func asText(value json.RawMessage) (text string, given bool) {
	var list []string
	switch {
	case len(value) == 0 || string(value) == "null":
		return "", false
	case json.Unmarshal(value, &text) == nil:
		return text, true
	case json.Unmarshal(value, &list) == nil:
		return strings.Join(list, ","), true
	}
	return string(value), true
}
