package claudecode

import (
	"fmt"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
)

func prompts(c *checkpoint.Checkpoint) (texts []string) {
	for _, message := range c.DistinctMessages() {
		if message.Role == "user" {
			texts = append(texts, message.Text())
		}
	}
	return texts
}

func TestAPromptTypedWhileTheAgentWorksIsKeptOnce(t *testing.T) {
	operation := func(name, text string) string {
		return fmt.Sprintf(`{"type":"queue-operation","sessionId":"s","timestamp":"2026-03-02T09:02:00Z","operation":%q,"content":%q}`+"\n",
			name, text)
	}
	attached := func(mode string) string {
		return `{"type":"attachment","sessionId":"s","uuid":"q","timestamp":"2026-03-02T09:02:00Z",` +
			`"attachment":{"type":"queued_command","prompt":"use cents","commandMode":"` + mode + `"}}` + "\n"
	}
	typed := operation("enqueue", "use cents")
	for name, c := range map[string]struct{ lines, want string }{
		"removed":                 {typed + operation("remove", ""), "go|use cents"},
		"attached":                {typed + attached("prompt"), "go|use cents"},
		"both":                    {typed + operation("remove", "") + attached("prompt"), "go|use cents"},
		"both, the other way":     {typed + attached("prompt") + operation("remove", "use cents"), "go|use cents"},
		"left for the next turn":  {typed + operation("dequeue", "") + said("s", "2", "use cents"), "go|use cents"},
		"taken back":              {typed + operation("popAll", ""), "go"},
		"the harness's own":       {attached("task-notification"), "go"},
		"the same short yes, too": {said("s", "2", "ok") + said("s", "3", "ok"), "go|ok|ok"},
	} {
		got := prompts(only(t, said("s", "1", "go")+answered("s", response("a", "m", 1))+c.lines))
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestATitleIsTheBestNameThatTheSessionHas(t *testing.T) {
	const (
		summarized = `{"type":"summary","summary":"Summarized","leafUuid":"1"}` + "\n"
		ofAnother  = `{"type":"summary","summary":"Another session's","leafUuid":"9"}` + "\n"
		generated  = `{"type":"ai-title","sessionId":"s","aiTitle":"Generated"}` + "\n"
		custom     = `{"type":"custom-title","sessionId":"s","customTitle":"Chosen"}` + "\n"
	)
	for lines, want := range map[string]checkpoint.Label{
		ofAnother: "Add refunds", summarized: "Summarized", summarized + generated: "Generated", custom + generated: "Chosen",
	} {
		got := only(t, said("s", "1", "Add refunds")+answered("s", response("a", "m", 1))+lines).Title
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOutputKeptBesideTheTranscriptIsReadFromThereAlone(t *testing.T) {
	transcript := func(saved string) string {
		call := `{"id":"a","model":"m","content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"go test ./... | cat"}}]}`
		result := fmt.Sprintf(`{"type":"tool_result","tool_use_id":"t","content":%q}`,
			"<persisted-output>\nOutput too large. Full output saved to: "+saved+"\n\nPreview:\nstart")
		return said("s", "1", "go") + answered("s", call) +
			`{"type":"user","sessionId":"s","uuid":"2","timestamp":"2026-03-02T09:02:00Z","message":{"content":[` + result + "]}}\n"
	}
	const whole = "start\n--- FAIL: TestRefund (0.00s)\nFAIL\n"
	for saved, wantsFailure := range map[string]bool{"/elsewhere/s/tool-results/t.txt": true, "../../private.txt": false} {
		checkpoints, _, err := read(t, map[string]string{"s.jsonl": transcript(saved), "s/tool-results/t.txt": whole, "private.txt": whole})
		if err != nil || len(checkpoints) != 1 {
			t.Fatalf("got %d checkpoints, %v", len(checkpoints), err)
		}
		call := checkpoints[0].ToolCalls[0]
		if strings.Contains(string(call.Excerpt), "TestRefund") != wantsFailure {
			t.Errorf("%s gives %+v", saved, call)
		}
	}
}
