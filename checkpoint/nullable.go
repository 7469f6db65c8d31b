package checkpoint

import (
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const null = "null"

// Label is text that is null in JSON when empty.
type Label string

// MarshalJSON implements json.Marshaler.
func (l Label) MarshalJSON() ([]byte, error) {
	if l == "" {
		return []byte(null), nil
	}
	// The only error is for invalid UTF-8, which has been replaced in the result.
	quoted, _ := jsontext.AppendQuote(make([]byte, 0, len(l)+2), string(l))
	return quoted, nil
}

// MarshalJSONTo is MarshalJSON for the encoders that can use it, which then need not check the result.
func (l Label) MarshalJSONTo(encoder *jsontext.Encoder) error {
	switch {
	case l == "":
		return encoder.WriteToken(jsontext.Null)
	case utf8.ValidString(string(l)):
		return encoder.WriteToken(jsontext.String(string(l)))
	}
	// Converting replaces each invalid byte.
	return encoder.WriteToken(jsontext.String(string([]rune(l))))
}

// Number is an issue or pull request number, null in JSON when zero.
type Number int64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if n == 0 {
		return []byte(null), nil
	}
	return strconv.AppendInt(nil, int64(n), 10), nil
}

// String is the number in decimal, or "" when there is none.
func (n Number) String() string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(int64(n), 10)
}
