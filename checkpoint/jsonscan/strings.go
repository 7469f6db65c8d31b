package jsonscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// These have a bit in each of the eight bytes of a word.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// specialIn sets the high bit of the first byte that is a quote, a backslash or a control character, and of no byte before it.
func specialIn(word uint64) uint64 {
	quotes, backslashes := word^('"'*lowBits), word^('\\'*lowBits)
	return ((quotes - lowBits) | (backslashes - lowBits) | (word - ' '*lowBits)) &^ word & highBits
}

func isSpecial(b byte) bool { return b == '"' || b == '\\' || b < ' ' }

// meanings has the byte that each short escape stands for, and shortEscapes the reverse.
var (
	meanings     = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
	shortEscapes = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}
)

// quoted reads a string as it is written.
func (s *Scanner) quoted() []byte {
	if s.Peek() != '"' {
		s.fail()
		return nil
	}
	data, start := s.data, s.at
	for at := start + 1; at < len(data); {
		if at+8 <= len(data) {
			special := specialIn(binary.LittleEndian.Uint64(data[at:]))
			if special == 0 {
				at += 8
				continue
			}
			at += bits.TrailingZeros64(special) / 8
		}
		switch b := data[at]; {
		case b == '"':
			s.at = at + 1
			return data[start:s.at]
		case b == '\\' && at+1 < len(data) && meanings[data[at+1]] != 0:
			at += 2
		case b == '\\' && codeAt(data[at:]) >= 0:
			at += len(`\u0000`)
		case isSpecial(b):
			at = len(data)
		default:
			at++
		}
	}
	s.fail()
	return nil
}

// codeAt returns the number of the \u escape that data starts with, or -1.
func codeAt(data []byte) rune {
	if len(data) < 6 || data[1] != 'u' {
		return -1
	}
	code, err := strconv.ParseUint(string(data[2:6]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(code)
}

// plainName copies a name only if it needs decoding.
func plainName(quoted []byte) []byte {
	if len(quoted) < 2 || slices.ContainsFunc(quoted, func(b byte) bool { return b == '\\' || b >= utf8.RuneSelf }) {
		return []byte(Unquote(quoted))
	}
	return quoted[1 : len(quoted)-1]
}

// Unquote decodes a string that a Scanner has read.
func Unquote(quoted []byte) string {
	if len(quoted) <= 2 {
		return ""
	}
	rest := quoted[1 : len(quoted)-1]
	if !utf8.Valid(rest) {
		return unquoteOdd(quoted)
	}
	if bytes.IndexByte(rest, '\\') < 0 {
		return string(rest)
	}
	// Eight bytes are copied at a time, and those from the first backslash on are then written over. No escape grows.
	plain, size := make([]byte, len(rest)), 0
	for at := 0; at < len(rest); {
		if at+8 <= len(rest) {
			word := binary.LittleEndian.Uint64(rest[at:])
			binary.LittleEndian.PutUint64(plain[size:], word)
			backslashes := ((word ^ ('\\' * lowBits)) - lowBits) &^ word & highBits
			if backslashes == 0 {
				at, size = at+8, size+8
				continue
			}
			copied := bits.TrailingZeros64(backslashes) / 8
			at, size = at+copied, size+copied
		}
		switch {
		case rest[at] != '\\':
			plain[size] = rest[at]
			at, size = at+1, size+1
		case rest[at+1] != 'u':
			plain[size] = meanings[rest[at+1]]
			at, size = at+2, size+1
		case utf16.IsSurrogate(codeAt(rest[at:])):
			return unquoteOdd(quoted)
		default:
			size += utf8.EncodeRune(plain[size:], codeAt(rest[at:]))
			at += len(`\u0000`)
		}
	}
	// Nothing else has the bytes.
	return unsafe.String(&plain[0], size)
}

// unquoteOdd leaves surrogates and bytes that are not UTF-8 to the library. Its only error says that it has replaced some.
func unquoteOdd(quoted []byte) string {
	plain, _ := jsontext.AppendUnquote(nil, quoted)
	return string(plain)
}

// AppendQuote writes a string with as few escapes as JSON allows.
func AppendQuote(out []byte, text string) []byte {
	if !utf8.ValidString(text) {
		out, _ = jsontext.AppendQuote(out, text)
		return out
	}
	return appendQuote(out, text, 0)
}

// AppendQuoteASCII is AppendQuote with an escape for each character outside ASCII.
func AppendQuoteASCII(out []byte, text string) []byte { return appendQuote(out, text, highBits) }

// appendQuote also escapes the bytes that have a bit of a mask, which is 0 or highBits.
func appendQuote(out []byte, text string, mask uint64) []byte {
	// The bytes are only read.
	rest := unsafe.Slice(unsafe.StringData(text), len(text))
	out = append(slices.Grow(out, len(text)+len(text)/8+2), '"')
	for len(rest) > 0 {
		if len(rest) >= 8 {
			word := binary.LittleEndian.Uint64(rest)
			out = binary.LittleEndian.AppendUint64(out, word)
			special := specialIn(word) | word&mask
			if special == 0 {
				rest = rest[8:]
				continue
			}
			plain := bits.TrailingZeros64(special) / 8
			out, rest = out[:len(out)-8+plain], rest[plain:]
		}
		width := 1
		switch b := rest[0]; {
		case shortEscapes[b] != 0:
			out = append(out, '\\', shortEscapes[b])
		case b < ' ' || b&byte(mask) != 0:
			out, width = appendEscape(out, rest)
		default:
			out = append(out, b)
		}
		rest = rest[width:]
	}
	return append(out, '"')
}

// appendEscape writes the first character of a text as \u escapes, and returns how many bytes it had.
func appendEscape(out, text []byte) (_ []byte, width int) {
	const hex = "0123456789abcdef"
	r, width := utf8.DecodeRune(text)
	var room [2]uint16
	for _, unit := range utf16.AppendRune(room[:0], r) {
		out = append(out, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
	}
	return out, width
}

// AppendASCII copies JSON, with an escape for each character outside ASCII.
func AppendASCII(out, data []byte) []byte {
	for {
		at := 0
		for at+8 <= len(data) && binary.LittleEndian.Uint64(data[at:])&highBits == 0 {
			at += 8
		}
		for at < len(data) && data[at] < utf8.RuneSelf {
			at++
		}
		out = append(out, data[:at]...)
		if at == len(data) {
			return out
		}
		var width int
		out, width = appendEscape(out, data[at:])
		data = data[at+width:]
	}
}
