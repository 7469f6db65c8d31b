package search

import (
	"encoding/json"
	"slices"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
)

func TestWhatThisProgramPrintedIsNotFoundAgain(t *testing.T) {
	const table, answer = "pelican retries", `{"checkpoints": [{"id": "ckpt-0a1b2c3d", "title": "pelican retries"}]}`
	for _, c := range []struct {
		tool, command, printed string
		isFound                bool
	}{
		{"Bash", "egg-checkpoint search queue", table, false},
		{"Bash", "cd shop && NO_COLOR=1 timeout 30 ~/bin/egg-checkpoint list 2>&1 | head -5; echo done", table, false},
		{"Bash", "bash -lc 'egg-checkpoint context'", table, false},
		{"mcp__checkpoints__search", "", table, false},
		{"egg-checkpoint_search", "", table, false},
		{"mcp__memory__search", "", answer, false},
		{"Bash", "egg-checkpoint list; cat NOTES", table, true},
		{"Bash", "grep -r egg-checkpoint docs", table, true},
		{"mcp__training__list_checkpoints", "", table, true},
	} {
		call := checkpoint.ToolCall{Name: c.tool, Command: c.command, Parameters: json.RawMessage(`{}`), Result: checkpoint.Label(c.printed)}
		passages := PassagesOf(session.ConversationOf(&checkpoint.Checkpoint{ToolCalls: []checkpoint.ToolCall{call}}), "")
		if got := slices.ContainsFunc(passages, func(p Passage) bool { return p.Text == c.printed }); got != c.isFound {
			t.Errorf("%s %q: found is %v", c.tool, c.command, got)
		}
	}
}
