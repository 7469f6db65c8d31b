package pi

import (
	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
)

// entry is one line of a session, with the fields of every kind.
type entry struct {
	Type string          `json:"type"`
	ID   string          `json:"id"`
	At   checkpoint.Time `json:"timestamp"`
	// Folder and Parent are the header's. Parent is the file that a fork was made from.
	Folder string `json:"cwd"`
	Parent string `json:"parentSession"`

	Message message    `json:"message"`
	Content agent.Text `json:"content"`
	Summary string     `json:"summary"`
	Name    string     `json:"name"`
	// ModelID is the model that has been chosen.
	ModelID string `json:"modelId"`
	spend
}

type message struct {
	Role string `json:"role"`
	// Content is a string, or a list of texts, thoughts and tool calls.
	Content jsontext.Value `json:"content"`
	spend
	StopReason string `json:"stopReason"`
	Error      string `json:"errorMessage"`

	CallID  string `json:"toolCallId"`
	IsError bool   `json:"isError"`
	// Nested are the calls that a tool, such as one that runs a script, made itself.
	Nested struct {
		Calls []toolCall `json:"calls"`
	} `json:"nestedCalls"`

	// Command is one that the person ran. With IsHidden, they kept it from the model.
	Command  string `json:"command"`
	Output   string `json:"output"`
	IsHidden bool   `json:"excludeFromContext"`
}

type toolCall struct {
	Type      string         `json:"type"`
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	// Status and Error are those of a nested call, whose output is not kept.
	Status string `json:"status"`
	Error  string `json:"error"`
}

type spend struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Usage    *usage `json:"usage"`
}

// usage counts as we do: Input has no cache, and Output has the reasoning.
type usage struct {
	Input        int64 `json:"input"`
	Output       int64 `json:"output"`
	CacheRead    int64 `json:"cacheRead"`
	CacheWrite   int64 `json:"cacheWrite"`
	CacheWrite1h int64 `json:"cacheWrite1h"`
	Cost         struct {
		Total float64 `json:"total"`
	} `json:"cost"`
}
