package agent

import (
	"fmt"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

func TestASessionHoldsNoMoreOutputThanACheckpointKeeps(t *testing.T) {
	session, filler := testkit.Must(NewReading()).Session("long"), strings.Repeat(".", resultBytes-100)
	session.Prompt("Read everything. "+filler, "1", 0)
	const outputs = largestCheckpoint/resultBytes + 50
	for i := range outputs {
		session.keepOutput(fmt.Sprint("start ", i, filler, "end ", i), 0)
	}
	held := 0
	for _, message := range session.messages {
		held += len(message.Content)
	}
	if held > largestCheckpoint {
		t.Errorf("it holds %d bytes", held)
	}
	stored := storedOf(t, session, Labels{})
	for _, want := range []string{"size_limit", "Read everything. " + filler, "start 0.", ".end 0", fmt.Sprint(".end ", outputs-1)} {
		if !strings.Contains(stored, want) {
			t.Errorf("the checkpoint lacks %.40q", want)
		}
	}
}
