package checkpoint

import (
	"encoding/json"
	"strings"
)

// ToolCall is one use of a tool. Success is nil where the outcome was not recorded.
type ToolCall struct {
	Name       string          `json:"name"`
	ToolUseID  Label           `json:"tool_use_id"`
	Parameters json.RawMessage `json:"parameters"`
	Result     Label           `json:"result_summary"`
	Success    *bool           `json:"success,omitzero"`
	DurationMS *float64        `json:"duration_ms"`
	Timestamp  Time            `json:"timestamp"`
	// Command is the shell command that the call ran, for a tool that is not Bash with a parameter "command".
	Command string `json:"shell_command,omitzero"`
	// Subagent marks a call that a subagent made.
	Subagent bool `json:"subagent,omitzero"`
}

// Failed reports whether the call is known to have failed.
func (t ToolCall) Failed() bool { return t.Success != nil && !*t.Success }

// Subject is the parameter that tells a reader what the call was about, such as its command or file.
func (t ToolCall) Subject() string {
	if t.Command != "" {
		return t.Command
	}
	var known struct {
		Command  string `json:"command"`
		FilePath string `json:"file_path"`
		Pattern  string `json:"pattern"`
		Path     string `json:"path"`
		URL      string `json:"url"`
		Query    string `json:"query"`
		About    string `json:"description"`
	}
	// Tools choose their own parameters; one of another type is just not a subject.
	_ = json.Unmarshal(t.Parameters, &known)
	for _, subject := range []string{known.Command, RelativePath(known.FilePath), known.Pattern, RelativePath(known.Path), known.URL, known.Query, known.About} {
		if subject != "" {
			return subject
		}
	}
	return ""
}

// IsCommand reports whether the call ran a shell command, which is then its Subject.
func (t ToolCall) IsCommand() bool { return t.Command != "" || strings.EqualFold(t.Name, "bash") }
