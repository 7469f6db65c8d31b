package checkpoint

import (
	"bytes"
	"fmt"

	"egg-checkpoint/checkpoint/jsonscan"
)

// Limits on what is read. Real checkpoints reach 4 MB, and real indexes 10 MB.
const (
	MaxCheckpointSize = 64 << 20
	MaxIndexSize      = 256 << 20
	MaxNesting        = jsonscan.MaxNesting
	MaxEntries        = jsonscan.MaxEntries
)

// checkShape refuses JSON that is too deep or too wide, before any memory is spent on it.
func checkShape(data []byte) error {
	if len(data) < 2*MaxEntries && bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= MaxNesting {
		return nil
	}
	var commas [MaxNesting + 1]int32
	for i, depth, objects := 0, 0, 0; i < len(data); i++ {
		switch data[i] {
		case '{', '[':
			if depth++; depth > MaxNesting {
				return fmt.Errorf("JSON is nested more than %d levels deep", MaxNesting)
			}
			commas[depth] = 0
			if data[i] == '{' {
				objects++
			}
		case '}', ']':
			depth = max(depth-1, 0)
		case ',':
			commas[depth]++
		case '"':
			i = closingQuote(data, i)
		default:
			continue
		}
		if commas[depth] >= MaxEntries || objects > max(MaxEntries, i/jsonscan.SmallestRealObject) {
			return fmt.Errorf("JSON has more than %d entries in a list, or nearly empty objects", MaxEntries)
		}
	}
	return nil
}

func closingQuote(data []byte, opening int) int {
	for at := opening; ; {
		next := bytes.IndexByte(data[at+1:], '"')
		if next < 0 {
			return len(data)
		}
		at += 1 + next
		backslashes := 0
		for data[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
}
