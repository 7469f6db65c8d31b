package layout_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
)

func TestEncodeSortsIndentsAndWritesOnlyASCII(t *testing.T) {
	value := struct {
		Text  checkpoint.Label `json:"z"`
		Empty checkpoint.Label `json:"a"`
	}{Text: "é<🚀."}
	want := "{\n  \"a\": null,\n  \"z\": \"\\u00e9<\\ud83d\\ude80.\"\n}"
	if got := string(testkit.Must(layout.Encode(value))); got != want {
		t.Errorf("got %s", got)
	}
}

// The recorded index was written by egg's own recorder.
func TestAnIndexBuiltFromSummariesEqualsTheRecordedOne(t *testing.T) {
	recorded := testkit.Must(os.ReadFile(testkit.Data("store/index.json")))
	index := testkit.Must(layout.OpenIndex(recorded))
	index.Clear()
	for _, summary := range testkit.Must(checkpoint.ParseIndex(recorded)).Summaries {
		testkit.Check(t, index.Add(summary))
	}
	var want, got map[string]any
	testkit.Check(t, json.Unmarshal(recorded, &want))
	testkit.Check(t, json.Unmarshal(testkit.Must(index.Encode(1)), &got))
	want["last_updated"] = "1970-01-01T00:00:00.000001Z"
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

func TestAnIndexKeepsWhatItDoesNotUnderstand(t *testing.T) {
	index := testkit.Must(layout.OpenIndex([]byte(`{"theirs":"\ud83d","checkpoints":[{"odd":1.50}],"by_pr":{"7":["x"]},"by_repo":null}`)))
	testkit.Check(t, index.Add(checkpoint.Summary{Header: checkpoint.Header{ID: "y", PR: 7, Repo: "acme/shop"}}))
	got := strings.Join(strings.Fields(string(testkit.Must(index.Encode(1)))), "")
	for _, want := range []string{`"theirs":"\ud83d"`, `[{"odd":1.50},{`, `"by_pr":{"7":["x","y"]}`, `"by_repo":{"acme/shop":["y"]}`} {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
	if index.Dated() {
		t.Error("an index without last_updated is dated")
	}
}

func TestAnIndexOfTheWrongShapeIsRefused(t *testing.T) {
	for _, content := range []string{`[]`, `{}`, `{"checkpoints":null}`, `{"checkpoints":[],"by_pr":[1]}`} {
		if _, err := layout.OpenIndex([]byte(content)); err == nil {
			t.Errorf("%s is accepted", content)
		}
	}
}

func check(stored string) []string {
	return layout.Check(testkit.Must(checkpoint.Parse([]byte(stored))), []byte(stored))
}

func TestWhatEggRecordedBreaksNoRule(t *testing.T) {
	store := os.DirFS(testkit.Data("store"))
	for _, path := range testkit.Must(fs.Glob(store, "checkpoints/*/*.json")) {
		if broken := check(string(testkit.Must(fs.ReadFile(store, path)))); len(broken) > 0 {
			t.Errorf("%s: %v", path, broken)
		}
	}
}

func TestEachBrokenRuleIsNamedOnce(t *testing.T) {
	const sound = `{"id":"ckpt-aaaa0001","trigger_type":"commit","session_id":"s","created_at":NOW,"session_started_at":NOW,
		"session":{"session_id":"s","started_at":NOW}`
	for field, want := range map[string]string{
		`"commit_sha":"abcdef"`:   "commit_sha",
		`"push_sha":"ABCDEF0"`:    "push_sha",
		`"repo":"shop"`:           "repo",
		`"session_status":"done"`: "session_status",
		`"pipeline_phase":"test"`: "pipeline_phase",
		`"pr_number":0`:           "pr_number",
		`"tool_calls":null`:       "tool_calls is null",

		`"transcript":{"message_count":1}`:                             "transcript.messages",
		`"transcript":{"messages":[{"role":"robot","timestamp":NOW}]}`: "a message lacks",
		`"files_touched":[{"path":"a","operation":"move"}]`:            "a file lacks",
		`"tool_calls":[{"name":"a"},{"name":"b"}]`:                     "a tool call lacks",
		`"tool_calls":[{"name":"a","timestamp":NOW,"parameters":[]}]`:  "not an object",
		`"inter_agent_messages":[{"id":"m"}]`:                          "between agents",
	} {
		broken := check(strings.ReplaceAll(sound+","+field+"}", "NOW", `"2026-03-02T09:00:00Z"`))
		if len(broken) != 1 || !strings.Contains(broken[0], want) {
			t.Errorf("%s breaks %q, want only %q", field, broken, want)
		}
	}
	broken := check(`{"id":"ckpt-aaaa0001","trigger_type":"lunch","session_id":"s","created_at":"2026-03-02T09:00:00Z"}`)
	if len(broken) != 2 || !slices.Contains(broken, "trigger_type is not one of the format's") {
		t.Errorf("an odd trigger and no session break %q", broken)
	}
}

func TestTidyDropsOnlyWhatBreaksARule(t *testing.T) {
	got, problems := layout.Tidy(checkpoint.Header{CommitSHA: "HEAD", Repo: "acme/shop", Phase: "plan", Issue: -1, PR: 7})
	if want := (checkpoint.Header{Repo: "acme/shop", Phase: "plan", PR: 7}); got != want || len(problems) != 1 {
		t.Errorf("got %+v, %q", got, problems)
	}
}
