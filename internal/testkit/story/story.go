// Package story writes a short, made-up session for a test, one step at a time.
package story

import (
	"fmt"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/output"
)

// Session is a checkpoint that grows. Each step takes a second.
type Session struct{ *checkpoint.Checkpoint }

// New starts a session on a day of March 2026.
func New(id string, day int) Session {
	c := &checkpoint.Checkpoint{Transcript: &checkpoint.Transcript{}}
	c.ID, c.SessionID, c.CreatedAt = "ckpt-"+id, id, checkpoint.At(time.Date(2026, 3, day, 9, 0, 0, 0, time.UTC))
	return Session{c}
}

func (s Session) tick() checkpoint.Time {
	s.CreatedAt += checkpoint.Time(time.Second.Microseconds())
	return s.CreatedAt
}

// Says adds the agent's words.
func (s Session) Says(text string) Session {
	message := checkpoint.Message{Role: "assistant", Content: checkpoint.Label(text), Timestamp: s.tick()}
	s.Transcript.Messages = append(s.Transcript.Messages, message)
	return s
}

// Runs adds a shell command that passes.
func (s Session) Runs(command string) Session {
	return s.calls("Bash", map[string]string{"command": command}, "ok", true)
}

// Fails adds a shell command that fails.
func (s Session) Fails(command, printed string) Session {
	return s.calls("Bash", map[string]string{"command": command}, printed, false)
}

// Edits adds a change of a file.
func (s Session) Edits(path, before, after string) Session {
	s.calls("Edit", map[string]string{"file_path": path, "old_string": before, "new_string": after}, "done", true)
	s.Files = append(s.Files, checkpoint.FileOperation{Path: path, Operation: "edit", Timestamp: s.CreatedAt})
	return s
}

func (s Session) calls(tool string, parameters map[string]string, printed string, success bool) Session {
	s.ToolCalls = append(s.ToolCalls, checkpoint.ToolCall{
		Name: tool, Parameters: testkit.Must(output.Marshal(parameters)), Result: checkpoint.Label(printed),
		Success: &success, Timestamp: s.tick(), ToolUseID: checkpoint.Label(fmt.Sprint("call", len(s.ToolCalls))),
	})
	return s
}
