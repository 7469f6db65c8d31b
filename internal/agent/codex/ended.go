package codex

import (
	"bytes"
	"io"
	"os"

	"egg-checkpoint/internal/agent/jsonl"
)

// justFailed reports whether the end of a rollout has an exit code other than 0 for a call. Codex gives its hooks no exit code.
func justFailed(rollout, callID string) bool {
	const tailBytes = 1 << 20
	type completed struct {
		Payload struct {
			Item execution `json:"item"`
		} `json:"payload"`
	}
	file, err := os.Open(rollout)
	if err != nil {
		return false
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(size-tailBytes, 0), tailBytes))
	for text := range bytes.Lines(tail) {
		if !bytes.Contains(text, []byte(callID)) {
			continue
		}
		event := jsonl.Parse[completed](text)
		if event != nil && event.Payload.Item.ID == callID && event.Payload.Item.Code != nil {
			return *event.Payload.Item.Code != 0
		}
	}
	return false
}
