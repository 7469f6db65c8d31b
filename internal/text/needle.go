package text

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"
)

// contextRunes is how much of a message a snippet shows on each side of a match.
const contextRunes = 80

// appendFolded maps each character to one character, so positions carry over to the original.
// Going through upper case joins forms such as σ and ς.
func appendFolded(folded []byte, text string) []byte {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for len(text) > 0 {
		if len(text) >= 8 {
			if word := binary.LittleEndian.Uint64([]byte(text[:8])); word&highBits == 0 {
				// Eight ASCII letters at once: the high bit marks bytes from A up, and from past Z up.
				upper := (word + (0x80-'A')*ones) &^ (word + (0x80-'Z'-1)*ones) & highBits
				folded = binary.LittleEndian.AppendUint64(folded, word|upper>>2)
				text = text[8:]
				continue
			}
		}
		r, width := utf8.DecodeRuneInString(text)
		folded = utf8.AppendRune(folded, unicode.ToLower(unicode.ToUpper(r)))
		text = text[width:]
	}
	return folded
}

// Needle is text to look for. It is not safe for concurrent use.
type Needle struct {
	folded  []byte
	scratch []byte
}

// NewNeedle prepares text for searching.
func NewNeedle(text string) *Needle { return &Needle{folded: appendFolded(nil, text)} }

func (n *Needle) index(text string) int {
	n.scratch = appendFolded(n.scratch[:0], text)
	return bytes.Index(n.scratch, n.folded)
}

// In reports whether text holds the needle.
func (n *Needle) In(text string) bool { return n.index(text) >= 0 }

// Snippet shows the first match in a message with its surroundings, on one line.
func (n *Needle) Snippet(role, text string) (snippet string, found bool) {
	at := n.index(text)
	if at < 0 {
		return "", false
	}
	before := utf8.RuneCount(n.scratch[:at])
	start := SkipRunes(text, 0, max(before-contextRunes, 0))
	end := SkipRunes(text, start, min(before, contextRunes)+utf8.RuneCount(n.folded)+contextRunes)
	snippet = strings.TrimSpace(strings.ReplaceAll(text[start:end], "\n", " "))
	if start > 0 {
		snippet = "..." + snippet
	}
	if end < len(text) {
		snippet += "..."
	}
	return "[" + role + "] " + snippet, true
}

// Around returns text from a few characters before the first match, for a display that will cut its end.
func (n *Needle) Around(text string, lead int) (rest string, cut bool) {
	at := n.index(text)
	skip := utf8.RuneCount(n.scratch[:max(at, 0)]) - lead
	if skip <= 0 {
		return text, false
	}
	return text[SkipRunes(text, 0, skip):], true
}

// SkipRunes returns the offset that is count characters past offset, or the end of text.
func SkipRunes(text string, offset, count int) int {
	for ; count > 0 && offset < len(text); count-- {
		_, width := utf8.DecodeRuneInString(text[offset:])
		offset += width
	}
	return offset
}
