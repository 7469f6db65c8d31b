package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint/jsonscan"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrNewerFormat marks data of a major version that this program does not know.
var ErrNewerFormat = errors.New("this version of egg-checkpoint reads format 2")

// Recorded text holds lone surrogates where a recorder cut an emoji in half.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// TrimBOM returns JSON without the byte-order mark that some editors add.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")) }

// Decode reads JSON the way that stored data is read: lenient about text, strict about size.
func Decode[T any](data []byte, into *T) error { return decode(data, into, lenient) }

func decode[T any](data []byte, into *T, options json.Options) error {
	data = TrimBOM(data)
	if err := checkShape(data); err != nil {
		return err
	}
	return explain(json.Unmarshal(data, into, options))
}

// withLongLabels suits a checkpoint, most of whose bytes are in its messages. The library copies a text with escapes twice.
var withLongLabels = json.JoinOptions(lenient, json.WithUnmarshalers(json.UnmarshalFromFunc(decodeLabel)))

func decodeLabel(from *jsontext.Decoder, into *Label) error {
	if from.PeekKind() != '"' {
		return errors.ErrUnsupported
	}
	quoted, err := from.ReadValue()
	*into = Label(jsonscan.Unquote(quoted))
	return err
}

// explain rewords the library's errors, whose text is unstable on purpose and names Go types.
func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errors.New("the JSON is cut off")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("not valid JSON at byte %d", syntax.ByteOffset)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		if semantic.JSONPointer == "" {
			return errors.New("not a JSON object")
		}
		return fmt.Errorf("%.80s has the wrong type", strings.TrimPrefix(string(semantic.JSONPointer), "/"))
	}
	return err
}

// checkVersion runs before any other complaint: a new format may differ in every way.
func checkVersion(data []byte, version string, decodeErr error) error {
	if decodeErr != nil {
		var only struct {
			Version jsontext.Value `json:"schemaVersion"`
		}
		if Decode(data, &only) != nil || only.Version.Kind() == 'n' {
			return decodeErr
		}
		version = strings.Trim(string(only.Version), `"`)
	}
	if major, _, _ := strings.Cut(version, "."); major != "" && major != "2" {
		return fmt.Errorf("its format is %.20s, and %w", version, ErrNewerFormat)
	}
	return decodeErr
}

// Parse reads one checkpoint file.
func Parse(data []byte) (*Checkpoint, error) {
	var c Checkpoint
	err := decode(data, &c, withLongLabels)
	if err := checkVersion(data, c.SchemaVersion, err); err != nil {
		return nil, err
	}
	if err := c.complete(); err != nil {
		return nil, err
	}
	if c.Usage != nil && (!c.Usage.plausible() ||
		slices.ContainsFunc(c.Usage.WithCopies, func(part ModelTokens) bool { return !part.plausible() })) {
		return nil, errors.New("token_usage has an impossible count")
	}
	if c.Session.StartedAt == 0 {
		c.Session.StartedAt = c.SessionStartedAt
	}
	return &c, nil
}

// ParseAs reads the file that a store has under an id.
func ParseAs(id string, data []byte) (*Checkpoint, error) {
	c, err := Parse(data)
	if err == nil && c.ID != id {
		return nil, fmt.Errorf("its file holds %s", c.ID)
	}
	return c, err
}

// complete checks the required fields, and fills in what older files leave out.
func (h *Header) complete() error {
	switch {
	case !ValidID(h.ID):
		return errors.New("id is not ckpt- and 8 to 16 hex digits")
	case h.CreatedAt == 0:
		return errors.New("created_at is missing or not a time")
	case h.Trigger == "":
		return errors.New("trigger_type is missing")
	case h.SessionID == "":
		return errors.New("session_id is missing")
	}
	if h.AgentType == "" {
		h.AgentType = UnknownAgent
	}
	return nil
}
