package agent

import (
	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/shell"
)

// change is an edit of a file that is yet to be hashed. That waits for the call's result, which may tell the edit better.
type change struct {
	path string
	Edit
}

// hashChanges gives a call the hashes by which `blame` finds what it wrote. They are of redacted text.
func (s *Session) hashChanges(i int) {
	hash := func(text string) string {
		redacted, _ := s.redactor.Text(text)
		return blame.HashText(redacted).String()
	}
	for _, c := range s.unhashed[i] {
		hashes := checkpoint.LineHashes{Path: s.Label(c.path), Before: hash(c.Old), After: hash(c.New)}
		s.toolCalls[i].Changes = append(s.toolCalls[i].Changes, hashes)
	}
	delete(s.unhashed, i)
}

// changesOf returns what a call wrote to files that are not private.
func (s *Session) changesOf(call Call) (changes []change) {
	add := func(path string, edits ...Edit) {
		if s.isPrivate(path) || call.Command != "" && s.exposures[call.ID].writesPersonal {
			return
		}
		for _, edit := range edits {
			changes = append(changes, change{path, edit})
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

// settleChanges hashes a call's changes. Its result may say what the file held, of which the session may have seen only part.
func (s *Session) settleChanges(result Result) {
	i, known := s.calls[result.CallID]
	if !known {
		return
	}
	uses := s.views.pending[result.CallID]
	if result.Held != "" && !result.Failed && len(uses) == 1 && len(uses[0].Edits) > 0 {
		s.views.remove(uses[0].Path)
		s.views.add(uses[0].Path, result.Held)
		s.toolCalls[i].Changes, s.unhashed[i] = nil, s.changesOf(Call{ID: result.CallID, Files: []FileUse{uses[0].FileUse}})
	}
	s.hashChanges(i)
}
