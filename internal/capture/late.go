package capture

import (
	"context"
	"os"
	"time"

	"egg-checkpoint/internal/agent"
)

// lateWrites is how long an agent is given to finish its file.
const lateWrites = 500 * time.Millisecond

// awaitLateWrites holds back a note of a session's end that was made just now, since a flush may start with the hook.
func (r *Recorder) awaitLateWrites(ctx context.Context, path string, note *Note) {
	info, err := os.Stat(path)
	if err != nil || !r.Settings.Background || note.Labels.Commit != "" {
		return
	}
	select {
	case <-time.After(lateWrites - max(time.Since(info.ModTime()), 0)):
	case <-ctx.Done():
	}
}

// extentIn returns what a note stands for. The end of a session takes in what was written late, but not a later turn.
func (n *Note) extentIn(reader agent.Agent) agent.Extent {
	extent := n.Extent
	if writer, isLate := reader.(agent.LateWriter); isLate && n.Labels.Commit == "" && extent.Length > 0 {
		extent.Length = writer.EndOfTurn(extent.Path, extent.Length)
	}
	return extent
}
