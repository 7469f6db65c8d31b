package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Limits on what is read. Real checkpoints reach 4 MB, and real indexes 10 MB.
const (
	MaxCheckpointSize = 64 << 20
	MaxIndexSize      = 256 << 20
	MaxNesting        = 500
)

// ErrNewerFormat marks data of a major version that this program does not know.
var ErrNewerFormat = errors.New("this version of egg-checkpoint reads format 2")

// Recorded text holds lone surrogates where a recorder cut an emoji in half.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// TrimBOM returns JSON without the byte-order mark that some editors add.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")) }

// Decode reads JSON the way that stored data is read: lenient about text, strict about depth.
func Decode[T any](data []byte, into *T) error {
	data = TrimBOM(data)
	if nestsTooDeep(data) {
		return fmt.Errorf("JSON is nested more than %d levels deep", MaxNesting)
	}
	return explain(json.Unmarshal(data, into, lenient))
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

func nestsTooDeep(data []byte) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= MaxNesting {
		return false
	}
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '{', '[':
			if depth++; depth > MaxNesting {
				return true
			}
		case '}', ']':
			depth--
		case '"':
			i = closingQuote(data, i)
		}
	}
	return false
}

func closingQuote(data []byte, opening int) int {
	for at := opening; ; {
		next := bytes.IndexByte(data[at+1:], '"')
		if next < 0 {
			return len(data)
		}
		at += 1 + next
		backslashes := 0
		for data[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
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
	err := Decode(data, &c)
	if err := checkVersion(data, c.SchemaVersion, err); err != nil {
		return nil, err
	}
	if err := c.complete(); err != nil {
		return nil, err
	}
	if c.Usage != nil && !c.Usage.plausible() {
		return nil, errors.New("token_usage has an impossible count")
	}
	if c.Session.StartedAt == 0 {
		c.Session.StartedAt = c.SessionStartedAt
	}
	return &c, nil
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

// Index is what could be read of a store's index.
type Index struct {
	// Summaries are in the order written, each id once.
	Summaries []Summary
	Rejected  []Rejected
}

// Rejected is a checkpoint or summary that could not be read.
type Rejected struct {
	// Name is its id, or its place in the index if it has none.
	Name   string
	Reason string
}

// ParseIndex reads index.json. One bad summary costs only itself.
func ParseIndex(data []byte) (Index, error) {
	var stored struct {
		SchemaVersion string           `json:"schemaVersion"`
		Checkpoints   []jsontext.Value `json:"checkpoints"`
	}
	err := Decode(data, &stored)
	if err := checkVersion(data, stored.SchemaVersion, err); err != nil {
		return Index{}, err
	}
	if stored.Checkpoints == nil {
		return Index{}, errors.New("it has no list of checkpoints")
	}
	summaries, problems := parseSummaries(stored.Checkpoints)
	index := Index{Summaries: summaries[:0]}
	seen := make(map[string]bool, len(summaries))
	for i, summary := range summaries {
		if problems[i] != nil {
			index.Rejected = append(index.Rejected, Rejected{summaryName(stored.Checkpoints[i], i), "its summary is unreadable: " + problems[i].Error()})
		} else if !seen[summary.ID] {
			seen[summary.ID] = true
			index.Summaries = append(index.Summaries, summary)
		}
	}
	return index, nil
}

// parseSummaries uses every core, since nothing else can start until the index is read.
func parseSummaries(stored []jsontext.Value) ([]Summary, []error) {
	summaries, problems := make([]Summary, len(stored)), make([]error, len(stored))
	var parsing sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		parsing.Go(func() {
			for i := len(stored) * worker / workers; i < len(stored)*(worker+1)/workers; i++ {
				summaries[i], problems[i] = ParseSummary(stored[i])
			}
		})
	}
	parsing.Wait()
	return summaries, problems
}

// ParseSummary reads one entry of an index.
func ParseSummary(data []byte) (summary Summary, err error) {
	if err = explain(json.Unmarshal(data, &summary, lenient)); err == nil {
		err = summary.complete()
	}
	return summary, err
}

func summaryName(raw []byte, position int) string {
	var only struct {
		ID string `json:"id"`
	}
	if Decode(raw, &only) != nil || only.ID == "" {
		return fmt.Sprintf("entry %d of the index", position+1)
	}
	return fmt.Sprintf("%.40s", only.ID)
}
