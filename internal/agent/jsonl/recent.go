package jsonl

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"egg-checkpoint/checkpoint"
)

// RecentBytes is the most that EachSince reads of a file.
const RecentBytes = 4 << 20

// EachSince passes on the last lines of a file, from the first whose "timestamp" is after a time.
// It reads from the end, so the file's size does not matter. A compressed file is no longer written to, and gives no lines.
func EachSince(path string, since checkpoint.Time, visit func(text []byte) error) error {
	if strings.HasSuffix(path, ".zst") {
		return nil
	}
	tail, err := tailSince(path, since)
	if err != nil {
		return err
	}
	isRecent := false
	for text := range bytes.Lines(tail) {
		isRecent = isRecent || timeOf(text) > since
		if !isRecent || len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		if err := visit(text); errors.Is(err, ErrStop) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// tailSince returns whole lines from the end of a file. It takes more and more, until they reach back to a time.
func tailSince(path string, since checkpoint.Time) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	for length := int64(16 << 10); ; length *= 4 {
		tail := make([]byte, min(length, size))
		if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil || length >= size {
			return tail, err
		}
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
		if length >= RecentBytes || startsBy(tail, since) {
			return tail, nil
		}
	}
}

// startsBy reports whether the first of some lines that has a time is no later than a limit.
func startsBy(lines []byte, limit checkpoint.Time) bool {
	for text := range bytes.Lines(lines) {
		if at := timeOf(text); at != 0 {
			return at <= limit
		}
	}
	return false
}

func timeOf(text []byte) checkpoint.Time {
	type dated struct {
		At checkpoint.Time `json:"timestamp"`
	}
	if line := Parse[dated](text); line != nil {
		return line.At
	}
	return 0
}
