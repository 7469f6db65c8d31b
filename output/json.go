package output

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var compact = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))

// Marshal writes compact JSON that any parser accepts and any terminal can show.
func Marshal[T any](value T) ([]byte, error) {
	data, err := json.Marshal(value, compact)
	return escapeUnsafe(data), err
}

// MarshalTo is Marshal, written as it is made.
func MarshalTo[T any](to io.Writer, value T) error { return json.MarshalWrite(to, value, compact) }

// marshalIndented is Marshal for people to read, with a line end.
func marshalIndented[T any](value T) ([]byte, error) {
	data, err := json.Marshal(value, compact, jsontext.WithIndent("  "))
	return append(escapeUnsafe(data), '\n'), err
}

// escapeUnsafe escapes the controls that JSON allows raw. Outside strings, JSON has none of them.
func escapeUnsafe(data []byte) []byte {
	var escaped []byte
	copied := 0
	for at := 0; at < len(data); at++ {
		if data[at] < 0x7f {
			continue
		}
		r, width := utf8.DecodeRune(data[at:])
		if unsafe(r) {
			escaped = append(escaped, data[copied:at]...)
			for _, unit := range utf16.AppendRune(nil, r) {
				escaped = fmt.Appendf(escaped, `\u%04x`, unit)
			}
			copied = at + width
		}
		at += width - 1
	}
	if escaped == nil {
		return data
	}
	return append(escaped, data[copied:]...)
}

// elements returns the items of a JSON array, or else the value itself.
func elements(data []byte) ([]jsontext.Value, error) {
	if !bytes.HasPrefix(data, []byte("[")) {
		return []jsontext.Value{data}, nil
	}
	var items []jsontext.Value
	err := json.Unmarshal(data, &items, compact)
	return items, err
}

// Decimal writes a number as plain digits, for a CSV cell.
func Decimal[N ~int | ~int64](n N) string { return strconv.FormatInt(int64(n), 10) }
