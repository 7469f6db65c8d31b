package agent

import (
	"path/filepath"
	"slices"
	"strings"
)

// fileViews has the parts of files that a session has lately read or written.
// They supply what an edit leaves unsaid: the rest of a line that it changes, and what a file held before it was written over.
type fileViews struct {
	// parts has each file's parts, newest first.
	parts map[string][]string
	bytes int
	// pending has the files of each call that has no result yet.
	pending map[string][]pendingUse
}

// pendingUse is a read, or a change with the parts that the file had before it.
type pendingUse struct {
	FileUse
	before []string
}

// These bound the memory of a long session. An agent reads a file shortly before it edits it, so little is lost.
const (
	partsPerFile = 6
	viewBytes    = 8 << 20
)

func (v *fileViews) await(callID string, file FileUse) {
	if v.pending == nil {
		v.pending = map[string][]pendingUse{}
	}
	v.pending[callID] = append(v.pending[callID], pendingUse{file, slices.Clone(v.parts[file.Path])})
}

// noteResult takes in what was read, and takes back a change that was refused.
func (v *fileViews) noteResult(result Result) {
	for _, use := range slices.Backward(v.pending[result.CallID]) {
		switch isRead := use.Operation == "read"; {
		case isRead && !result.Failed:
			v.add(use.Path, withoutLineNumbers(result.Text))
		case !isRead && result.Failed && v.parts != nil:
			v.parts[use.Path] = use.before
		}
	}
	delete(v.pending, result.CallID)
}

// nameOf returns the name under which a file that a shell command names has been seen. Any other keeps its name.
func (v *fileViews) nameOf(folder, file string) string {
	if whole := filepath.Join(folder, file); !filepath.IsAbs(file) && len(v.parts[whole]) > 0 {
		return whole
	}
	return file
}

func (v *fileViews) add(path, text string) {
	v.bytes += len(text)
	if v.parts == nil || v.bytes > viewBytes {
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
		start := 0
		for start < len(line) && line[start] == ' ' {
			start++
		}
		end := start
		for end < len(line) && line[end]-'0' < 10 {
			end++
		}
		for _, separator := range [...]string{"→", "\t", "| ", ": "} {
			if end > start && strings.HasPrefix(line[end:], separator) {
				line = line[end+len(separator):]
				break
			}
		}
		plain.WriteString(line)
	}
	return plain.String()
}

// remove forgets a file, and returns the most that was seen of it.
func (v *fileViews) remove(path string) (held string) {
	for _, part := range v.parts[path] {
		v.bytes -= len(part)
		if len(part) > len(held) {
			held = part
		}
	}
	delete(v.parts, path)
	return held
}

// overwrite returns the edit that writing a whole file amounts to.
func (v *fileViews) overwrite(path, text string) Edit {
	edit := Edit{Old: v.remove(path), New: text}
	v.add(path, text)
	return edit
}

// replace returns an edit in whole lines, once for each place that has its old text.
// A tool refuses text that is in several places, unless it is asked to replace them all.
func (v *fileViews) replace(path string, edit Edit) (edits []Edit) {
	parts := v.parts[path]
	for i, part := range parts {
		places := placesOf(part, edit.Old)
		if len(places) == 0 {
			continue
		}
		if edits == nil {
			edits = inWholeLines(part, edit, places[0])
		}
		parts[i] = replaceAt(part, edit, places)
	}
	if edits == nil {
		v.add(path, edit.New)
		return []Edit{edit}
	}
	return edits
}

// placesOf returns where a part stands in a text, without overlaps. An empty part stands nowhere.
func placesOf(text, part string) (places []int) {
	for from := 0; part != ""; {
		at := indexOf(text[from:], part)
		if at < 0 {
			break
		}
		places, from = append(places, from+at), from+at+len(part)
	}
	return places
}

// indexOf is strings.Index, which is slow for a long part that starts as many lines do. It looks for a rare byte of the part instead.
func indexOf(text, part string) int {
	anchor := max(strings.IndexFunc(part, func(r rune) bool { return r >= 'A' && r <= 'Z' }), 0)
	// The bound on what is compared in vain keeps the work in step with the text.
	for at, misses := 0, 0; misses*len(part) < 64*len(text); at, misses = at+1, misses+1 {
		if len(text)-at < len(part) {
			return -1
		}
		skipped := strings.IndexByte(text[at+anchor:len(text)-len(part)+anchor+1], part[anchor])
		if skipped < 0 {
			return -1
		}
		at += skipped
		if strings.HasPrefix(text[at:], part) {
			return at
		}
	}
	return strings.Index(text, part)
}

func replaceAt(text string, edit Edit, places []int) string {
	pieces, from := make([]string, 0, len(places)+1), 0
	for _, at := range places {
		pieces, from = append(pieces, text[from:at]), at+len(edit.Old)
	}
	return strings.Join(append(pieces, text[from:]), edit.New)
}

// inWholeLines starts at the first place that has the old text.
func inWholeLines(text string, edit Edit, first int) (edits []Edit) {
	const mostPlaces = 200
	for at := first; at >= 0 && len(edits) < mostPlaces; at = indexOf(text, edit.Old) {
		start, end := strings.LastIndexByte(text[:at], '\n')+1, at+len(edit.Old)
		restOfLine, _, _ := strings.Cut(text[end:], "\n")
		lines := text[start : end+len(restOfLine)]
		edits, text = append(edits, Edit{lines, replaceAt(lines, edit, placesOf(lines, edit.Old))}), text[end+len(restOfLine):]
	}
	return edits
}
