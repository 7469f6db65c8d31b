package all_test

import (
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/readertest"
)

func TestASessionThatBreaksOffAtACallDidNotComplete(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world) {
		whole := w.read(t)
		if whole.Status != checkpoint.StatusCompleted {
			t.Errorf("the whole session is %s", whole.Status)
		}
		extent := agent.Extent{Path: w.main(t), Until: whole.ToolCalls[0].Timestamp}
		if w.program == checkpoint.ClaudeCode {
			t.Skip("its own file is bounded by its length; the script endings cuts one")
		}
		if cut := testkit.Must(readertest.Try(t, w.format(), extent)); cut.Status != checkpoint.StatusExpired {
			t.Errorf("up to its first call it is %s", cut.Status)
		}
	})
}
