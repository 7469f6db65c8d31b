package session

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

func commandCall(command, output string) checkpoint.ToolCall {
	parameters := testkit.Must(json.Marshal(map[string]string{"command": command}))
	return checkpoint.ToolCall{Name: "Bash", Parameters: parameters, Result: checkpoint.Label(output), Success: new(true)}
}

func TestATitleTellsSessionsApart(t *testing.T) {
	const briefing = "# Context\nYou are Sample, an agent.\n## Task\nTake the next open item."
	commit := commandCall(`git commit -qm "Round the tax"`, "")
	pull := commandCall(`git push && gh pr create --title "Round all sums" --body "Why"`, "")
	trial := commandCall(`cd /tmp/x && git init && git commit -m "Add a sample"`, "")
	plan := checkpoint.ToolCall{Name: "ExitPlanMode", Parameters: []byte(`{"plan":"# Plan: Refund in parts\nSoon."}`)}
	type calls = []checkpoint.ToolCall
	for _, c := range []struct {
		name, request string
		calls         calls
		want          string
	}{
		{"", "Commit and push all changes", calls{commit}, "Round the tax"},
		{"", "Create a PR", calls{commit, pull}, "Round all sums"},
		{"", "/review 12", calls{trial, commandCall(`git commit -m "Fix lint"`, ""), commit}, "Round the tax"},
		{"", "look at https://example.com/acme/shop/issues/7", calls{plan}, "Refund in parts (acme/shop#7)"},
		{"", "why?\n--- FAIL: TestTax (0.00s)", calls{commit}, "Round the tax"},
		{"", "Can you review the changes?", nil, "review the changes? (coupons)"},
		{"", "I got this feedback on the PR: the tax is rounded twice", nil, "the tax is rounded twice"},
		{"shop issue 7 analysis", "How about https://example.com/acme/shop/issues/7", calls{commit}, "Round the tax (acme/shop#7)"},
		{"", "Invstigate this with a subagent and then commit /checklist", calls{commit}, "Round the tax"},
		{"", "https://example.com/acme/till/pull/8 has the wrong tax", nil, "#8 has the wrong tax"},
		{"", "Fix the tax", calls{commit}, "Fix the tax"},
		{"", "税を直して", calls{commit}, "税を直して"},
		{"Tax is off by a cent", "--- FAIL: TestTax (0.00s)", calls{commit}, "Tax is off by a cent"},
		{"Sample agent's instructions", briefing, calls{commit}, "Round the tax"},
		{"Sample agent's instructions", briefing, nil, "Take the next open item. (coupons)"},
		{"/review: Let me list the PRs.", "/review", calls{commit}, "Round the tax"},
	} {
		recorded := &checkpoint.Checkpoint{
			Header: checkpoint.Header{Title: checkpoint.Label(c.name), Branch: "coupons", Repo: "acme/till"}, ToolCalls: c.calls,
			Transcript: &checkpoint.Transcript{Messages: []checkpoint.Message{{Role: "user", Content: checkpoint.Label(c.request), UUID: "u"}}},
		}
		// The second time, it is judged as a stored one.
		for range 2 {
			if recorded.Title = Title(recorded); string(recorded.Title) != c.want {
				t.Errorf("%q is titled %q, want %q", c.request, recorded.Title, c.want)
			}
		}
	}
}

func TestCommitsBy(t *testing.T) {
	refused := commandCall(`git commit -m "Refused"`, "")
	refused.Success = new(false)
	for _, c := range []struct {
		call checkpoint.ToolCall
		want Commit
	}{
		{commandCall("git commit -F msg", "[main 1a2b3c4] Round refunds\n 1 file changed"), Commit{SHA: "1a2b3c4", Subject: "Round refunds", Branch: "main"}},
		{commandCall("git commit -m \"$(cat <<'EOF'\nRound refunds\n\nWhy.\nEOF\n)\"", ""), Commit{Subject: "Round refunds"}},
		{commandCall("cat commit.log", "[main 1a2b3c4] Round refunds"), Commit{}},
		{refused, Commit{}},
	} {
		if got := append(CommitsBy(&c.call, string(c.call.Result)), Commit{}); got[0] != c.want || len(got) > 2 {
			t.Errorf("%q: got %+v", c.call.Subject(), got)
		}
	}
}

func TestASessionLeavesOnlyTheLastFormOfAnAmendedCommit(t *testing.T) {
	status := strings.Repeat("A  cart/total.go\n", 5)
	c := &checkpoint.Checkpoint{
		ToolCalls: []checkpoint.ToolCall{
			commandCall(`git commit -m "Round"`, "[main aaaaaaa] Round"),
			commandCall(`git commit --amend -m "Round the tax"`, "[main bbbbbbb] Round the tax"),
			commandCall(`git commit --amend --no-edit`, "[main ccccccc] Round the tax"),
			commandCall(`git reset --soft HEAD~1`, ""),
			commandCall(`git commit -m "Round the tax"`, "[main fffffff] Round the tax"),
			commandCall(`git status -s && git commit -m "Explain --amend"`, status+"..."),
			commandCall(`git checkout old && git commit --amend --no-edit`, "[old eeeeeee] Older work"),
		},
		Transcript: &checkpoint.Transcript{Messages: []checkpoint.Message{
			{Role: "tool_result", Content: checkpoint.Label(status + "[main ddddddd] Explain --amend")},
		}},
	}
	want := []Commit{{"fffffff", "Round the tax", 0, "main"}, {"ddddddd", "Explain --amend", 0, "main"}, {"eeeeeee", "Older work", 0, "old"}}
	if got := CommitsOf(c); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestHowASessionStops(t *testing.T) {
	// A letter is one entry: the person's request or interruption, an answer, a response without text, or some kind of call.
	for entries, want := range map[string]Stop{
		"ra": "", "rca": "", "roa": "", "rce": "", "ras": "", "rf": "",
		"rao": StoppedInCall, "ros": StoppedInCall, "roi": StoppedByPerson, "rd": StoppedByPerson, "rar": StoppedUnheard, "rac": StoppedUnheard,
	} {
		c := &checkpoint.Checkpoint{Transcript: &checkpoint.Transcript{}, Usage: &checkpoint.Usage{}}
		c.Trigger = checkpoint.TriggerSessionEnd
		messages := map[rune]checkpoint.Message{
			'r': {Role: "user", Content: "Fix it"}, 'a': {Role: "assistant", Content: "Done."},
			'i': {Role: "system", Content: "[Request interrupted by user]"},
		}
		calls := map[rune]checkpoint.ToolCall{
			'c': {Success: new(true)}, 'o': {}, 's': {Subagent: true}, 'f': {Name: "StructuredOutput", Success: new(true)},
			'd': {Success: new(false), Outcome: checkpoint.Declined},
		}
		for i, letter := range entries {
			at := checkpoint.Time(i + 1)
			if message, is := messages[letter]; is {
				message.Timestamp, message.UUID = at, "u"
				c.Transcript.Messages = append(c.Transcript.Messages, message)
			} else if call, is := calls[letter]; is {
				call.Timestamp = at
				c.ToolCalls = append(c.ToolCalls, call)
			} else {
				c.Usage.Responses = append(c.Usage.Responses, checkpoint.Response{At: at})
				c.CreatedAt = at
			}
		}
		if got := StopOf(c); got != want {
			t.Errorf("%s stops %q, want %q", entries, got, want)
		}
	}
}
