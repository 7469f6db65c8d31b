package agent

import (
	"cmp"
	"path"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
)

// Tools says what each of an agent's own tools does: Shell, Patch, or an operation of checkpoint.FileOperation.
type Tools map[string]string

// The kinds of tool that are no operation on one file.
const (
	Shell = "shell"
	Patch = "patch"
)

// parameters has the spellings of every agent, which do not clash.
type parameters struct {
	Command      string `json:"command"`
	FilePath     string `json:"file_path,case:ignore"`
	AbsolutePath string `json:"absolute_path"`
	Path         string `json:"path"`
	DirPath      string `json:"dir_path"`
	Workdir      string `json:"workdir"`
	Pattern      string `json:"pattern"`
	Content      string `json:"content"`
	FileText     string `json:"file_text"`
	PatchText    string `json:"patchText"`
	Input        string `json:"input"`
	replacement
	Edits []replacement `json:"edits"`
}

type replacement struct {
	OldString string `json:"old_string,case:ignore"`
	NewString string `json:"new_string,case:ignore"`
	OldStr    string `json:"old_str"`
	NewStr    string `json:"new_str"`
}

// Call describes a use of a tool. arguments is a JSON object, or a string for a tool that takes free text.
func (tools Tools) Call(id, tool string, arguments jsontext.Value, at checkpoint.Time) Call {
	var text string
	if arguments.Kind() == '"' && checkpoint.Decode(arguments, &text) == nil {
		arguments = Object(map[string]string{"input": text})
	}
	call := Call{ID: id, Tool: tool, Parameters: arguments, At: at}
	kind := tools[tool]
	var given parameters
	if kind == "" || checkpoint.Decode(arguments, &given) != nil {
		return call
	}
	switch kind {
	case Shell:
		call.Command, call.Folder = given.Command, cmp.Or(given.Workdir, given.DirPath)
	case Patch:
		return PatchCall(id, cmp.Or(given.PatchText, given.Input), at)
	default:
		call.Files = []FileUse{given.fileUse(kind)}
	}
	return call
}

func (p parameters) fileUse(operation string) FileUse {
	file := FileUse{Path: cmp.Or(p.FilePath, p.AbsolutePath, p.Path, p.DirPath), Operation: operation}
	if operation == "glob" {
		file.Path = cmp.Or(file.Path, p.Pattern)
	}
	p.NewString = cmp.Or(p.NewString, p.Content, p.FileText)
	for _, r := range append(p.Edits, p.replacement) {
		if r != (replacement{}) {
			file.Edits = append(file.Edits, Edit{Old: cmp.Or(r.OldString, r.OldStr), New: cmp.Or(r.NewString, r.NewStr)})
		}
	}
	return file
}

// Object makes the parameters of a call for which the agent wrote none as JSON.
func Object(fields map[string]string) []byte {
	// Strings can always be written.
	object, _ := json.Marshal(fields, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return object
}

// fromSessionFolder makes a relative path whole if the agent has moved on from where the session started.
func (t *Thread) fromSessionFolder(file string) string {
	if t.Folder == t.Session.Folder {
		return file
	}
	return In(t.Folder, file)
}

// In returns a path that may be relative to a folder.
func In(folder, file string) string {
	if folder == "" || file == "" || session.IsAbsPath(file) || strings.HasPrefix(file, "~") {
		return file
	}
	return path.Join(session.CleanPath(folder), file)
}
