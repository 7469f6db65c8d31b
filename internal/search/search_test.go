package search

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/testkit"
)

// search ranks sessions of one checkpoint each, as an answerer does with its index.
func search(q *Query, sessions ...[]Passage) []Result {
	var counter Counter
	documents, postings := make([]Document, len(sessions)), make([][]Posting, len(q.Terms))
	for d, passages := range sessions {
		documents[d] = Document{d, counter.Count(passages, func(term string, counts Counts) {
			if at := slices.Index(q.Terms, term); at >= 0 {
				postings[at] = append(postings[at], Posting{int32(d), counts})
			}
		})}
	}
	results, _, _ := Rank(q, documents, postings).Best(0, func(d int) ([]Passage, error) { return sessions[d], nil })
	return results
}

func only(field Field, text string) []Passage { return []Passage{{field, 1, text}} }

func TestWhatAQueryFinds(t *testing.T) {
	for _, c := range []struct{ query, text, want string }{
		{"retrying locks", "The lock is retried.", "The «lock» is «retried»."},
		{"http server", "call newHTTPServer_init now", "call «newHTTPServer_init» now"},
		{"parseConfig", "func parse_config()", "func «parse_config»()"},
		{"parseConfig", "parse the file", ""},
		{"cafe", "Le CAFÉ", "Le «CAFÉ»"},
		{"1a2b3c4", "commit 1a2b3c4d5e6f", "commit «1a2b3c4d5e6f»"},
		{"数据库", "连接数据库失败", "连接«数据库»失败"},
		{"データベース 接続", "ﾃﾞｰﾀﾍﾞｰｽへの接続に失敗", "«ﾃﾞｰﾀﾍﾞｰｽ»への«接続»に失敗"},
		{"数据库", "数学和仓库", ""},
		{`"lock timeout"`, "a Lock Timeout again", "a «Lock Timeout» again"},
		{`"lock timeout"`, "timeout of the lock", ""},
		{"\"résumé uploads\"", "the re\u0301sume\u0301 uploads", "the «re\u0301sume\u0301 uploads»"},
		{"\"re\u0301sume\u0301 uploads\"", "the résumé uploads", "the «résumé uploads»"},
		{"NOT", "it is not here", "it is «not» here"},
		{"lock", "a «lock»", "a ‹«lock»›"},
	} {
		got := ""
		if results := search(testkit.Must(ParseQuery(c.query)), only(Answer, c.text)); len(results) > 0 {
			got = results[0].Snippet
		}
		if got != c.want {
			t.Errorf("%q in %q gives %q, want %q", c.query, c.text, got, c.want)
		}
	}
}

func TestWhatRanksFirst(t *testing.T) {
	filler := strings.Repeat(" filler", 40)
	for name, c := range map[string]struct{ worse, better []Passage }{
		"said above printed": {only(Output, strings.Repeat("flaky lock ", 50)), only(Prompt, "the flaky lock")},
		"more of the words":  {only(Prompt, "lock lock lock"), only(Prompt, "flaky old lock")},
		"words together":     {only(Answer, "flaky"+filler+" lock"), only(Answer, "flaky lock"+filler)},
	} {
		if results := search(testkit.Must(ParseQuery("lock flaky")), c.worse, c.better); len(results) != 2 || results[0].Document != 1 {
			t.Errorf("%s: got %+v", name, results)
		}
	}
}

func TestOddQueries(t *testing.T) {
	for _, text := range []string{"", " ", "?!*", `""`, "___"} {
		if _, err := ParseQuery(text); !errors.Is(err, ErrNoWords) {
			t.Errorf("%q: got %v", text, err)
		}
	}
	for text, note := range map[string]string{
		"lock AND retry": "not an operator", "lock -retry": "not an operator", strings.Repeat("lock ", 100_000): "too long",
	} {
		if q := testkit.Must(ParseQuery(text)); len(q.Notes) != 1 || !strings.Contains(q.Notes[0], note) {
			t.Errorf("%.20q: got the notes %q", text, q.Notes)
		}
	}
}

func TestPassagesHaveTheirFieldAndEntry(t *testing.T) {
	c := testkit.Must(checkpoint.Parse([]byte(`{"schemaVersion":"2.0","id":"ckpt-aaaa0001","trigger_type":"commit","session_id":"s",
	"agent_type":"coder","created_at":"2026-03-02T09:10:00Z","title":"Refunds",
	"transcript":{"messages":[{"role":"user","content":"Add refunds","uuid":"u"}]},
	"tool_calls":[{"name":"Bash","parameters":{"command":"make","description":"Build it"},"result_summary":"no rule","success":false}]}`)))
	want := []Passage{
		{Title, 0, "Refunds"}, {Prompt, 1, "Add refunds"},
		{Command, 2, "make"}, {Intent, 2, "Build it"}, {Parameter, 2, "Bash"}, {Error, 2, "no rule"},
	}
	if got := PassagesOf(session.ConversationOf(c), session.Title(c)); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func FuzzSearch(f *testing.F) {
	f.Add(`"lock timeout" retry`, "a lock timeout, retried")
	f.Add("接続 HTTPServer", "接続\xff newHTTPServer")
	f.Add(`"?" İß`, "? İß")
	f.Fuzz(func(t *testing.T, typed, text string) {
		q, err := ParseQuery(typed)
		if err != nil {
			return
		}
		for _, result := range search(q, only(Answer, text)) {
			if strings.Contains(result.Snippet, "\n") || utf8.ValidString(text) && !utf8.ValidString(result.Snippet) {
				t.Errorf("the snippet is %q", result.Snippet)
			}
		}
	})
}

func TestOnlyWhatThePersonTyped(t *testing.T) {
	recorded := func(role, said string, calls ...checkpoint.ToolCall) []Passage {
		messages := []checkpoint.Message{{Role: role, Content: checkpoint.Label(said), UUID: "u"}}
		c := &checkpoint.Checkpoint{Transcript: &checkpoint.Transcript{Messages: messages}, ToolCalls: calls}
		return PassagesOf(session.ConversationOf(c), session.Title(c))
	}
	sessions := [][]Passage{
		recorded("assistant", "I will mock the database."),
		recorded("user", "Implement the following plan:\n\n# Mock the database"),
		recorded("user", "Never mock the database."),
		recorded("user", "Go on.", checkpoint.ToolCall{Name: "Edit", Outcome: checkpoint.Declined, Said: "Do not mock the database."}),
		append(recorded("user", "A database, no mock."), only(Answer, "Then I cannot mock the database.")...),
	}
	for query, want := range map[string][]int{"mocked databases": {2, 3, 4}, `"mock the database"`: {2, 3}} {
		var got []int
		for _, result := range search(testkit.Must(ParseQuery(query)).OnlyTyped(), sessions...) {
			got = append(got, result.Document)
			if result.Field != "prompt" || !strings.Contains(result.Snippet, OpenMark) {
				t.Errorf("%s quotes %+v", query, result.Match)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s finds %v, want %v", query, got, want)
		}
	}
}
