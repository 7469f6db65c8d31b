package agent

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Text is the pieces of text in a JSON value: a string, a part such as {"text": …}, or a list of either.
// Thinking is left out, a picture is named, and any other shape is empty.
type Text []string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *Text) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var part struct {
		Type    string `json:"type"`
		Text    string `json:"text"`
		Thought bool   `json:"thought"`
	}
	var err error
	switch decoder.PeekKind() {
	case '[':
		var list []Text
		err = json.UnmarshalDecode(decoder, &list)
		for _, item := range list {
			*t = append(*t, item...)
		}
	case '{':
		err = json.UnmarshalDecode(decoder, &part)
	case '"':
		err = json.UnmarshalDecode(decoder, &part.Text)
	default:
		err = decoder.SkipValue()
	}
	if strings.HasSuffix(part.Type, "image") {
		part.Text = "[image]"
	}
	if part.Text != "" && !part.Thought {
		*t = append(*t, part.Text)
	}
	return err
}

func (t Text) String() string { return strings.Join(t, "\n") }
