package redact

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// Strings rewrites every name and string of a JSON value. change gets a string with the name that it is under.
func Strings(value []byte, change func(name, text string) string) ([]byte, error) {
	options := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
	var result bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(bytes.NewBuffer(value), options...), jsontext.NewEncoder(&result, options...)
	for name := ""; ; {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return bytes.TrimSpace(result.Bytes()), nil
		} else if err != nil {
			return nil, err
		}
		if token.Kind() == '"' {
			text := token.String()
			if container, length := decoder.StackIndex(decoder.StackDepth()); container == '{' && length%2 == 1 {
				token, name = jsontext.String(change("", text)), text
			} else {
				token = jsontext.String(change(name, text))
			}
		}
		if err := encoder.WriteToken(token); err != nil {
			return nil, err
		}
	}
}
