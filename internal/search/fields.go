package search

// Field is the kind of a passage.
type Field uint8

// The fields.
const (
	Title Field = iota
	// Commit is the subject of a commit that the session made.
	Commit
	// Prompt is what the person typed.
	Prompt
	// Task is a request that the person did not write: a plan that they accepted, or a program's task.
	Task
	Answer
	// AgentMessage is a message from one agent of a pipeline to another.
	AgentMessage
	// Intent is what an agent says in a tool call: a description, a plan or a subagent's task.
	Intent
	Command
	Path
	// Error is the output of a call that failed.
	Error
	// Parameter is any other input of a tool, or its name.
	Parameter
	Output
	// FieldCount is one more than the last field.
	FieldCount
)

// Tier is a group of fields that is scored apart from the others, so that no amount of output outweighs a title.
type Tier int

const (
	headline Tier = iota
	said
	printed
	// TierCount is one more than the last tier.
	TierCount
)

var fields = [FieldCount]struct {
	name string
	tier Tier
	// repeats is how many times a word of this field counts in its tier.
	repeats uint32
	// quoteWeight orders the passages that could be quoted.
	quoteWeight float64
}{
	Title:        {"title", headline, 1, 0.6},
	Commit:       {"commit", headline, 1, 1},
	Prompt:       {"prompt", said, 3, 1},
	Task:         {"task", said, 3, 1},
	Answer:       {"answer", said, 1, 0.95},
	AgentMessage: {"agent_message", said, 1, 0.9},
	Intent:       {"intent", said, 1, 0.85},
	Command:      {"command", said, 1, 0.8},
	Path:         {"path", said, 1, 0.75},
	Error:        {"error", printed, 4, 0.8},
	Parameter:    {"parameter", printed, 2, 0.6},
	Output:       {"output", printed, 1, 0.55},
}

// tiers has each tier's share of a score, and BM25's k1 and b for it.
var tiers = [TierCount]struct{ weight, saturation, lengthEffect float64 }{
	headline: {0.8, 1.2, 0.3},
	said:     {1, 3, 0.6},
	printed:  {0.3, 3, 0.6},
}

func (f Field) String() string { return fields[f].name }
