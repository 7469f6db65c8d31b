package text

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// contextRunes is how much of a message a snippet shows on each side of a match.
const contextRunes = 80

// appendFolded appends the form in which texts are compared: in one letter case, and with each accent joined to its letter.
func appendFolded(folded []byte, text string) []byte {
	// Nothing below the combining accents has a second form, so most text needs no second look.
	const firstAccent = 0x300
	lowered, highest := appendLowered(folded, text)
	if highest >= firstAccent && !norm.NFC.IsNormalString(text) {
		lowered, _ = appendLowered(folded, norm.NFC.String(text))
	}
	return lowered
}

// appendLowered maps each character to one character, and also returns the highest that may have another form.
// Going through upper case joins forms such as σ and ς.
func appendLowered(folded []byte, text string) (_ []byte, highest rune) {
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
		if !hasOneForm(r) {
			r, highest = unicode.ToLower(unicode.ToUpper(r)), max(highest, r)
		}
		folded, text = utf8.AppendRune(folded, r), text[width:]
	}
	return folded, highest
}

// hasOneForm knows the dashes, quotes, arrows, boxes and ticks that tools print. They have no case, and no second spelling.
func hasOneForm(r rune) bool {
	return '‐' <= r && r <= '‧' || '←' <= r && r <= '⇿' || '─' <= r && r <= '➿'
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
	start := skipComposed(text, 0, max(before-contextRunes, 0))
	end := skipComposed(text, start, min(before, contextRunes)+utf8.RuneCount(n.folded)+contextRunes)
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
	return text[skipComposed(text, 0, skip):], true
}

// skipComposed is SkipRunes for characters that were counted in the folded text, where a letter and its accent are one.
func skipComposed(text string, offset, count int) int {
	// Most text is composed already, as far as it is skipped and a character beyond.
	if end := SkipRunes(text, offset, count); norm.NFC.IsNormalString(text[offset:SkipRunes(text, end, 1)]) {
		return end
	}
	var characters norm.Iter
	characters.InitString(norm.NFC, text[offset:])
	for count > 0 && !characters.Done() {
		count -= utf8.RuneCount(characters.Next())
	}
	return offset + characters.Pos()
}

// SkipRunes returns the offset that is count characters past offset, or the end of text.
func SkipRunes(text string, offset, count int) int {
	for ; count > 0 && offset < len(text); count-- {
		_, width := utf8.DecodeRuneInString(text[offset:])
		offset += width
	}
	return offset
}
