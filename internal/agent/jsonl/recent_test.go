package jsonl

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

func TestEachSinceTakesWholeLinesFromTheEnd(t *testing.T) {
	const lines, lineBytes = 6000, 1000
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	timeOfLine := func(line int) time.Time { return start.Add(time.Duration(line) * time.Second) }
	var content strings.Builder
	for line := range lines {
		opening := fmt.Sprintf(`{"timestamp":%q,"text":"`, timeOfLine(line).Format(time.RFC3339))
		content.WriteString(opening + strings.Repeat("x", lineBytes-len(opening)-3) + "\"}\n")
	}
	path := t.TempDir() + "/long.jsonl"
	testkit.WriteFile(t, path, content.String())
	for since, want := range map[int]int{lines - 1: 0, lines - 2: 1, lines - 501: 500, -1: RecentBytes / lineBytes} {
		got := 0
		testkit.Check(t, EachSince(path, checkpoint.At(timeOfLine(since)), func(text []byte) error {
			if got++; len(text) != lineBytes {
				t.Fatalf("a line is cut: %s", text)
			}
			return nil
		}))
		if got != want {
			t.Errorf("%d lines follow line %d, want %d", got, since, want)
		}
	}
}
