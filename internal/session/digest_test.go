package session

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/text"
)

func of(fields string) Digest {
	c := testkit.Must(checkpoint.Parse([]byte(`{"id":"ckpt-00000001","trigger_type":"commit","session_id":"s","created_at":"2026-03-02T09:00:00Z",` + fields + `}`)))
	return DigestOf(ConversationOf(c))
}

func TestAFailureIsFixedOnlyByALaterSuccessOfTheSameCall(t *testing.T) {
	call := func(command, success string) string {
		return `{"name":"Bash","parameters":{"command":"` + command + `"},"success":` + success + `}`
	}
	failures := of(`"tool_calls":[` + call("a", "false") + `,` + call("b", "false") + `,` + call("a", "true") + `,` +
		call("b", "true") + `,` + call("b", "false") + `,` + call("b", "null") + `]`).Failures
	if len(failures) != 2 || !failures[0].Fixed || failures[1].Fixed || failures[1].Count != 2 {
		t.Errorf("got %+v", failures)
	}
}

func TestAnchorsOfAnyShape(t *testing.T) {
	got := of(`"anchors":[7, {"task":{"description":"Add refunds"},"decisions":"Use cents","errors_encountered":["disk full",{"error":"lint"}],
		"progress":[{"step":"code","state":"working"},{"step":"test","state":"pending"}]},
		{"task":9,"decisions":[{"decision":"Lock","reason":"simple"},{"odd":1}],"errors_encountered":[{"error":"lint","resolved":true}],"progress":{"step":"code","state":"done"}}]`)
	want := Digest{HasAnchors: true, Task: "Add refunds", Decisions: []string{"Use cents", "Lock: simple", `{"odd":1}`}, Errors: []string{"disk full"}, Remaining: []string{"test"}}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

func TestTaskAndLastWord(t *testing.T) {
	got := of(`"transcript":{"messages":[{"role":"user","content":"<system-reminder>x</system-reminder>"},{"role":"user","content":"Do it"},
		{"role":"assistant","content":"Done"},{"role":"assistant","content":"Wait"},{"role":"assistant","content":"Done"}]}`)
	if got.Task != "Do it" || got.LastWord != "Done" {
		t.Errorf("got %+v", got)
	}
}

func TestClip(t *testing.T) {
	for content, want := range map[string]string{"日本語\n": "日本語", "日本語です": "日本…", "abcd": "ab…"} {
		if got := text.Clip(content, 3); got != want {
			t.Errorf("text.Clip(%q) = %q", content, got)
		}
	}
}

func TestASettledNoteIsOpenAgainWhenItComesBack(t *testing.T) {
	d := of(`"anchors":[{"progress":["a","b","c"]},{"progress":[{"step":"a","state":"done"},{"step":"b","state":"done"}]},
		{"progress":["a","c"]}]`)
	if got := strings.Join(d.Remaining, " "); got != "c a" {
		t.Errorf("got %q", got)
	}
}
