// Package checkpoint is the store's format and the filter over it. It does no I/O.
package checkpoint

import (
	"encoding/json"
	"strings"
)

// Where a store keeps things, and the format version that we write.
const (
	Branch        = "egg/checkpoints/v2"
	IndexPath     = "index.json"
	SchemaVersion = "2.0"
)

// Checkpoint is one record of an agent's work: at a commit, or at the end of its session.
type Checkpoint struct {
	SchemaVersion string `json:"schemaVersion"`
	Header
	PushSHA          Label           `json:"push_sha"`
	Session          Session         `json:"session"`
	Transcript       *Transcript     `json:"transcript"`
	Files            []FileOperation `json:"files_touched"`
	ToolCalls        []ToolCall      `json:"tool_calls"`
	Usage            *Usage          `json:"token_usage"`
	AgentMessages    []AgentMessage  `json:"inter_agent_messages"`
	Anchors          json.RawMessage `json:"anchors"`
	SessionStartedAt Time            `json:"session_started_at"`
	SessionEndedAt   Time            `json:"session_ended_at"`
	// CheckoutPath is the folder that `capture` found the agent working in.
	CheckoutPath string `json:"checkout_path,omitzero"`
	// PullLinks are the pull requests that the agent's program named, each at its first mention.
	PullLinks []PullLink `json:"pull_request_links,omitzero"`
	// Redactions counts the secrets that `capture` took out.
	Redactions int `json:"redaction_count,omitzero"`
	// DeliveredBy stands for the repositories of the limited token that `serve` took it from, if it did.
	DeliveredBy string `json:"delivered_by,omitzero"`
	// DeliveredAs is the id that it was sent with, if another repository held that id.
	DeliveredAs string `json:"delivered_as,omitzero"`
	// Entries is set on a marker. It has the hashes by which copies of the forgotten messages and tool calls are known.
	Entries EntryHashes `json:"entry_hashes,omitzero"`
	// RemovedEntries counts the messages and tool calls that were taken out, as copies from a forgotten run.
	RemovedEntries int `json:"forgotten_entry_count,omitzero"`
}

// Header holds the fields that a checkpoint shares with its summary.
type Header struct {
	ID        string `json:"id"`
	Trigger   string `json:"trigger_type"`
	Status    Label  `json:"session_status"`
	SessionID string `json:"session_id"`
	CommitSHA Label  `json:"commit_sha"`
	Issue     Number `json:"issue_number"`
	PR        Number `json:"pr_number"`
	Branch    Label  `json:"branch"`
	AgentType string `json:"agent_type"`
	Phase     Label  `json:"pipeline_phase"`
	Pipeline  Label  `json:"pipeline_id"`
	Repo      Label  `json:"repo"`
	CreatedAt Time   `json:"created_at"`

	// Title, Person and Program are set by `capture`. Person is a git identity, such as "Name <address>".
	Title   Label `json:"title"`
	Person  Label `json:"person"`
	Program Label `json:"program"`
	// Opening is a hash of how the conversation began, which a session shares with its forks. `capture` sets it.
	Opening string `json:"opening,omitzero"`
	// ForgottenAt is set on a marker, which is all that `forget` leaves of a checkpoint.
	ForgottenAt Time `json:"forgotten_at,omitzero"`
}

// Summary is a checkpoint's line in the index.
type Summary struct {
	Header
	MessageCount  int64 `json:"message_count"`
	ToolCallCount int64 `json:"tool_call_count"`
	TotalTokens   int64 `json:"total_tokens"`
	FileCount     int64 `json:"files_touched_count"`
}

// Session describes the agent's process. A restarted agent keeps its ID and gets a new StartedAt.
type Session struct {
	ID              string   `json:"session_id"`
	ContainerID     Label    `json:"container_id"`
	Role            Label    `json:"agent_role"`
	StartedAt       Time     `json:"started_at"`
	EndedAt         Time     `json:"ended_at"`
	DurationSeconds *float64 `json:"duration_seconds"`
	Model           Label    `json:"model"`
	AgentVersion    Label    `json:"claude_code_version"`
}

// Transcript is the conversation as recorded, repeats included.
type Transcript struct {
	Messages         []Message `json:"messages"`
	MessageCount     int64     `json:"message_count"`
	Truncated        bool      `json:"truncated"`
	TruncationReason Label     `json:"truncation_reason"`
}

// Message is one turn of a conversation.
type Message struct {
	Role      string `json:"role"`
	Content   Label  `json:"content"`
	Summary   Label  `json:"content_summary"`
	Timestamp Time   `json:"timestamp"`
	UUID      Label  `json:"uuid"`
}

// FileOperation is one use of a file.
type FileOperation struct {
	Path      string `json:"path"`
	Operation string `json:"operation"`
	Timestamp Time   `json:"timestamp"`
	// Relative is Path from the top of its repository. It is empty outside one, and in checkpoints that `capture` did not make.
	Relative string `json:"relative_path,omitzero"`
}

// AgentMessage is a message from one agent of a pipeline to another.
type AgentMessage struct {
	ID        string `json:"id"`
	Pipeline  string `json:"pipeline_id"`
	From      string `json:"from_role"`
	To        string `json:"to_role"`
	Type      string `json:"message_type"`
	Subject   Label  `json:"subject"`
	Body      Label  `json:"body"`
	Timestamp Time   `json:"timestamp"`
	Direction Label  `json:"direction"`
}

// Path is where the store keeps the checkpoint with a valid id.
func Path(id string) string {
	return "checkpoints/" + id[len(idPrefix):len(idPrefix)+2] + "/" + id + ".json"
}

// IDFromPath is the inverse of Path.
func IDFromPath(path string) (id string, ok bool) {
	id = strings.TrimSuffix(path[strings.LastIndexByte(path, '/')+1:], ".json")
	return id, ValidID(id) && Path(id) == path
}

// Summarize returns the checkpoint's line for the index.
func (c *Checkpoint) Summarize() Summary {
	summary := Summary{Header: c.Header, ToolCallCount: int64(len(c.ToolCalls)), FileCount: int64(len(c.Files))}
	if c.Transcript != nil {
		summary.MessageCount = max(c.Transcript.MessageCount, int64(len(c.Transcript.Messages)))
	}
	if c.Usage != nil {
		summary.TotalTokens = c.Usage.Input + c.Usage.Output
	}
	return summary
}

// Role is the finest name known for the agent.
func (c *Checkpoint) Role() string {
	if c.Session.Role != "" {
		return string(c.Session.Role)
	}
	return c.AgentType
}

// DistinctMessages returns each message once, where it first appears.
// egg's recorder stores all earlier user messages again with every API call, and gives none a UUID.
// Where there are UUIDs, they tell a second "yes" from such a repeat.
func (c *Checkpoint) DistinctMessages() []Message {
	if c.Transcript == nil {
		return nil
	}
	type identity struct {
		role, text string
		uuid       Label
	}
	var distinct []Message
	seen := map[identity]bool{}
	for _, message := range c.Transcript.Messages {
		if key := (identity{message.Role, message.Text(), message.UUID}); key.text != "" && !seen[key] {
			seen[key] = true
			distinct = append(distinct, message)
		}
	}
	return distinct
}

// Text is the message's content, else its summary.
func (m Message) Text() string {
	if m.Content != "" {
		return string(m.Content)
	}
	return string(m.Summary)
}

// Changes reports whether the operation altered the file.
func (f FileOperation) Changes() bool {
	switch f.Operation {
	case "write", "edit", "create", "delete":
		return true
	}
	return false
}
