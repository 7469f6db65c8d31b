package claudecode

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent/jsonl"
)

// line is one entry of a transcript. The format is not documented, so every field is optional.
type line struct {
	Type       kind            `json:"type"`
	SessionID  string          `json:"sessionId"`
	UUID       string          `json:"uuid"`
	RequestID  string          `json:"requestId"`
	Timestamp  checkpoint.Time `json:"timestamp"`
	Folder     string          `json:"cwd"`
	Branch     string          `json:"gitBranch"`
	Version    string          `json:"version"`
	IsMeta     bool            `json:"isMeta"`
	IsSummary  bool            `json:"isCompactSummary"`
	IsSubagent bool            `json:"isSidechain"`
	IsAPIError bool            `json:"isApiErrorMessage"`
	Subtype    kind            `json:"subtype"`
	AgentID    string          `json:"agentId"`
	ToolUsage  toolUsage       `json:"toolUseResult"`
	// ForkedFrom marks a line copied from another session, which paid for it. Not every copy has it.
	ForkedFrom *struct{} `json:"forkedFrom"`
	// Other types of line have messages and data of other shapes.
	Message  *message       `json:"message"`
	Data     jsontext.Value `json:"data"`
	PRNumber jsontext.Value `json:"prNumber"`
	PRURL    string         `json:"prUrl"`
	// Operation, Queued and Attachment tell of prompts that were typed while the agent worked.
	Operation  string         `json:"operation"`
	Queued     content        `json:"content"`
	Attachment jsontext.Value `json:"attachment"`
	// These name a session. A summary is of the session that has the line Leaf.
	CustomTitle string         `json:"customTitle"`
	AITitle     string         `json:"aiTitle"`
	Summary     jsontext.Value `json:"summary"`
	Leaf        string         `json:"leafUuid"`
}

// kind is the type of a line or a block, read in any letter case.
type kind string

func (k *kind) UnmarshalText(text []byte) error {
	*k = kind(strings.ToLower(strings.TrimSpace(string(text))))
	return nil
}

func (l *line) isConversation() bool { return l.Type == "user" || l.Type == "assistant" }

type message struct {
	ID      string  `json:"id"`
	Model   string  `json:"model"`
	Content content `json:"content"`
	Usage   *usage  `json:"usage"`
	// StopReason is empty in a line that was written before the response ended.
	StopReason string `json:"stop_reason"`
}

// UnmarshalJSONFrom passes over a message that is not an object, as some types of line have.
func (m *message) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '{' {
		return decoder.SkipValue()
	}
	type fields message
	return json.UnmarshalDecode(decoder, (*fields)(m))
}

// content is a list of blocks, or a string that stands for one block of text.
type content []block

type block struct {
	Type      kind           `json:"type"`
	Text      string         `json:"text"`
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Input     jsontext.Value `json:"input"`
	ToolUseID string         `json:"tool_use_id"`
	IsError   bool           `json:"is_error"`
	Content   content        `json:"content"`
}

// UnmarshalJSONFrom passes over content of any other shape, which must not cost its line's usage.
func (c *content) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	switch decoder.PeekKind() {
	case '[':
		return json.UnmarshalDecode(decoder, (*[]block)(c))
	case '"':
		*c = content{{Type: "text"}}
		return json.UnmarshalDecode(decoder, &(*c)[0].Text)
	}
	return decoder.SkipValue()
}

// text leaves out thinking, and names what it cannot keep.
func (c content) text() string {
	var parts []string
	for _, b := range c {
		switch b.Type {
		case "text":
			parts = append(parts, b.Text)
		case "image", "document":
			parts = append(parts, "["+string(b.Type)+"]")
		}
	}
	return strings.Join(parts, "\n")
}

// parseLine returns nil for text that is no line of a transcript.
func parseLine(text []byte) *line { return jsonl.Parse[line](text) }

// eachLine passes on the lines that parse.
func eachLine(path string, length int64, visit func(*line) error) error {
	return jsonl.Each(path, length, func(text []byte) error {
		if l := parseLine(text); l != nil {
			return visit(l)
		}
		return nil
	})
}
