package claudecode

import (
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/checkpoint/jsonscan"
	"egg-checkpoint/internal/agent/jsonl"
)

// line is one entry of a transcript. The format is not documented, so every field is optional.
// Its raw values last only as long as the text that it was read from.
type line struct {
	Type, Subtype                             kind
	SessionID, UUID, RequestID, AgentID       string
	Timestamp                                 checkpoint.Time
	Folder, Branch, Version                   string
	IsMeta, IsSummary, IsSubagent, IsAPIError bool
	ToolUsage                                 toolUsage
	// IsFork marks a line copied from another session, which paid for it. Not every copy has the mark.
	IsFork   bool
	Message  *message
	Progress progress
	PRNumber []byte
	PRURL    string
	// Operation, Queued and Attachment tell of prompts that were typed while the agent worked.
	Operation  string
	Queued     content
	Attachment []byte
	// These name a session. A summary is of the session that has the line Leaf.
	CustomTitle, AITitle, Summary, Leaf string
}

func (l *line) scan(from *jsonscan.Scanner) {
	for name := range from.Members() {
		if field := l.textField(name); field != nil {
			*field = from.Text()
			continue
		}
		switch string(name) {
		case "type":
			l.Type = scanKind(from)
		case "subtype":
			l.Subtype = scanKind(from)
		case "timestamp":
			_ = l.Timestamp.UnmarshalJSON(from.Raw())
		case "isMeta":
			l.IsMeta = from.Bool()
		case "isCompactSummary":
			l.IsSummary = from.Bool()
		case "isSidechain":
			l.IsSubagent = from.Bool()
		case "isApiErrorMessage":
			l.IsAPIError = from.Bool()
		case "toolUseResult":
			l.ToolUsage.scan(from)
		case "forkedFrom":
			l.IsFork = from.Peek() == '{'
			from.Skip()
		case "message":
			l.Message = scanMessage(from)
		case "data":
			l.Progress.scan(from)
		case "prNumber":
			l.PRNumber = from.Raw()
		case "content":
			l.Queued = scanContent(from)
		case "attachment":
			l.Attachment = from.Raw()
		case "summary":
			l.Summary = from.TextIfAny()
		default:
			from.Skip()
		}
	}
}

// textField returns nil for a name whose value is no plain text, or is not needed.
func (l *line) textField(name []byte) *string {
	switch string(name) {
	case "sessionId":
		return &l.SessionID
	case "uuid":
		return &l.UUID
	case "requestId":
		return &l.RequestID
	case "agentId":
		return &l.AgentID
	case "cwd":
		return &l.Folder
	case "gitBranch":
		return &l.Branch
	case "version":
		return &l.Version
	case "prUrl":
		return &l.PRURL
	case "operation":
		return &l.Operation
	case "customTitle":
		return &l.CustomTitle
	case "aiTitle":
		return &l.AITitle
	case "leafUuid":
		return &l.Leaf
	}
	return nil
}

// isObject passes over any other value. Many fields have another shape in another type of line, which must not cost that line.
func isObject(from *jsonscan.Scanner) bool {
	if from.Peek() == '{' {
		return true
	}
	from.Skip()
	return false
}

// kind is the type of a line or a block, read in any letter case.
type kind string

func scanKind(from *jsonscan.Scanner) kind {
	return kind(strings.ToLower(strings.TrimSpace(from.Text())))
}

func (l *line) isConversation() bool { return l.Type == "user" || l.Type == "assistant" }

// progress is the data of a line that may wrap one of a subagent's.
type progress struct {
	Type, AgentID string
	Line          []byte
}

func (p *progress) scan(from *jsonscan.Scanner) {
	if !isObject(from) {
		return
	}
	for name := range from.Members() {
		switch string(name) {
		case "type":
			p.Type = from.TextIfAny()
		case "agentId":
			p.AgentID = from.TextIfAny()
		case "message":
			p.Line = from.Raw()
		default:
			from.Skip()
		}
	}
}

type message struct {
	ID, Model string
	Content   content
	Usage     *usage
	// StopReason is empty in a line that was written before the response ended.
	StopReason string
}

func scanMessage(from *jsonscan.Scanner) *message {
	if from.Null() {
		return nil
	}
	m := &message{}
	if !isObject(from) {
		return m
	}
	for name := range from.Members() {
		switch string(name) {
		case "id":
			m.ID = from.Text()
		case "model":
			m.Model = from.Text()
		case "content":
			m.Content = scanContent(from)
		case "usage":
			m.Usage = scanUsage(from)
		case "stop_reason":
			m.StopReason = from.Text()
		default:
			from.Skip()
		}
	}
	return m
}

// content is a list of blocks, or a string that stands for one block of text.
type content []block

type block struct {
	Type                      kind
	Text, ID, Name, ToolUseID string
	Input                     []byte
	IsError                   bool
	Content                   content
}

// scanContent passes over content of any other shape, which must not cost its line's usage.
func scanContent(from *jsonscan.Scanner) (c content) {
	switch from.Peek() {
	case '[':
		for i := range from.Elements() {
			c = append(c, block{})
			c[i].scan(from)
		}
	case '"':
		c = content{{Type: "text", Text: from.Text()}}
	default:
		from.Skip()
	}
	return c
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *content) UnmarshalJSON(data []byte) error {
	from := jsonscan.New(data)
	*c = scanContent(from)
	return from.End()
}

func (b *block) scan(from *jsonscan.Scanner) {
	for name := range from.Members() {
		switch string(name) {
		case "type":
			b.Type = scanKind(from)
		case "text":
			b.Text = from.Text()
		case "id":
			b.ID = from.Text()
		case "name":
			b.Name = from.Text()
		case "tool_use_id":
			b.ToolUseID = from.Text()
		case "input":
			b.Input = from.Raw()
		case "is_error":
			b.IsError = from.Bool()
		case "content":
			b.Content = scanContent(from)
		default:
			from.Skip()
		}
	}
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
func parseLine(text []byte) *line {
	if len(text) > jsonl.LongestLine {
		return nil
	}
	l, from := &line{}, jsonscan.New(checkpoint.TrimBOM(text))
	l.scan(from)
	if from.End() != nil {
		return nil
	}
	return l
}

// eachLine passes on the lines that parse.
func eachLine(path string, length int64, visit func(*line) error) error {
	return jsonl.Each(path, length, func(text []byte) error {
		if l := parseLine(text); l != nil {
			return visit(l)
		}
		return nil
	})
}
