package text

import (
	"strings"
	"unicode/utf8"
)

// Clip trims text and cuts it to at most limit characters, marking a cut with an ellipsis.
func Clip(text string, limit int) string {
	text = strings.TrimSpace(text)
	end := 0
	for count := 0; end < len(text); count++ {
		if count == limit-1 && utf8.RuneCountInString(text[end:min(end+2*utf8.UTFMax, len(text))]) > 1 {
			return text[:end] + "…"
		}
		_, width := utf8.DecodeRuneInString(text[end:])
		end += width
	}
	return text
}
