package claudecode

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

// billed is a finished response of the model "main".
func billed(id, usage string) string {
	return fmt.Sprintf(`{"type":"assistant","sessionId":"s","timestamp":"2026-03-02T09:01:00Z","message":`+
		`{"id":%q,"model":"main","stop_reason":"end_turn","content":[{"type":"text","text":"Done."}],"usage":{%s}}}`+"\n", id, usage)
}

func toolGave(result string) string {
	return `{"type":"user","sessionId":"s","uuid":"r","timestamp":"2026-03-02T09:02:00Z","toolUseResult":{` + result +
		`},"message":{"content":[{"type":"tool_result","tool_use_id":"t","content":"ok"}]}}` + "\n"
}

func TestWhatIsBilledBesidePlainResponses(t *testing.T) {
	const (
		subagent = `{"type":"assistant","sessionId":"s","agentId":"a","isSidechain":true,"timestamp":"2026-03-02T09:01:30Z",` +
			`"message":{"id":"h","model":"helper","usage":{"input_tokens":7,"output_tokens":20}}}` + "\n"
		compacted = `{"type":"system","subtype":"compact_boundary","sessionId":"s","timestamp":"2026-03-02T09:03:00Z"}` + "\n"
		sideCall  = `{"uuid":"1","attachment":{"source":"compact","sent":{"model":"main"}}}` + "\n" +
			`{"uuid":"2","parentUuid":"1","timestamp":"2026-03-02T09:01:00Z",` +
			`"attachment":{"source":"compact","came":{"usage":{"output_tokens":500}}}}` + "\n"
	)
	advised := billed("b", `"output_tokens":10,"iterations":[{"type":"message","output_tokens":10},`+
		`{"type":"advisor_message","model":"wise","output_tokens":300}]`)
	unfinished := strings.NewReplacer(`"stop_reason":"end_turn",`, "", "Done.", strings.Repeat("word ", 100))
	for name, c := range map[string]struct{ lines, subagent, sideCalls, want, lacks string }{
		"an advisor": {lines: advised, want: "main:11 wise:300"},
		"a subagent's last response, only in its result": {
			lines: toolGave(`"agentId":"a","usage":{"input_tokens":9,"output_tokens":300}`), subagent: subagent, want: "helper:320 main:1",
		},
		"that response in both places": {
			lines: toolGave(`"agentId":"a","usage":{"input_tokens":7,"output_tokens":25}`), subagent: subagent, want: "helper:25 main:1",
		},
		"a subagent without lines": {lines: toolGave(`"agentId":"a","usage":{"output_tokens":25}`), want: "main:1", lacks: lacksSubagent},
		"a recorded compaction":    {lines: compacted, sideCalls: sideCall, want: "main:501"},
		"an unrecorded one":        {lines: compacted, want: "main:1", lacks: lacksCompaction},
		"a placeholder":            {lines: unfinished.Replace(billed("b", `"output_tokens":2`)), want: "main:3", lacks: lacksOutput},
		"a web search":             {lines: toolGave(`"durationSeconds":2,"searchCount":3`), want: "main:1 searches:3", lacks: lacksWebCalls},
		"one id for two turns":     {lines: said("s", "2", "again") + billed("a", `"output_tokens":10`), want: "main:11"},
	} {
		checkpoints, _, err := read(t, map[string]string{
			"s.jsonl":                   said("s", "1", "go") + billed("a", `"output_tokens":1`) + c.lines,
			"s/subagents/agent-a.jsonl": c.subagent, "s/subagents/model-calls/calls.jsonl.record": c.sideCalls,
		})
		testkit.Check(t, err)
		var got []string
		for _, part := range checkpoints[0].TokensByModel() {
			got = append(got, fmt.Sprintf("%s:%d", part.Model, part.Output))
		}
		for _, r := range checkpoints[0].Responses() {
			if r.WebSearches > 0 {
				got = append(got, fmt.Sprint("searches:", r.WebSearches))
			}
		}
		if lacks := strings.Join(checkpoints[0].Usage.Unrecorded, ";"); strings.Join(got, " ") != c.want || lacks != c.lacks {
			t.Errorf("%s: got %v, lacking %q", name, got, lacks)
		}
	}
}

func TestClaudeCodesOwnCostIsKeptUnlessItIsAGuess(t *testing.T) {
	session := said("s", "1", "go") + billed("a", `"output_tokens":1`)
	if got := only(t, session+`{"type":"cost-state","totalCostUSD":1.5}`+"\n").Usage.Reported; got == nil || got.Dollars != 1.5 {
		t.Errorf("got %v", got)
	}
	if got := only(t, session+`{"type":"cost-state","totalCostUSD":1.5,"hasUnknownModelCost":true}`+"\n").Usage.Reported; got != nil {
		t.Errorf("got %v", got)
	}
}

func TestATurnEndsAfterItsLateLinesAndBeforeTheNextPrompt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.jsonl")
	atHook, late := said("s", "1", "go"), billed("a", `"output_tokens":1`)
	testkit.WriteFile(t, path, atHook+late+said("s", "2", "again")+billed("b", `"output_tokens":1`))
	if got := new(Agent).EndOfTurn(path, int64(len(atHook))); got != int64(len(atHook+late)) {
		t.Errorf("got %d, want %d", got, len(atHook+late))
	}
}
