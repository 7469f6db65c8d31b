package agent

import (
	"strings"

	"egg-checkpoint/checkpoint"
)

// PatchTool is the name of the tool by which OpenAI's models edit, in every agent.
const PatchTool = "apply_patch"

var patchHeadings = map[string]string{"*** Add File": "write", "*** Update File": "edit", "*** Delete File": "delete"}

// PatchCall describes a use of PatchTool.
func PatchCall(id, patch string, at checkpoint.Time) Call {
	return EditCall(id, patch, patchFiles(patch), at)
}

// EditCall describes a patch whose files are known. The first is the call's subject.
func EditCall(id, patch string, files []FileUse, at checkpoint.Time) Call {
	fields := map[string]string{"patch": patch}
	if len(files) > 0 {
		fields["file_path"] = files[0].Path
	}
	return Call{ID: id, Tool: PatchTool, Parameters: Object(fields), Files: files, At: at}
}

func patchFiles(patch string) (files []FileUse) {
	// A file's lines run from its heading to the next line of stars.
	for section := range strings.SplitSeq("\n"+patch, "\n*** ") {
		first, body, _ := strings.Cut(section, "\n")
		heading, name, _ := strings.Cut("*** "+first, ":")
		name = strings.TrimSpace(name)
		switch operation := patchHeadings[heading]; {
		case operation != "":
			files = append(files, FileUse{Path: name, Operation: operation, Edits: Hunks(body)})
		case heading == "*** Move to" && len(files) > 0:
			files[len(files)-1].Operation = "delete"
			files = append(files, FileUse{Path: name, Operation: "edit", Edits: Hunks(body)})
		}
	}
	return files
}

// Hunks returns each run of changed lines in the body of a diff, which has no headings of files.
func Hunks(diff string) (edits []Edit) {
	var removed, added strings.Builder
	end := func() {
		if removed.Len()+added.Len() > 0 {
			edits = append(edits, Edit{Old: removed.String(), New: added.String()})
		}
		removed.Reset()
		added.Reset()
	}
	for line := range strings.Lines(diff) {
		text := strings.TrimSuffix(line[1:], "\n") + "\n"
		switch line[0] {
		case '-':
			removed.WriteString(text)
		case '+':
			added.WriteString(text)
		case '\\':
			// It says that the line before has no line end.
		default:
			end()
		}
	}
	end()
	return edits
}
