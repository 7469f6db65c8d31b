package blame

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/shell"
)

// EditsOf returns what one call changed. command is the shell command that it ran, if any.
func EditsOf(call checkpoint.ToolCall, command string) (edits []Edit) {
	// A refused edit changed nothing, but a command may write a file and then fail.
	if call.Failed() && command == "" {
		return nil
	}
	for _, stored := range call.Changes {
		before, beforeErr := ParseHashes(stored.Before)
		after, afterErr := ParseHashes(stored.After)
		if beforeErr == nil && afterErr == nil {
			edits = append(edits, newEdit(stored.Path, before, after))
		}
	}
	if len(call.Changes) > 0 {
		return edits
	}
	for _, write := range shell.Writes(command) {
		edits = append(edits, editOfText(write.Path, "", write.Text))
	}
	return append(edits, editsInParameters(call)...)
}

type replacement struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
}

// editsInParameters reads the calls of checkpoints without hashes, which are all Claude Code's.
func editsInParameters(call checkpoint.ToolCall) (edits []Edit) {
	var input struct {
		File    string `json:"file_path"`
		Content string `json:"content"`
		replacement
		Edits []replacement `json:"edits"`
	}
	if call.Name != "Write" && call.Name != "Edit" && call.Name != "MultiEdit" {
		return nil
	}
	if checkpoint.Decode(call.Parameters, &input) != nil || input.File == "" || len(input.File) > session.MaxPathBytes {
		return nil
	}
	for _, change := range append(input.Edits, replacement{input.Old, cmp.Or(input.New, input.Content)}) {
		if change != (replacement{}) {
			edits = append(edits, editOfText(input.File, change.Old, change.New))
		}
	}
	if len(edits) == 0 {
		return []Edit{{Path: input.File, Cut: true}}
	}
	return edits
}

func editOfText(path, before, after string) Edit {
	edit := newEdit(path, HashText(before), HashText(after))
	// No recorder cuts a short text, which may end in dots of its own.
	const shortestCut = 200
	endsInMark := strings.HasSuffix(after, "...") || strings.HasSuffix(after, "truncated]")
	edit.Cut = strings.Contains(after, " bytes cut …]") || endsInMark && len(after) >= shortestCut
	return edit
}

// newEdit tells the lines that an edit added from those that it only repeats, to say where it goes.
func newEdit(path string, before, after Hashes) Edit {
	marks := bytes.Repeat([]byte{markKept}, len(after))
	start := 0
	end := len(after)
	for len(before) > 0 && start < end && before[0] == after[start] {
		before = before[1:]
		start++
	}
	for len(before) > 0 && start < end && before[len(before)-1] == after[end-1] {
		before = before[:len(before)-1]
		end--
	}
	unmatched := map[Hash]int{}
	for _, hash := range before {
		unmatched[hash]++
	}
	for i := start; i < end; i++ {
		if unmatched[after[i]] > 0 {
			unmatched[after[i]]--
		} else {
			marks[i] = markAdded
		}
	}
	removed := slices.DeleteFunc(slices.Clone(before), func(hash Hash) bool {
		unmatched[hash]--
		return unmatched[hash] < 0
	})
	return Edit{Path: path, Lines: after, Marks: string(marks), Removed: removed}
}

// movedSize is the least text that counts as moved. Less than that is often written afresh.
const movedSize = 40

// markMoves marks the stretches that a session put in one place and took out of another, where it had not written them.
func markMoves(edits []Edit) {
	// Lines are counted, since a brace that the session wrote does not make every brace of that file its own.
	writtenIn := map[string]map[Hash]int{}
	inherited := map[Hash]bool{}
	for _, edit := range edits {
		if writtenIn[edit.Path] == nil {
			writtenIn[edit.Path] = map[Hash]int{}
		}
		written := writtenIn[edit.Path]
		for _, hash := range edit.Removed {
			if written[hash] > 0 {
				written[hash]--
			} else {
				inherited[hash] = true
			}
		}
		for i, hash := range edit.Lines {
			if edit.Marks[i] == markAdded {
				written[hash]++
			}
		}
	}
	for e, edit := range edits {
		marks := []byte(edit.Marks)
		for start, end := 0, 0; start < len(marks); start = end + 1 {
			for end = start; end < len(marks) && marks[end] == markAdded && inherited[edit.Lines[end]]; {
				end++
			}
			if edit.Lines[start:end].size() >= movedSize {
				copy(marks[start:], bytes.Repeat([]byte{markMoved}, end-start))
			}
		}
		edits[e].Marks = string(marks)
	}
}
