package checkpoint

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint/jsonscan"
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
	// Outcome is what came of the call, which Success does not tell. `capture` leaves it out where a tool other than a shell succeeded.
	Outcome Outcome `json:"outcome,omitzero"`
	// Tests is what came of the tests that a command ran: Passed, Failed, Unclear, or NotRun if it ran none.
	Tests Outcome `json:"tests,omitzero"`
	// Excerpt has the lines of a failure's whole output that say what went wrong.
	Excerpt Label `json:"failure_excerpt,omitzero"`
	// Said is what the person said as they declined the call.
	Said Label `json:"person_said,omitzero"`
	// Echoed has the commands that a task runner printed as it ran them.
	Echoed []string `json:"echoed_commands,omitzero"`
	// Changes has what `capture` found that the call wrote, before its parameters were cut.
	Changes []LineHashes `json:"line_hashes,omitzero"`
}

// LineHashes is one replacement in a file: the hashes of the lines before and after it, in base64.
type LineHashes struct {
	Path   string `json:"path"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// Outcome is what came of a tool call.
type Outcome string

// The outcomes of a call.
const (
	Passed Outcome = "passed"
	// Failed includes a test or a build that failed behind an exit code of 0.
	Failed Outcome = "failed"
	// Unclear is neither: a search that found nothing, a run in the background, or one whose result a pipe took away.
	Unclear Outcome = "unclear"
	// Declined and Interrupted are the person's decisions.
	Declined    Outcome = "declined"
	Interrupted Outcome = "interrupted"
	// NotRun is a call that the agent's program dropped or did not allow.
	NotRun Outcome = "not_run"
)

// ByPerson reports whether the person stopped the call.
func (o Outcome) ByPerson() bool { return o == Declined || o == Interrupted }

// Passed reports whether the call is known to have done what it was for.
func (t ToolCall) Passed() bool {
	return t.Outcome == Passed || t.Outcome == "" && t.Success != nil && *t.Success
}

// Failed reports whether the agent's program reported an error. It does so for a refusal too: Outcome tells them apart.
func (t ToolCall) Failed() bool { return t.Success != nil && !*t.Success }

// Subject is the parameter that tells a reader what the call was about, such as its command or file.
func (t ToolCall) Subject() string {
	if t.Command != "" {
		return t.Command
	}
	var subjects [len(subjectNames)]string
	from := jsonscan.New(t.Parameters)
	for name := range from.Members() {
		at := slices.IndexFunc(subjectNames[:], func(known string) bool { return strings.EqualFold(known, string(name)) })
		if at < 0 {
			from.Skip()
			continue
		}
		// Tools choose their own parameters; one of another type is just not a subject.
		subjects[at] = from.TextIfAny()
	}
	if from.End() != nil {
		return ""
	}
	command, file, pattern, path := subjects[0], cmp.Or(subjects[1], subjects[2]), subjects[3], subjects[4]
	return cmp.Or(command, RelativePath(file), pattern, RelativePath(path), cmp.Or(subjects[5:]...))
}

// subjectNames are the parameters that may be a subject, the best first. OpenCode spells file_path as filePath.
var subjectNames = [...]string{"command", "file_path", "filePath", "pattern", "path", "url", "query", "description"}

// IsCommand reports whether the call ran a shell command, which is then its Subject.
func (t ToolCall) IsCommand() bool {
	return t.Command != "" || strings.EqualFold(t.Name, "bash") || t.Name == "PowerShell"
}
