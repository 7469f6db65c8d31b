package forget

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
)

// stored is made up. Each place that can hold words has "private" in it.
const stored = `{"id":"ckpt-aaaa0001","trigger_type":"commit","session_id":"s","branch":"refunds","agent_type":"coder",
	"created_at":"2026-03-02T10:00:00Z","session_started_at":"2026-03-02T09:00:00Z","title":"private","checkout_path":"/private",
	"session":{"session_id":"s","started_at":"2026-03-02T09:00:00Z","model":"m","container_id":"private","note":"private"},
	"transcript":{"messages":[{"role":"user","content":"private"}]},"files_touched":[{"path":"private"}],"anchors":{"task":"private"},
	"tool_calls":[{"name":"private"}],"inter_agent_messages":[{"body":"private"}],"a_later_key":"private",
	"token_usage":{"output_tokens":7,"note":"private",
		"responses":[{"timestamp":"2026-03-02T09:30:00Z","branch":"cart","output_tokens":7}]}}`

var original = testkit.Must(checkpoint.Parse([]byte(stored)))

func TestAMarkerKeepsTheSpendAndNoWords(t *testing.T) {
	runs := Runs{"s": {{At: original.Session.StartedAt}}}
	marker := testkit.Must(runs.Marker(original.Summarize(), []byte(stored), 5))
	c := testkit.Must(checkpoint.Parse(marker.Content))
	if bytes.Contains(marker.Content, []byte("private")) || len(layout.Check(c, marker.Content)) > 0 || c.Summarize() != marker.Summary {
		t.Errorf("the marker is %s", marker.Content)
	}
	if !slices.Equal(c.Responses(), original.Responses()) || len(c.Responses()) != 1 || c.ForgottenAt != 5 || c.Branch != "refunds" {
		t.Errorf("the marker is %s", marker.Content)
	}
	if again := testkit.Must(runs.Marker(marker.Summary, marker.Content, 9)); !bytes.Equal(again.Content, marker.Content) {
		t.Errorf("forgetting it again gives %s", again.Content)
	}
}

func TestOnlyTheNamedRunsGetMarkersAndSoDoTheirSessionsDamagedFiles(t *testing.T) {
	for _, runs := range []Runs{{"other": {{At: original.Session.StartedAt}}}, {"s": {{At: 1}}}, {"s": {{original.Session.StartedAt, []string{"acme/site"}}}}} {
		if marker := testkit.Must(runs.Marker(original.Summarize(), []byte(stored), 5)); marker != nil {
			t.Errorf("%v replaces it", runs)
		}
	}
	marker := testkit.Must(Runs{"s": {{At: 0}}}.Marker(original.Summarize(), []byte(stored[:300]), 5))
	if problems := layout.Check(testkit.Must(checkpoint.Parse(marker.Content)), marker.Content); len(problems) > 0 {
		t.Error(problems)
	}
}

func TestAForgottenRunThatGoesOnAddsOnlyMarkersButALaterRunIsStored(t *testing.T) {
	markers := []checkpoint.Summary{original.Marker(5).Summarize()}
	admit := func(known []checkpoint.Summary, content string) *Marker {
		return testkit.Must(Admit(known, func() ([]byte, error) { return []byte(content), nil }))
	}
	if marker := admit(markers, strings.ReplaceAll(stored, "T10:", "T11:")); marker == nil || marker.Summary.TotalTokens != 7 {
		t.Errorf("the same run gives %+v", marker)
	}
	if admit(markers, strings.ReplaceAll(stored, "03-02", "03-03")) != nil || admit([]checkpoint.Summary{original.Summarize()}, stored) != nil {
		t.Error("a run that was not forgotten lost its words")
	}
}

// A marker keeps these parts whole, so a new text in one of them is kept too.
func TestEachTextThatAMarkerKeepsWasChosen(t *testing.T) {
	chosen := strings.Fields(`ID Trigger Status SessionID CommitSHA Branch AgentType Phase Pipeline Repo Title Person Program
		ContainerID Role Model AgentVersion Mode Region Unrecorded`)
	var visit func(name string, kind reflect.Type)
	visit = func(name string, kind reflect.Type) {
		switch kind.Kind() {
		case reflect.Struct:
			for field := range kind.Fields() {
				visit(field.Name, field.Type)
			}
		case reflect.Slice, reflect.Pointer:
			visit(name, kind.Elem())
		case reflect.String, reflect.Map, reflect.Uint8:
			if !slices.Contains(chosen, name) {
				t.Errorf("%s would outlive `forget`: clear it in Checkpoint.Marker if it can hold words, and list it here", name)
			}
		}
	}
	for _, part := range []any{checkpoint.Header{}, checkpoint.Session{}, checkpoint.Usage{}} {
		visit("", reflect.TypeOf(part))
	}
}
