package redact

import (
	"slices"
	"sort"
	"strconv"
	"strings"
)

// view is a text as the rules see it: without escapes, colours or earlier marks. So a rule needs no second form for
// a file that is quoted in JSON, and redacting twice changes nothing.
type view struct {
	text string
	// layers has the shifts of each rewriting, the earliest first.
	layers [][]shift
}

// shift says that from this place of a rewritten text on, the text before it is longer by so many bytes.
type shift struct{ from, by int }

// hidden stands for an earlier mark.
const hidden = "\x01"

// maxQuotings is how often a text may have been quoted in another, as a file is in JSON in a JSON log.
const maxQuotings = 3

func plainView(text string) view {
	v := view{text: text}
	for range maxQuotings {
		if !v.rewrite(`\`, readEscape) {
			break
		}
	}
	v.rewrite("\x1b[", readColour)
	v.rewrite("&quot;", func(string) (string, int) { return `"`, len("&quot;") })
	v.rewrite("%3D", func(string) (string, int) { return "=", len("%3D") })
	v.rewrite(markStart, readMark)
	return v
}

// rewrite replaces what read recognises at each lead, and reports whether there was any. A length of 0 means nothing.
func (v *view) rewrite(lead string, read func(rest string) (plain string, length int)) bool {
	var result strings.Builder
	var shifts []shift
	copied := 0
	for at := indexFrom(v.text, lead, 0); at >= 0; at = indexFrom(v.text, lead, max(at+1, copied)) {
		plain, length := read(v.text[at:])
		if length == 0 {
			continue
		}
		if shifts == nil {
			result.Grow(len(v.text))
		}
		result.WriteString(v.text[copied:at])
		result.WriteString(plain)
		copied = at + length
		shifts = append(shifts, shift{result.Len(), copied - result.Len()})
	}
	if shifts == nil {
		return false
	}
	result.WriteString(v.text[copied:])
	v.text, v.layers = result.String(), append(v.layers, shifts)
	return true
}

// original returns the place in the original text of a place in the view.
func (v *view) original(at int) int {
	for _, shifts := range slices.Backward(v.layers) {
		passed := sort.Search(len(shifts), func(n int) bool { return shifts[n].from > at })
		if passed > 0 {
			at += shifts[passed-1].by
		}
	}
	return at
}

func readEscape(rest string) (plain string, length int) {
	const escapes, meanings = `nrt"'/\`, "\n\r\t\"'/\\"
	if len(rest) < 2 {
		return "", 0
	}
	if i := strings.IndexByte(escapes, rest[1]); i >= 0 {
		return meanings[i : i+1], 2
	}
	if rest[1] == 'u' && len(rest) >= 6 {
		code, err := strconv.ParseUint(rest[2:6], 16, 16)
		if err == nil {
			return string(rune(code)), 6
		}
	}
	return "", 0
}

var colourParameters = setOf("0123456789;")

// readColour drops a change of colour, which grep makes even inside a word.
func readColour(rest string) (plain string, length int) {
	end := colourParameters.end(rest, len("\x1b["))
	if end < len(rest) && (rest[end] == 'm' || rest[end] == 'K') {
		return "", end + 1
	}
	return "", 0
}

var kindBytes = setOf("abcdefghijklmnopqrstuvwxyz0123456789-")

func readMark(rest string) (plain string, length int) {
	end := kindBytes.end(upTo(rest, len(markStart), 60), len(markStart))
	if strings.HasPrefix(rest[end:], "]") {
		return hidden, end + 1
	}
	return "", 0
}
