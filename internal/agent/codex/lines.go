package codex

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
)

// line is one entry of a rollout.
type line struct {
	Timestamp checkpoint.Time `json:"timestamp"`
	Ordinal   int64           `json:"ordinal"`
	Type      string          `json:"type"`
	Payload   jsontext.Value  `json:"payload"`
	// ID and RecordType are of the first layout.
	ID         string `json:"id"`
	RecordType string `json:"record_type"`
}

// parseLine returns nil for text that is no line of a rollout. A line of the first layout, which is a bare payload, gets its wrapping.
func parseLine(text []byte) *line {
	l := jsonl.Parse[line](text)
	switch {
	case l == nil || len(l.Payload) > 0:
	case l.RecordType != "":
		l.Type = "world_state"
	case l.Type == "" && l.ID != "":
		l.Type, l.Payload = "session_meta", text
	default:
		l.Type, l.Payload = "response_item", text
	}
	return l
}

// typed is the one field that the payloads of events and items share.
type typed struct {
	Type string `json:"type"`
}

// meta opens a rollout.
type meta struct {
	ID      string `json:"id"`
	Folder  string `json:"cwd"`
	Version string `json:"cli_version"`
	Git     struct {
		Branch string `json:"branch"`
		Origin string `json:"repository_url"`
		Commit string `json:"commit_hash"`
	} `json:"git"`
	Parent string         `json:"parent_thread_id"`
	Source jsontext.Value `json:"source"`
	// A fork either points to its Base or begins with a copy. OwnFrom is the ordinal at which a subagent's copy ends.
	ForkedFrom string    `json:"forked_from_id"`
	Base       *struct{} `json:"history_base"`
	OwnFrom    int64     `json:"subagent_history_start_ordinal"`
	// HistoryMode is "paginated" where each command has an event of its own.
	HistoryMode string `json:"history_mode"`
}

type turnSettings struct {
	Folder string `json:"cwd"`
	Model  string `json:"model"`
	Tier   string `json:"service_tier"`
}

// responseItem is something that the model was sent, or sent back.
type responseItem struct {
	Type    string     `json:"type"`
	ID      string     `json:"id"`
	Role    string     `json:"role"`
	Content agent.Text `json:"content"`
	Origin  struct {
		// Kinds says where each part of Content is from.
		Kinds []string `json:"content_item_kinds"`
	} `json:"internal_chat_message_metadata_passthrough"`

	CallID    string         `json:"call_id"`
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	Input     string         `json:"input"`
	Action    jsontext.Value `json:"action"`
	Output    answerParts    `json:"output"`
}

// answerParts is what a call gave back. It keeps an empty part, since only its place tells which of a script's commands printed it.
type answerParts []string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (a *answerParts) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '[' {
		return (*agent.Text)(a).UnmarshalJSONFrom(decoder)
	}
	var parts []agent.Text
	err := json.UnmarshalDecode(decoder, &parts)
	for _, part := range parts {
		*a = append(*a, part.String())
	}
	return err
}

// decodeIfObject is for a value that other versions write in another shape.
func decodeIfObject[T any](value jsontext.Value, into *T) {
	if value.Kind() == '{' {
		_ = checkpoint.Decode(value, into)
	}
}
