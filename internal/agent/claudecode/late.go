package claudecode

import (
	"bytes"
	"io"
	"os"
)

// EndOfTurn implements agent.LateWriter. The last lines of a response, and Claude Code's own cost, may follow the hook.
func (*Agent) EndOfTurn(path string, length int64) int64 {
	const enough = 4 << 20
	file, err := os.Open(path)
	if err != nil {
		return length
	}
	defer file.Close()
	added, _ := io.ReadAll(io.NewSectionReader(file, length, enough))
	for text := range bytes.Lines(added) {
		l := parseLine(text)
		isNextTurn := l != nil && (l.Type == "user" || l.Type == "queue-operation")
		if isNextTurn || !bytes.HasSuffix(text, []byte("\n")) {
			break
		}
		length += int64(len(text))
	}
	return length
}
