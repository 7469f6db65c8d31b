package claudecode

import (
	"testing"

	"egg-checkpoint/internal/testkit/readertest"
)

func TestOnlyAReplyOfAnUnknownKindIsALoss(t *testing.T) {
	got := readertest.Read(t, &Agent{}, readertest.File(t, "made-up.jsonl",
		`{"type":"user","timestamp":"2026-03-02T09:00:00Z","message":{"content":"Fix the tax"}}`,
		`{"type":"api-request-blob","message":{"role":"user","content":"Fix the tax"}}`,
		`{"type":"reply","message":{"role":"assistant","model":"m","usage":{"output_tokens":9}}}`))
	if got.BadLines != 1 || got.Usage.UnreadLines != 1 {
		t.Errorf("got %d bad lines and %+v", got.BadLines, got.Usage)
	}
}
