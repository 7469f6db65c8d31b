package all_test

import (
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/all"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/readertest"
)

func TestARecentReadingHasTheCallsAfterATime(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world) {
		since := func(at checkpoint.Time) readertest.Captured {
			reading := testkit.Must(agent.ReadRecent(w.format(), w.main(t), at, nil))
			c, _, err := reading.Latest().Build(agent.Labels{}, "")
			testkit.Check(t, err)
			return readertest.Captured{Checkpoint: c}
		}
		whole := w.read(t)
		readertest.Want(t, since(0).Calls(), whole.Calls()...)

		messages := whole.Transcript.Messages
		endsFirstTurn := func(m checkpoint.Message) bool { return m.Text() == "The day has 24 hours now." }
		second := since(messages[slices.IndexFunc(messages, endsFirstTurn)].Timestamp)
		readertest.Want(t, second.Calls(), whole.Calls()[len(whole.ToolCalls)-1])
		if said := strings.Join(second.Said("tool_result"), " "); !strings.Contains(said, "[REDACTED:") {
			t.Errorf("the password is not redacted in %q", said)
		}
	})
}

func TestAStopSaysWhetherItIsTheLast(t *testing.T) {
	for _, c := range []struct {
		program, input string
		want           agent.Stop
		isForeign      bool
	}{
		{"claude-code", `{"background_tasks":[{"type":"shell"}]}`, agent.Stop{}, false},
		{"claude-code", `{"background_tasks":[{"type":"subagent"}]}`, agent.Stop{AwaitsSubagent: true}, false},
		{"claude-code", `{"transcript_path":"/s/events.jsonl","timestamp":1}`, agent.Stop{}, true},
		{"codex", `{"stop_hook_active":true}`, agent.Stop{IsAgain: true}, false},
		{"copilot-cli", `{"stop_hook_active":true}`, agent.Stop{IsAgain: true}, false},
		{"copilot-cli", `{"agentId":"helper"}`, agent.Stop{AwaitsSubagent: true}, false},
	} {
		input := testkit.Must(testkit.Must(all.Agents().Named(c.program)).Hooks().ReadInput(strings.NewReader(c.input)))
		if input.Stop() != c.want || input.IsForeign() != c.isForeign {
			t.Errorf("%s of %s gives %+v, and is foreign: %t", c.input, c.program, input.Stop(), input.IsForeign())
		}
	}
}
