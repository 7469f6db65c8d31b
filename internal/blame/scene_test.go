package blame

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
)

// All code and sessions in these tests are made up.
const (
	tax = `// Tax is rounded half up, once for each order.
func Tax(cents int, country string) int {
	return (cents*rates[country] + 50) / 100
}`
	refund = `// Refund gives back what the customer paid.
func Refund(order Order) error {
	return ledger.Credit(order.Customer, order.Cents)
}`
)

func minute(n int) time.Time { return time.Date(2026, 3, 2, 9, n, 0, 0, time.UTC) }

// change is a call of any agent's tool, as `capture` stores it.
func change(at int, name, before, after string) checkpoint.ToolCall {
	hashes := checkpoint.LineHashes{Path: "/src/shop/" + name, Before: HashText(before).String(), After: HashText(after).String()}
	return checkpoint.ToolCall{Name: "patch", Success: new(true), Timestamp: checkpoint.At(minute(at)), Changes: []checkpoint.LineHashes{hashes}}
}

// oldCall is a call in a checkpoint without hashes.
func oldCall(at int, tool string, parameters map[string]string, result string) checkpoint.ToolCall {
	encoded, _ := json.Marshal(parameters)
	return checkpoint.ToolCall{
		Name: tool, Parameters: encoded, Success: new(true), Result: checkpoint.Label(result), Timestamp: checkpoint.At(minute(at)),
	}
}

func ran(at int, command, printed string) checkpoint.ToolCall {
	return oldCall(at, "Bash", map[string]string{"command": command}, printed)
}

func sessionNamed(id string, calls ...checkpoint.ToolCall) SessionWork {
	c := &checkpoint.Checkpoint{CheckoutPath: "/src/shop", ToolCalls: calls}
	c.ID, c.SessionID, c.CreatedAt = "ckpt-"+id, id, calls[len(calls)-1].Timestamp
	return SessionWorkOf(c)
}

func origin(at int, name string) *Origin {
	return &Origin{SHA: fmt.Sprintf("abcdef%02d00", at), Authored: minute(at), Committed: minute(at), Names: []string{name}}
}

// committed returns the lines of a text that came in with one commit.
func committed(at int, name, text string) (lines []Line) {
	from := origin(at, name)
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, Line{Text: line, Origin: from})
	}
	return lines
}

// owners has a character for each line: the first of its session's id, or a dash.
func owners(lines []Line, writers ...SessionWork) string {
	var marks strings.Builder
	for _, stretch := range TraceFile(lines, writers) {
		marks.WriteString(strings.Repeat(string(stretch.SessionID + "-")[:1], stretch.End-stretch.Start+1))
	}
	return marks.String()
}
