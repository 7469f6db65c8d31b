package checkpoint

import (
	"errors"
	"strings"
	"testing"
)

const required = `"id":"ckpt-aaaa0001","trigger_type":"commit","session_id":"s","created_at":"2026-03-02T09:00:00Z"`

func TestParseRefusesWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		``:                                      "cut off",
		`[]`:                                    "not a JSON object",
		`{} {}`:                                 "not valid JSON at byte 3",
		`{"id":"../x"}`:                         "id is not",
		`{` + required:                          "cut off",
		`{"schemaVersion":"3.1","id":7}`:        "its format is 3.1",
		`{` + required + `,"issue_number":"x"}`: "issue_number has the wrong type",
		`{` + required + `,"token_usage":{"input_tokens":-1}}`:          "impossible count",
		`{` + required + `,"x":` + strings.Repeat("[", 1_000_000) + `}`: "nested more than 500",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.60q) = %v, want %q", text, err, want)
		}
	}
}

func TestBracketsInTextAreNotNesting(t *testing.T) {
	content := strings.Repeat(`\\\"[{`, 2*MaxNesting) + `\\`
	if _, err := Parse([]byte(`{` + required + `,"x":"` + content + `","y":"` + content + `"}`)); err != nil {
		t.Error(err)
	}
}

func TestAHugeMessageIsRead(t *testing.T) {
	c, err := Parse([]byte(`{` + required + `,"transcript":{"messages":[{"role":"user","content":"` + strings.Repeat("x", 20<<20) + `"}]}}`))
	if err != nil || len(c.DistinctMessages()[0].Text()) != 20<<20 {
		t.Error("a 20 MB message was lost:", err)
	}
}

func TestParseIndexKeepsWhatItCan(t *testing.T) {
	index, err := ParseIndex([]byte(`{"checkpoints":[null,{` + required + `},{` + required + `},{"id":"ckpt-bbbb0001","pr_number":[]}]}`))
	if err != nil || len(index.Summaries) != 1 || index.Summaries[0].AgentType != UnknownAgent {
		t.Fatalf("got %+v, %v", index, err)
	}
	if len(index.Rejected) != 2 || index.Rejected[0].Name != "entry 1 of the index" || index.Rejected[1].Name != "ckpt-bbbb0001" {
		t.Errorf("rejected %+v", index.Rejected)
	}
	if _, err := ParseIndex([]byte(`{"schemaVersion":3,"checkpoints":[]}`)); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("version 3 gives %v", err)
	}
}

func TestASplitThatDisagreesWithTheTotalsIsIgnored(t *testing.T) {
	for split, wantParts := range map[string]int{"6": 2, "5": 1} {
		c, err := Parse([]byte(`{` + required + `,"token_usage":{"output_tokens":10,"by_model":[{"model":"a","output_tokens":4},{"model":"b","output_tokens":` + split + `}]}}`))
		if err != nil || len(c.TokensByModel()) != wantParts {
			t.Errorf("4 + %s of 10: got %v, %v", split, c.TokensByModel(), err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{` + required + `,"transcript":{"messages":[{"role":"user","content":"\ud83e"}]},"tool_calls":[{"parameters":{"command":1}}],"token_usage":{"by_model":[{}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Parse(data)
		if err != nil {
			return
		}
		if id, ok := IDFromPath(Path(c.ID)); !ok || id != c.ID || int64(len(c.DistinctMessages())) > c.Summarize().MessageCount {
			t.Errorf("accepted %q", data)
		}
		for _, part := range c.TokensByModel() {
			if !part.plausible() {
				t.Errorf("accepted %+v", part)
			}
		}
	})
}

func FuzzParseIndex(f *testing.F) {
	f.Add([]byte("\ufeff" + `{"schemaVersion":"2.1","checkpoints":[{` + required + `},7]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		index, _ := ParseIndex(data)
		for _, summary := range index.Summaries {
			if !ValidID(summary.ID) || summary.CreatedAt == 0 {
				t.Errorf("accepted %+v", summary)
			}
		}
	})
}

func TestMillionsOfRealObjectsAreWithinTheLimit(t *testing.T) {
	row := "[" + strings.Repeat(`{"path":"a","operation":"read"},`, 999) + "{}],"
	if err := checkShape([]byte("[" + strings.Repeat(row, 1100) + "[]]")); err != nil {
		t.Error(err)
	}
}
