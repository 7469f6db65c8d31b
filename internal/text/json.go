package text

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// MapJSONStrings passes every name and string of a JSON value through change, and returns the value with the results.
// For a string, change also gets the latest name before it. For a name, it gets "" and the name.
func MapJSONStrings(value []byte, change func(name, text string) string) ([]byte, error) {
	options := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
	var result bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(bytes.NewBuffer(value), options...), jsontext.NewEncoder(&result, options...)
	for name, renamed := "", 0; ; {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return bytes.TrimSpace(result.Bytes()), nil
		} else if err != nil {
			return nil, err
		}
		if token.Kind() == '"' {
			text := token.String()
			container, length := decoder.StackIndex(decoder.StackDepth())
			if isName := container == '{' && length%2 == 1; isName {
				name, text = text, change("", text)
				if text != name {
					// Two names may change to the same, and an object needs them distinct.
					renamed++
					text += "#" + strconv.Itoa(renamed)
				}
				token = jsontext.String(text)
			} else {
				token = jsontext.String(change(name, text))
			}
		}
		err = encoder.WriteToken(token)
		if err != nil {
			return nil, err
		}
	}
}
