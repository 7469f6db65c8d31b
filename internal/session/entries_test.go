package session

import (
	"fmt"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

// sample has a result that egg's recorder stored as the user's message, a failure behind a pipe, and a refusal.
func sample() *checkpoint.Checkpoint {
	return testkit.Must(checkpoint.Parse([]byte(`{"id":"ckpt-aaaa0001","trigger_type":"commit","session_id":"s",
	"created_at":"2026-03-02T10:00:00Z","transcript":{"truncated":true,"messages":[
		{"role":"user","content":"Add refunds","timestamp":"2026-03-02T09:00:00Z"},
		{"role":"user","content":"--- FAIL: TestRefund (0.00s)\nFAIL","timestamp":"2026-03-02T09:02:00Z"},
		{"role":"user","content":"Add refunds","timestamp":"2026-03-02T09:02:00Z"},
		{"role":"assistant","content":"One test fails (so far","timestamp":"2026-03-02T09:03:00Z"}]},
	"tool_calls":[
		{"name":"Bash","parameters":{"command":"go test ./... | tail"},"success":true,
			"result_summary":"--- FAIL: TestRefund (0.00s)\nFAIL","timestamp":"2026-03-02T09:01:00Z"},
		{"name":"Bash","parameters":{"command":"git push"},"success":false,"outcome":"declined","person_said":"Not yet",
			"result_summary":"The harness's words","timestamp":"2026-03-02T09:04:00Z"}]}`)))
}

func TestEachThingIsSaidOnceAndInOrder(t *testing.T) {
	var got []string
	for _, e := range Entries(sample()) {
		got = append(got, fmt.Sprintf("%d %s %t %.11s", e.Number, e.Role, e.Failed, e.Text))
	}
	const want = "1 user false Add refunds|2 tool true --- FAIL: T|3 assistant false One test fa|4 tool false Not yet"
	if strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestSelection(t *testing.T) {
	for _, c := range []struct {
		EntrySelection
		want string
	}{
		{EntrySelection{}, "[1 2 3 4] of 4"},
		{EntrySelection{Errors: true}, "[2] of 1"},
		{EntrySelection{Role: "tool_result"}, "[2 4] of 2"},
		{EntrySelection{Grep: "^add|PUSH"}, "[1 4] of 2"},
		{EntrySelection{Grep: "(so far"}, "[3] of 1"},
		{EntrySelection{Tail: 3, Offset: 1, Limit: 1}, "[3] of 4, next 2"},
		{EntrySelection{Offset: 9}, "[] of 4"},
	} {
		page := c.Select(sample())
		var numbers []int
		for _, e := range page.Entries {
			numbers = append(numbers, e.Number)
		}
		got := strings.TrimSuffix(fmt.Sprintf("%v of %d, next %s", numbers, page.Total, page.NextOffset), ", next ")
		if got != c.want {
			t.Errorf("%+v gives %s, want %s", c.EntrySelection, got, c.want)
		}
	}
}

func TestNotesSayWhatIsMissing(t *testing.T) {
	c := sample()
	got := strings.Join(EntrySelection{Limit: 1}.Select(c).Notes(c), " ")
	if got != "Showing 1 of 4 entries. The recorder cut this transcript short (no reason given)." {
		t.Errorf("got %q", got)
	}
}
