package claudecode

import (
	"strings"

	"egg-checkpoint/checkpoint/jsonscan"
	"egg-checkpoint/internal/agent"
)

// cellEdits returns a cell's source in both ways that a notebook's file may have it.
// Claude Code writes it as one string, and Jupyter saves it again as a string for each line.
func cellEdits(source string) []agent.Edit {
	if source == "" {
		return nil
	}
	var lines []byte
	for line := range strings.Lines(source) {
		lines = append(jsonscan.AppendQuote(lines, line), '\n')
	}
	return []agent.Edit{{New: string(jsonscan.AppendQuote([]byte(`"source": `), source))}, {New: string(lines)}}
}
