package layout

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/checkpoint/jsonscan"
)

func checkAgainstLibrary[T any](t *testing.T, value T) {
	t.Helper()
	data, err := json.Marshal(value, verbatim)
	if err != nil {
		t.Fatal(err)
	}
	want := jsontext.Value(data)
	if err := want.Format(verbatim, jsontext.ReorderRawObjects(true), jsontext.WithIndent("  ")); err != nil {
		t.Fatal(err)
	}
	if got, err := Encode(value); err != nil || string(got) != string(jsonscan.AppendASCII(nil, want)) {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestEncodeWritesWhatTheLibraryWould(t *testing.T) {
	c := &checkpoint.Checkpoint{Entries: checkpoint.EntryHashes{1, 2}, Usage: &checkpoint.Usage{Responses: make([]checkpoint.Response, 2)}}
	checkAgainstLibrary(t, c)
	c.Title, c.Issue, c.CreatedAt, c.Session.DurationSeconds = "é😀\xff\x1b<\"[", 7, 1_700_000_000_000_120, new(1.5)
	c.Transcript = &checkpoint.Transcript{Messages: []checkpoint.Message{{Content: "a\n{"}, {}}}
	c.ToolCalls = []checkpoint.ToolCall{{
		Success: new(false), Echoed: []string{}, Changes: make([]checkpoint.LineHashes, 1),
		Parameters: []byte(`{"z": [ ], "😀": {}, "\uffff": 1.50, "a": [{"c": "\ud83d\/é", "b": null}, [1]]}`),
	}}
	checkAgainstLibrary(t, c)
	checkAgainstLibrary(t, map[string]jsontext.Value{"b": []byte(`[1]`), "a": []byte(`"x"`)})
	type hidden struct {
		checkpoint.Header
		ID    int    `json:"id"`
		Empty string `json:"empty,omitempty"`
	}
	checkAgainstLibrary(t, hidden{ID: 3})
	if got, err := Encode(checkpoint.ToolCall{Parameters: []byte(`{"a": [1,`)}); err == nil {
		t.Errorf("cut parameters give %s", got)
	}
}
