package agent

import (
	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/shell"
)

// hashChanges returns the hashes by which `blame` finds what a call wrote. They are of redacted text, and of no private file.
func (s *Session) hashChanges(call Call) (changes []checkpoint.LineHashes) {
	hash := func(text string) string {
		redacted, _ := s.redactor.Text(text)
		return blame.HashText(redacted).String()
	}
	add := func(path string, edits ...Edit) {
		if s.isPrivate(path) || call.Command != "" && s.exposures[call.ID].writesPersonal {
			return
		}
		for _, edit := range edits {
			changes = append(changes, checkpoint.LineHashes{Path: s.Label(path), Before: hash(edit.Old), After: hash(edit.New)})
		}
	}
	remove := func(path string) {
		if held := s.views.remove(path); held != "" {
			add(path, Edit{Old: held})
		}
	}
	for _, file := range call.Files {
		s.views.await(call.ID, file)
		if file.Operation == "delete" && len(file.Edits) == 0 {
			remove(file.Path)
		}
		for _, edit := range file.Edits {
			if edit.Old == "" && (file.Operation == "write" || file.Operation == "create") {
				add(file.Path, s.views.overwrite(file.Path, edit.New))
			} else {
				add(file.Path, s.views.replace(file.Path, edit)...)
			}
		}
	}
	for _, path := range shell.Removals(call.Command) {
		remove(s.views.nameOf(s.Folder, path))
	}
	for _, write := range shell.Writes(call.Command) {
		path := s.views.nameOf(s.Folder, write.Path)
		if write.Appends {
			add(path, Edit{New: write.Text})
		} else {
			add(path, s.views.overwrite(path, write.Text))
		}
	}
	return changes
}

// rehash hashes a call's change again if its result says what the file held, of which the session may have seen only part.
func (s *Session) rehash(result Result) {
	i, known := s.calls[result.CallID]
	uses := s.views.pending[result.CallID]
	if !known || result.Held == "" || result.Failed || len(uses) != 1 || len(uses[0].Edits) == 0 {
		return
	}
	s.views.remove(uses[0].Path)
	s.views.add(uses[0].Path, result.Held)
	s.toolCalls[i].Changes = s.hashChanges(Call{ID: result.CallID, Files: []FileUse{uses[0].FileUse}})
}
