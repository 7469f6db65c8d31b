package capture

import (
	"context"
	"os"
	"time"
)

// LateWriter is a Format whose agent may write the end of a session's last turn after it has run its hook.
type LateWriter interface {
	// EndOfTurn returns the length of a transcript with the rest of the turn that was under way at some length.
	EndOfTurn(path string, length int64) int64
}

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
func (n *Note) extentIn(format Format) Extent {
	extent := n.Extent
	if writer, isLate := format.(LateWriter); isLate && n.Labels.Commit == "" && extent.Length > 0 {
		extent.Length = writer.EndOfTurn(extent.Path, extent.Length)
	}
	return extent
}
