package agent

import (
	"cmp"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// Call is one use of a tool, in terms that are the same for every agent.
type Call struct {
	ID, Tool string
	// Parameters is the JSON object that the agent passed.
	Parameters []byte
	// Command is the shell command, if the tool runs one.
	Command string
	// Folder is where it runs, if the call says so. Scripted are the commands of a tool that runs a script.
	Folder   string
	Scripted []string
	Files    []FileUse
	Subagent bool
	At       checkpoint.Time
}

// FileUse is what a call does to one file. Operation is one of those of checkpoint.FileOperation.
type FileUse struct {
	// Path may be relative to the session's Folder.
	Path, Operation string
	// Edits has the text that the call takes out and puts in, uncut. Writing a whole file is one edit, with nothing taken out.
	Edits []Edit
}

// Edit is the replacement of one stretch of text.
type Edit struct{ Old, New string }

// Call adds a tool call, unless one with its id has come before.
func (s *Session) Call(call Call) {
	if _, repeated := s.calls[call.ID]; repeated && call.ID != "" {
		return
	}
	exposed := s.exposureOf(call)
	s.exposures[call.ID] = exposed
	parameters, err := text.MapJSONStrings(call.Parameters, func(name, text string) string {
		return s.clean(name, s.hideParameter(call, exposed, name, text), parameterBytes)
	})
	if err != nil || len(parameters) == 0 || parameters[0] != '{' {
		parameters = []byte("{}")
	}
	stored := checkpoint.ToolCall{
		Name: cmp.Or(s.Label(call.Tool), "unknown"), ToolUseID: checkpoint.Label(s.Label(call.ID)),
		Parameters: parameters, Timestamp: call.At, Subagent: call.Subagent,
	}
	if changes := s.changesOf(call); changes != nil {
		s.unhashed[len(s.toolCalls)] = changes
	}
	if call.Command != "" && (!stored.IsCommand() || stored.Subject() == "") {
		stored.Command, _, _ = redactAndCut(s.redactor, "", s.hideParameter(call, exposed, "command", call.Command), parameterBytes)
	}
	s.calls[call.ID] = len(s.toolCalls)
	s.toolCalls, s.files = append(s.toolCalls, stored), append(s.files, s.operationsOf(call))
}

func (s *Session) operationsOf(call Call) (operations []checkpoint.FileOperation) {
	for _, file := range call.Files {
		if file.Path != "" {
			operations = append(operations, checkpoint.FileOperation{Path: s.Label(file.Path), Operation: file.Operation, Timestamp: call.At})
		}
	}
	return operations
}
