// Package layout writes a store's files, in the style and by the rules of format 2.0.
package layout

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"egg-checkpoint/checkpoint"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// verbatim are the options that keep strings exactly as others stored them, even invalid ones such as half an emoji.
var verbatim = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true))

// labelsDirectly writes a Label without calling its MarshalJSON, which would copy and check every message's text again.
var labelsDirectly = sync.OnceValue(func() json.Options {
	return json.WithMarshalers(json.MarshalToFunc(func(encoder *jsontext.Encoder, label checkpoint.Label) error {
		if label == "" {
			return encoder.WriteToken(jsontext.Null)
		}
		return encoder.WriteToken(jsontext.String(string(label)))
	}))
})

// Encode writes JSON with sorted keys, two-space indent and only ASCII, as egg's recorder does.
func Encode[T any](value T) ([]byte, error) {
	data, err := json.Marshal(value, verbatim, labelsDirectly())
	if err != nil {
		return nil, err
	}
	formatted := jsontext.Value(data)
	if err := formatted.Format(verbatim, jsontext.ReorderRawObjects(true), jsontext.WithIndent("  ")); err != nil {
		return nil, err
	}
	return escapeNonASCII(formatted), nil
}

func escapeNonASCII(data []byte) []byte {
	escaped, copied := make([]byte, 0, len(data)+len(data)/32), 0
	for at := 0; at < len(data); at++ {
		if data[at] < utf8.RuneSelf {
			continue
		}
		r, width := utf8.DecodeRune(data[at:])
		escaped = append(escaped, data[copied:at]...)
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
		copied, at = at+width, at+width-1
	}
	return append(escaped, data[copied:]...)
}

// Overwrite returns a checkpoint's JSON with the top-level keys of a value in place of its own, and without some others.
// Every other key stays, also those of a later release.
func Overwrite[T any](content []byte, value T, without ...string) ([]byte, error) {
	changed, err := json.Marshal(value, verbatim)
	if err != nil {
		return nil, err
	}
	var keys, changedKeys map[string]jsontext.Value
	if err := cmp.Or(checkpoint.Decode(content, &keys), checkpoint.Decode(changed, &changedKeys)); err != nil {
		return nil, err
	}
	if keys == nil {
		return nil, errors.New("null is not a checkpoint")
	}
	maps.Copy(keys, changedKeys)
	for _, key := range without {
		delete(keys, key)
	}
	return Encode(keys)
}
