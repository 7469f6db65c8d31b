package claudecode

import (
	"cmp"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/checkpoint/jsonscan"
	"egg-checkpoint/internal/agent"
)

var fileOperations = map[string]string{
	"Read": "read", "Write": "write", "Edit": "edit", "MultiEdit": "edit", "NotebookEdit": "edit", "Glob": "glob", "Grep": "grep",
}

// toolInput has the parameters of Claude Code's own tools.
type toolInput struct {
	Command, File, Notebook, Path, Pattern, Content, Cell string
	Old, New                                              string
	Edits                                                 []agent.Edit
}

func (in *toolInput) scan(from *jsonscan.Scanner) {
	fields := map[string]*string{
		"command": &in.Command, "file_path": &in.File, "notebook_path": &in.Notebook, "path": &in.Path, "pattern": &in.Pattern,
		"content": &in.Content, "new_source": &in.Cell, "old_string": &in.Old, "new_string": &in.New,
	}
	for name := range from.Members() {
		switch field := fields[string(name)]; {
		case field != nil:
			*field = from.Text()
		case string(name) == "edits":
			for range from.Elements() {
				var edit toolInput
				edit.scan(from)
				in.Edits = append(in.Edits, agent.Edit{Old: edit.Old, New: edit.New})
			}
		default:
			from.Skip()
		}
	}
}

func callOf(b block, subagent bool, at checkpoint.Time) agent.Call {
	call := agent.Call{ID: b.ID, Tool: b.Name, Parameters: b.Input, Subagent: subagent, At: at}
	operation := fileOperations[b.Name]
	isShell := b.Name == "Bash" || b.Name == "PowerShell"
	if operation == "" && !isShell {
		return call
	}
	var input toolInput
	from := jsonscan.New(b.Input)
	input.scan(from)
	if from.End() != nil {
		return call
	}
	if isShell {
		call.Command = input.Command
		return call
	}
	if operation == "glob" {
		input.Path = cmp.Or(input.Path, input.Pattern)
	}
	file := agent.FileUse{Path: cmp.Or(input.File, input.Notebook, input.Path), Operation: operation, Edits: cellEdits(input.Cell)}
	for _, edit := range append(input.Edits, agent.Edit{Old: input.Old, New: cmp.Or(input.New, input.Content)}) {
		if edit != (agent.Edit{}) {
			file.Edits = append(file.Edits, edit)
		}
	}
	call.Files = []agent.FileUse{file}
	return call
}
