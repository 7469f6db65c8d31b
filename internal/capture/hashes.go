package capture

import (
	"slices"
	"strings"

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
	for _, file := range call.Files {
		if file.Operation == "read" {
			s.views.awaitRead(call.ID, file.Path)
		}
		for _, edit := range file.Edits {
			if edit.Old == "" && (file.Operation == "write" || file.Operation == "create") {
				add(file.Path, s.views.overwrite(file.Path, edit.New))
			} else {
				add(file.Path, s.views.replace(file.Path, edit)...)
			}
		}
	}
	for _, write := range blame.ShellWrites(call.Command) {
		add(write.Path, Edit{New: write.Text})
	}
	return changes
}

// fileViews has the parts of files that a session has lately read or written.
// They supply what an edit leaves unsaid: the rest of a line that it changes, and what a file held before it was written over.
type fileViews struct {
	// reads has the file that each unanswered call reads. parts has each file's parts, newest first.
	reads map[string]string
	parts map[string][]string
	bytes int
}

// These bound the memory of a long session. An agent reads a file shortly before it edits it, so little is lost.
const (
	partsPerFile = 6
	viewBytes    = 8 << 20
)

func (v *fileViews) awaitRead(callID, path string) {
	if v.reads == nil {
		v.reads = map[string]string{}
	}
	v.reads[callID] = path
}

func (v *fileViews) noteResult(result Result) {
	path, isRead := v.reads[result.CallID]
	delete(v.reads, result.CallID)
	if isRead && !result.Failed {
		v.add(path, withoutLineNumbers(result.Text))
	}
}

func (v *fileViews) add(path, text string) {
	if v.bytes += len(text); v.parts == nil || v.bytes > viewBytes {
		v.parts, v.bytes = map[string][]string{}, len(text)
	}
	older := v.parts[path]
	v.parts[path] = append([]string{text}, older[:min(len(older), partsPerFile-1)]...)
}

// withoutLineNumbers takes off the number that a reading tool puts before each line.
func withoutLineNumbers(text string) string {
	var plain strings.Builder
	plain.Grow(len(text))
	for line := range strings.Lines(text) {
		numbered := strings.TrimLeft(line, " ")
		rest := strings.TrimLeft(numbered, "0123456789")
		for _, separator := range []string{"→", "\t", "| ", ": "} {
			if len(rest) < len(numbered) && strings.HasPrefix(rest, separator) {
				line = rest[len(separator):]
			}
		}
		plain.WriteString(line)
	}
	return plain.String()
}

// overwrite returns the edit that writing a whole file amounts to.
func (v *fileViews) overwrite(path, text string) Edit {
	edit := Edit{New: text}
	if parts := v.parts[path]; len(parts) > 0 {
		edit.Old = slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) })
	}
	delete(v.parts, path)
	v.add(path, text)
	return edit
}

// replace returns an edit in whole lines, once for each place that has its old text.
// A tool refuses text that is in several places, unless it is asked to replace them all.
func (v *fileViews) replace(path string, edit Edit) (edits []Edit) {
	parts := v.parts[path]
	for i, part := range parts {
		if edit.Old == "" || !strings.Contains(part, edit.Old) {
			continue
		}
		if edits == nil {
			edits = inWholeLines(part, edit)
		}
		parts[i] = strings.ReplaceAll(part, edit.Old, edit.New)
	}
	if edits == nil {
		v.add(path, edit.New)
		return []Edit{edit}
	}
	return edits
}

func inWholeLines(text string, edit Edit) (edits []Edit) {
	const mostPlaces = 200
	for len(edits) < mostPlaces {
		at := strings.Index(text, edit.Old)
		if at < 0 {
			break
		}
		start, end := strings.LastIndexByte(text[:at], '\n')+1, at+len(edit.Old)
		restOfLine, _, _ := strings.Cut(text[end:], "\n")
		lines := text[start : end+len(restOfLine)]
		edits, text = append(edits, Edit{lines, strings.ReplaceAll(lines, edit.Old, edit.New)}), text[end+len(restOfLine):]
	}
	return edits
}
