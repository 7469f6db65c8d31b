package claudecode

import "egg-checkpoint/internal/capture"

func (r *fileReader) resultOf(b block) capture.Result {
	return capture.Result{CallID: b.ToolUseID, Text: r.outputOf(b), Failed: b.IsError, At: r.clock}
}
