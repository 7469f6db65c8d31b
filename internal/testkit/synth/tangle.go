package synth

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
)

// TangledRepos are the repositories of Tangle's checkpoints.
var TangledRepos = []checkpoint.Label{"acme/shop", "Acme/Site", "acme/tool", ""}

// Tangle returns made-up checkpoints that collide in every way that could trip a store: few session ids, runs that overlap
// or span repositories, ties in time, responses around midnight and on other branches, and text that is not plain.
func Tangle(random *rand.Rand, runs int) (all []*checkpoint.Checkpoint) {
	for range runs {
		t := tangle{random}
		all = append(all, t.run(runs)...)
	}
	return all
}

type tangle struct{ *rand.Rand }

func oneOf[T any](t tangle, values ...T) T { return values[t.IntN(len(values))] }

func (t tangle) minutes(most int) checkpoint.Time {
	return checkpoint.Time(time.Duration(t.IntN(most)) * time.Minute / time.Microsecond)
}

func (t tangle) words() checkpoint.Label {
	phrase := oneOf(t, "Mend the refunds", "round to the CENT", "a zero \x00 byte", "タイムアウトを直す", "parseHTTPHeader fails")
	return checkpoint.Label(phrase + fmt.Sprint(" word", t.IntN(50)))
}

func (t tangle) run(runs int) (run []*checkpoint.Checkpoint) {
	var c checkpoint.Checkpoint
	c.SchemaVersion, c.Repo, c.AgentType = checkpoint.SchemaVersion, oneOf(t, TangledRepos...), oneOf(t, "coder", "reviewer")
	c.SessionID = fmt.Sprint(oneOf(t, "s", "a-long-generated-session-id-", "é\x00%"), t.IntN(runs/6+1))
	c.Issue, c.Phase = checkpoint.Number(t.IntN(3)), oneOf[checkpoint.Label](t, "", "plan", "implement")
	c.Pipeline, c.DeliveredBy = oneOf[checkpoint.Label](t, "", "p1", "p2"), oneOf(t, "", "", "", "", "", "a", "b")
	// Europe's clocks go forward on the last of these days.
	start := checkpoint.At(time.Date(2026, 3, 27, 0, 0, 0, 0, time.UTC)) + 60*t.minutes(80)
	c.Session = checkpoint.Session{ID: c.SessionID, StartedAt: start, Model: "claude-sonnet-4-5"}
	c.Session.Role, c.SessionStartedAt, c.CreatedAt = oneOf[checkpoint.Label](t, "", "reviewer_code"), start, start
	detailed, isStub := t.IntN(2) == 0, t.IntN(8) == 0
	var usage checkpoint.Usage
	var transcript checkpoint.Transcript
	for left := t.IntN(4); left >= 0; left-- {
		c.ID, c.Branch = fmt.Sprintf("ckpt-%016x", t.Uint64()), oneOf[checkpoint.Label](t, "main", "fix")
		c.Trigger, c.CommitSHA = checkpoint.TriggerCommit, checkpoint.Label(fmt.Sprintf("c0ffee%02x", t.IntN(200)))
		if left == 0 && t.IntN(4) > 0 {
			c.Trigger, c.CommitSHA, c.Status = checkpoint.TriggerSessionEnd, "", checkpoint.Label(oneOf(t, checkpoint.Statuses()...))
		}
		if t.IntN(15) == 0 {
			c.Repo = oneOf(t, TangledRepos...)
		}
		if detailed && t.IntN(4) > 0 {
			c.Program, c.Person = checkpoint.ClaudeCode, oneOf[checkpoint.Label](t, "Ada Made-Up <ada@example.com>", "Bo <bo@example.com>")
		}
		for range t.IntN(4) {
			c.CreatedAt += t.minutes(200)
			t.respond(&c, &usage, &transcript)
		}
		made := c
		if !isStub {
			made.Usage, made.Transcript = new(usage), new(transcript)
		}
		if !isStub && c.Program == "" {
			made.Usage.Responses, made.Usage.Reported = nil, nil
		}
		run = append(run, &made)
	}
	return run
}

func (t tangle) respond(c *checkpoint.Checkpoint, usage *checkpoint.Usage, transcript *checkpoint.Transcript) {
	response := checkpoint.Response{At: c.CreatedAt, Branch: oneOf(t, "main", "fix", "spike")}
	response.Model = oneOf(t, "claude-sonnet-4-5", "claude-sonnet-4-5-20250929", "claude-opus-4-6")
	response.Tokens = checkpoint.Tokens{Input: t.Int64N(300_000), Output: 1 + t.Int64N(1000)}
	response.Mode = oneOf(t, "", "", checkpoint.FastMode)
	usage.Tokens, usage.Responses = usage.Plus(response.Tokens), append(slices.Clip(usage.Responses), response)
	usage.Total, usage.UnreadLines = usage.Input+usage.Output, oneOf(t, 0, 0, 0, 1)
	if t.IntN(5) == 0 {
		usage.Reported = &checkpoint.ReportedCost{Dollars: float64(t.IntN(8)) / 4, At: c.CreatedAt}
	}
	message := checkpoint.Message{Role: oneOf(t, "user", "assistant"), Content: t.words(), Timestamp: c.CreatedAt}
	transcript.Messages, transcript.MessageCount = append(slices.Clip(transcript.Messages), message), transcript.MessageCount+1
	path := "/home/egg/repos/shop/" + oneOf(t, "billing/refund.go", "README.md", "pages/[id].tsx")
	c.Files = append(slices.Clip(c.Files), checkpoint.FileOperation{Path: path, Operation: "edit", Timestamp: c.CreatedAt})
	c.ToolCalls = append(slices.Clip(c.ToolCalls), checkpoint.ToolCall{
		Name: "Bash", Parameters: []byte(`{"command":"go test ./billing"}`), Success: new(t.IntN(2) == 0), Timestamp: c.CreatedAt,
		Result: oneOf[checkpoint.Label](t, "main.go:7:2: undefined: Foo", "main.go:9:2: undefined: Bar", "error: connection refused"),
	})
}
