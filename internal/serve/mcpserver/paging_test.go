package mcpserver

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/testkit"
)

type line struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

type lines struct {
	Lines []line `json:"lines"`
	ask.Meta
	Next string `json:"next_cursor,omitzero"`
}

// pagesOf follows the cursors to the end, and checks each page's size as it is sent.
func pagesOf(t *testing.T, whole []line) (got []line, pages int) {
	t.Helper()
	for start := (cursor{}); pages < 100; {
		answer := &lines{Lines: whole}
		data := testkit.Must(page(answer, []string{"lines"}, window{start: start}.place(answer)))
		if sent := testkit.Must(json.Marshal(resultOf(data))); len(sent) > MaxResult {
			t.Fatalf("a page has %d bytes", len(sent))
		}
		var received lines
		testkit.Check(t, json.Unmarshal(data, &received))
		got, pages, start = append(got, received.Lines...), pages+1, cursor{}
		if received.Next == "" {
			return got, pages
		}
		testkit.Check(t, start.parse(received.Next))
	}
	t.Fatal("the pages do not end")
	return nil, 0
}

func TestPagesMakeUpTheWholeAnswer(t *testing.T) {
	var whole []line
	for i := range 300 {
		whole = append(whole, line{fmt.Sprint(i), strings.Repeat("x", i)})
	}
	if got, pages := pagesOf(t, whole); !slices.Equal(got, whole) || pages < 2 {
		t.Errorf("got %d lines in %d pages", len(got), pages)
	}
}

func TestATextLongerThanAPageComesInParts(t *testing.T) {
	long := strings.Repeat("語\"\n", 9000)
	got, _ := pagesOf(t, []line{{"a", "short"}, {"b", long}, {"c", "last"}})
	joined := map[string]string{}
	for _, part := range got {
		joined[part.Label] += part.Text
	}
	if joined["a"] != "short" || joined["b"] != long || joined["c"] != "last" {
		t.Errorf("got %d of %d bytes", len(joined["b"]), len(long))
	}
}

func TestALabelLongerThanAPageIsCutWithAMark(t *testing.T) {
	got, _ := pagesOf(t, []line{{Label: strings.Repeat("x", 2*MaxResult)}})
	if len(got) != 1 || !strings.HasSuffix(got[0].Label, "…") {
		t.Errorf("got %.80v", got)
	}
}

func TestArgumentsAsModelsSendThem(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"issue":7,"by":["day","model"],"branch":null,"cursor":""}`: "by=day%2Cmodel&issue=7",
		`{"isue":7}`: `unknown argument "isue"`,
		`[7]`:        "the arguments must be a JSON object",
	} {
		values, err := valuesOf(ask.Cost, json.RawMessage(arguments))
		if values.Encode() != want && !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, %v", arguments, values, err)
		}
	}
}
