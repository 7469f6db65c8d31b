// Package layout writes a store's files, in the style and by the rules of format 2.0.
package layout

import (
	"cmp"
	"errors"
	"maps"
	"reflect"

	"egg-checkpoint/checkpoint"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// verbatim are the options that keep strings exactly as others stored them, even invalid ones such as half an emoji.
var verbatim = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true))

// Encode writes JSON with sorted keys, two-space indent and only ASCII, as egg's recorder does.
func Encode[T any](value T) ([]byte, error) { return Append(nil, value) }

// Append is Encode into a buffer.
func Append[T any](buffer []byte, value T) ([]byte, error) {
	e := encoder{out: buffer}
	e.value(reflect.ValueOf(&value).Elem(), 0)
	if e.err != nil {
		return nil, e.err
	}
	return e.out, nil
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
