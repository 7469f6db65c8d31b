package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"egg-checkpoint/internal/text"
)

// The marks around what matched in a snippet. Those in the text itself become single ones.
const (
	OpenMark  = "«"
	CloseMark = "»"
)

// A snippet has about snippetBytes, of which at most leadBytes come before the first hit, so that a narrow terminal shows that.
const (
	snippetBytes = 220
	leadBytes    = 50
)

var (
	unmarked = strings.NewReplacer(OpenMark, "‹", CloseMark, "›")
	blanks   = text.LazyRegexp(`\s+`)
)

// snippet shows the hits of a text with their surroundings, on one line.
func snippet(text string, hits []hit) string {
	hits = joinNeighbours(text, hits)
	start, end := 0, 0
	if len(hits) > 0 {
		start = startBefore(text, hits[0].start)
		end = hits[len(hits)-1].end
	}
	end = endAfter(text, end, max(start+snippetBytes, end))
	var quoted strings.Builder
	at := start
	for _, h := range hits {
		quoted.WriteString(unmarked.Replace(text[at:h.start]) + OpenMark + unmarked.Replace(text[h.start:h.end]) + CloseMark)
		at = h.end
	}
	quoted.WriteString(unmarked.Replace(text[at:end]))
	line := strings.TrimSpace(blanks().ReplaceAllLiteralString(quoted.String(), " "))
	if strings.TrimSpace(text[:start]) != "" {
		line = "..." + line
	}
	if strings.TrimSpace(text[end:]) != "" {
		line += "..."
	}
	return line
}

// joinNeighbours makes one hit of those that overlap, or have one character between them.
func joinNeighbours(text string, hits []hit) (joined []hit) {
	for _, h := range hits {
		if last := len(joined) - 1; last >= 0 && (h.start <= joined[last].end || h.start == joined[last].end+1 && text[h.start-1] != '\n') {
			joined[last].end = max(joined[last].end, h.end)
		} else {
			joined = append(joined, h)
		}
	}
	return joined
}

// startBefore prefers the start of the hit's line, and then that of a word.
func startBefore(text string, first int) int {
	start := characterStart(text, max(first-leadBytes, 0))
	if line := strings.LastIndexByte(text[start:first], '\n'); line >= 0 {
		return start + line + 1
	}
	if space := strings.IndexFunc(text[start:first], unicode.IsSpace); start > 0 && space >= 0 {
		return start + space
	}
	return start
}

// endAfter returns the end of the last word between two offsets.
func endAfter(text string, least, most int) int {
	if most >= len(text) {
		return len(text)
	}
	most = max(characterStart(text, most), least)
	if space := strings.LastIndexFunc(text[least:most], unicode.IsSpace); space > 0 {
		return least + space
	}
	return most
}

func characterStart(text string, offset int) int {
	for offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}
