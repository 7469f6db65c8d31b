package capture

import (
	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/blame"
)

// hashChanges returns the hashes by which `blame` finds what a call wrote. They are of redacted text.
func (s *Session) hashChanges(call Call) (changes []checkpoint.LineHashes) {
	hash := func(text string) string {
		redacted, _ := s.redactor.Text(text)
		return blame.HashText(redacted).String()
	}
	add := func(path string, edits ...Edit) {
		for _, edit := range edits {
			changes = append(changes, checkpoint.LineHashes{Path: s.label(path), Before: hash(edit.Old), After: hash(edit.New)})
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
	for _, path := range blame.ShellRemovals(call.Command) {
		remove(s.views.nameOf(s.Folder, path))
	}
	for _, write := range blame.ShellWrites(call.Command) {
		path := s.views.nameOf(s.Folder, write.Path)
		if write.Appends {
			add(path, Edit{New: write.Text})
		} else {
			add(path, s.views.overwrite(path, write.Text))
		}
	}
	return changes
}
