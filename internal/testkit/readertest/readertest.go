// Package readertest helps to test the readers of agents' transcripts.
package readertest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
)

// Captured is one session's checkpoint, and how many lines were skipped on the way.
type Captured struct {
	*checkpoint.Checkpoint
	BadLines int
}

// Try reads a transcript, and checks that what it gives keeps the format's rules. Without a conversation, Checkpoint is nil.
func Try(t *testing.T, format agent.Agent, extent agent.Extent) (Captured, error) {
	t.Helper()
	reading := testkit.Must(agent.NewReading())
	err := format.Read(extent, reading)
	got := Captured{BadLines: reading.BadLines}
	for _, session := range reading.Sessions {
		_, content, err := session.Build(agent.Labels{}, "")
		if err != nil {
			continue
		}
		got.Checkpoint = testkit.Must(checkpoint.Parse(content))
		if broken := layout.Check(got.Checkpoint, content); len(broken) > 0 {
			t.Errorf("the checkpoint breaks the format: %v", broken)
		}
	}
	return got, err
}

// Read is Try for the whole of a transcript that must give a checkpoint.
func Read(t *testing.T, format agent.Agent, path string) Captured {
	t.Helper()
	got, err := Try(t, format, agent.Extent{Path: path})
	if err != nil || got.Checkpoint == nil {
		t.Fatalf("%s gives no checkpoint: %v", path, err)
	}
	return got
}

// File writes lines to a file in a new folder, and returns its path.
func File(t *testing.T, name string, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	testkit.WriteFile(t, path, strings.Join(lines, "\n")+"\n")
	return path
}

// Calls has a line for each tool call: its subject and its outcome.
func (c Captured) Calls() (lines []string) {
	for _, call := range c.ToolCalls {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(call.Subject(), ": ", call.Outcome, " ", call.Said)))
	}
	return lines
}

// Changes has a line for each change to a file: the operation and the path.
func (c Captured) Changes() (lines []string) {
	for _, file := range c.Files {
		if file.Changes() {
			lines = append(lines, file.Operation+" "+file.Path)
		}
	}
	return lines
}

// Said returns the messages of a role.
func (c Captured) Said(role string) (texts []string) {
	for _, message := range c.Transcript.Messages {
		if message.Role == role {
			texts = append(texts, message.Text())
		}
	}
	return texts
}

// Want fails a test unless it got these lines.
func Want(t *testing.T, got []string, want ...string) {
	t.Helper()
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
