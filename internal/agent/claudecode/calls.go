package claudecode

import (
	"cmp"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
)

var fileOperations = map[string]string{
	"Read": "read", "Write": "write", "Edit": "edit", "MultiEdit": "edit", "NotebookEdit": "edit", "Glob": "glob", "Grep": "grep",
}

// toolInput has the parameters of Claude Code's own tools.
type toolInput struct {
	Command  string `json:"command"`
	File     string `json:"file_path"`
	Notebook string `json:"notebook_path"`
	Path     string `json:"path"`
	Pattern  string `json:"pattern"`
	Content  string `json:"content"`
	Cell     string `json:"new_source"`
	replacement
	Edits []replacement `json:"edits"`
}

type replacement struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
}

func callOf(b block, subagent bool, at checkpoint.Time) agent.Call {
	call := agent.Call{ID: b.ID, Tool: b.Name, Parameters: b.Input, Subagent: subagent, At: at}
	operation := fileOperations[b.Name]
	var input toolInput
	if operation == "" && b.Name != "Bash" || checkpoint.Decode(b.Input, &input) != nil {
		return call
	}
	if b.Name == "Bash" {
		call.Command = input.Command
		return call
	}
	if operation == "glob" {
		input.Path = cmp.Or(input.Path, input.Pattern)
	}
	file := agent.FileUse{Path: cmp.Or(input.File, input.Notebook, input.Path), Operation: operation}
	for _, edit := range append(input.Edits, replacement{input.Old, cmp.Or(input.New, input.Content, input.Cell)}) {
		if edit != (replacement{}) {
			file.Edits = append(file.Edits, agent.Edit(edit))
		}
	}
	call.Files = []agent.FileUse{file}
	return call
}
