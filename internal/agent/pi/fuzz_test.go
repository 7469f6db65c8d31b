package pi

import (
	"testing"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/testkit/readertest"
)

func FuzzEntries(f *testing.F) {
	const start = `{"type":"session","id":"made-up","timestamp":"2026-03-02T09:00:00Z","cwd":"/srv/shop"}`
	entry := func(fields string) string { return `{"id":"1","timestamp":"2026-03-02T09:01:00Z",` + fields + "}\n" }
	f.Add(entry(asked) + entry(called("bash", `{"command":"go test"}`)) + entry(answered(`"isError":true`)))
	f.Add(entry(asked) + entry(called("edit", `{"path":"a.go","oldText":"a","newText":"b"}`)) + entry(`"type":"compaction"`))
	f.Fuzz(func(t *testing.T, lines string) {
		_, _ = readertest.Try(t, New(), agent.Extent{Path: readertest.File(t, "s.jsonl", start, lines)})
	})
}
