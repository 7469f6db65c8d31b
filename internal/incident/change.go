package incident

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"egg-checkpoint/internal/text"
)

// changeIn returns the lines in which an edit's old and new text differ.
func changeIn(parameters []byte) (removed, added string) {
	var edit struct {
		OldString string `json:"old_string"`
		NewString string `json:"new_string"`
		OldCamel  string `json:"oldString"`
		NewCamel  string `json:"newString"`
		OldStr    string `json:"old_str"`
		NewStr    string `json:"new_str"`
	}
	// A tool that names them otherwise shows only its file.
	_ = json.Unmarshal(parameters, &edit)
	before := strings.Split(cmp.Or(edit.OldString, edit.OldCamel, edit.OldStr), "\n")
	after := strings.Split(cmp.Or(edit.NewString, edit.NewCamel, edit.NewStr), "\n")
	removed = onlyIn(before, after)
	added = onlyIn(after, before)
	skipped := sharedStart(removed, added)
	return shortened(removed, skipped), shortened(added, skipped)
}

func onlyIn(lines, others []string) string {
	shared := make(map[string]bool, len(others))
	for _, line := range others {
		shared[line] = true
	}
	own := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return shared[line] })
	return strings.Join(strings.Fields(strings.Join(own, " ")), " ")
}

// sharedStart is how many bytes of two texts can be left out, to show a little of what they share and then where they differ.
func sharedStart(one, other string) int {
	const context = 30
	shared := 0
	for shared < min(len(one), len(other)) && one[shared] == other[shared] {
		shared++
	}
	return strings.LastIndexByte(one[:max(shared-context, 0)], ' ') + 1
}

func shortened(content string, skipped int) string {
	if skipped > 0 {
		content = "…" + content[skipped:]
	}
	return text.Clip(content, changeLength)
}
