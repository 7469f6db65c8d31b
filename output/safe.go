// Package output prints results as tables, JSON or CSV, and keeps stored text from acting on a terminal.
package output

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
	"github.com/clipperhouse/uax29/v2/graphemes"
)

// unsafe reports whether a character can move the cursor, reorder what is shown, or hide text.
func unsafe(r rune) bool {
	switch {
	case r < 0xa0:
		return r < ' ' || r >= 0x7f
	case r == '\u2028', r == '\u2029', r == '\u200b', r == '\ufeff', r >= 0xe0000 && r <= 0xe007f:
		return true
	}
	return unicode.Is(unicode.Bidi_Control, r)
}

// Safe makes any text fit to print on one line. Line ends and tabs become spaces, and other controls are spelled out.
func Safe(text string) string { return clean(text, " ", " ") }

// SafeLines is Safe for text that keeps its line ends.
func SafeLines(text string) string { return clean(text, "\n", "    ") }

func clean(text, lineEnd, tab string) string {
	if !strings.ContainsFunc(text, unsafe) && utf8.ValidString(text) {
		return text
	}
	var cleaned strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case r == '\n':
			cleaned.WriteString(lineEnd)
		case r == '\t':
			cleaned.WriteString(tab)
		case unsafe(r):
			cleaned.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			cleaned.WriteRune(r)
		}
	}
	return cleaned.String()
}

// Width is how many columns safe text takes. Like tablewriter and most terminals, it counts each part of a joined emoji.
func Width(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

func runeWidth(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	return displaywidth.Rune(r)
}

// Truncate cuts safe text to a width, between characters, and marks the cut.
func Truncate(text string, width int) string {
	if len(text) <= width {
		return text
	}
	used, fitsWithMark := 0, 0
	for characters := graphemes.FromString(text); characters.Next(); {
		used += Width(characters.Value())
		if used > width {
			return text[:fitsWithMark] + "…"
		} else if used < width {
			fitsWithMark = characters.End()
		}
	}
	return text
}

// Wrap breaks one line of safe text at spaces, and inside a word only if it is too long. Width 0 never breaks.
func Wrap(line string, width int) (lines []string) {
	if width <= 0 || len(line) <= width {
		return []string{line}
	}
	start, used, lastSpace := 0, 0, -1
	for at, r := range line {
		size := runeWidth(r)
		if r == ' ' {
			lastSpace = at
		}
		if used+size > width && at > start {
			end, next := at, at
			if lastSpace > start && strings.TrimSpace(line[start:lastSpace]) != "" {
				end, next = lastSpace, lastSpace+1
			}
			lines, start = append(lines, line[start:end]), next
			// The space that ended the line is dropped, and so takes no room on the next.
			used = -size
			if start <= at {
				used = Width(line[start:at])
			}
		}
		used += size
	}
	if start < len(line) {
		lines = append(lines, line[start:])
	}
	return lines
}
