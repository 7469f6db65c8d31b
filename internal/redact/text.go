package redact

import (
	"strings"

	"egg-checkpoint/internal/text"
)

// byteSet tells which bytes belong to a class.
type byteSet [256]bool

func setOf(members string) (set byteSet) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

const lettersAndDigits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

var (
	alphanumeric = setOf(lettersAndDigits)
	nameBytes    = setOf(lettersAndDigits + "_-.")
	base64Bytes  = setOf(lettersAndDigits + "+/=")
	tokenBytes   = setOf(lettersAndDigits + "_-.+/=~")
	blanks       = setOf(" \t")
	whitespace   = setOf(" \t\r\n")
	quotes       = setOf("\"'`")
)

// has reports whether the text has a member of the set at that place, which may lie outside it.
func (set *byteSet) has(text string, at int) bool {
	return at >= 0 && at < len(text) && set[text[at]]
}

// end returns where the run of members that starts at from ends.
func (set *byteSet) end(text string, from int) int {
	for from < len(text) && set[text[from]] {
		from++
	}
	return from
}

// start returns where the run of members that ends at to starts.
func (set *byteSet) start(text string, to int) int {
	for to > 0 && set[text[to-1]] {
		to--
	}
	return to
}

func isLower(b byte) bool  { return b-'a' < 26 }
func isUpper(b byte) bool  { return b-'A' < 26 }
func isDigit(b byte) bool  { return b-'0' < 10 }
func isLetter(b byte) bool { return isLower(b | 0x20) }

// indexFrom is strings.Index from an offset on.
func indexFrom(text, part string, from int) int {
	at := strings.Index(text[from:], part)
	if at < 0 {
		return at
	}
	return from + at
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

// upTo cuts the text off a number of bytes after from. It bounds the work for each cue, whatever the text.
func upTo(text string, from, length int) string {
	return text[:min(from+length, len(text))]
}

// lineEnd returns the place of the next line break, or the end of the text.
func lineEnd(text string, from int) int {
	if at := indexFrom(text, "\n", from); at >= 0 {
		return at
	}
	return len(text)
}

// gutter is what an agent's file reader, cat -n, grep or an editor puts before each line of a file.
var gutter = text.LazyRegexp(`^(?: *\d+(?:\t|→| ?[|│])|(?:[\w./@~-]*[./]\w+[:-])?\d+[:-])`)

// indentation includes the signs of a diff, a quotation, a comment and a list item.
var indentation = setOf(" \t+->#")

// line is a line of a file, as a session shows it.
type line struct {
	// start and end bound the whole line. Its content is what follows the gutter and the indentation.
	start, content, end int
	indent              int
}

func lineAt(text string, start int) line {
	end := lineEnd(text, start)
	afterGutter := start + len(gutter().FindString(upTo(text[:end], start, 200)[start:]))
	content := indentation.end(text[:end], afterGutter)
	return line{start: start, content: content, end: end, indent: content - afterGutter}
}

// words returns the line's content, without the space at its end.
func (l line) words(text string) string {
	return strings.TrimRight(text[l.content:l.end], " \t\r")
}
