package mcpserver

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/ask/param"
)

// outputSchema is what every result has.
const outputSchema = `{"type":"object","required":["next_cursor","store","warnings"],"properties":{
"next_cursor":{"type":["string","null"],"description":"Pass it as cursor for the rest; null at the end"},
"store":{"type":"string"},
"warnings":{"type":"array","items":{"type":"object","properties":{"kind":{"type":"string"},"message":{"type":"string"}}}}}}`

type inputSchema struct {
	Type       string              `json:"type"`
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required,omitempty"`
	Additional bool                `json:"additionalProperties"`
}

type property struct {
	Type        param.Type `json:"type"`
	Description string     `json:"description"`
	Enum        []string   `json:"enum,omitempty"`
}

func toolOf(q ask.Question) *mcp.Tool {
	schema := inputSchema{Type: "object", Properties: map[string]property{}}
	for _, p := range argumentsOf(q) {
		schema.Properties[p.Name] = property{Type: p.Type, Description: p.Usage, Enum: p.Values}
		if p.Several {
			schema.Properties[p.Name] = property{Type: p.Type, Description: p.Help() + ", with commas between"}
		}
		if p.Required {
			schema.Required = append(schema.Required, p.Name)
		}
	}
	about := q.Describe()
	return &mcp.Tool{
		Name: about.Name, Description: strings.Join(strings.Fields(about.Summary+". "+about.Detail), " "),
		InputSchema: schema, OutputSchema: json.RawMessage(outputSchema),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)},
	}
}

// argumentsOf lists all that a tool takes: the question's parameters, the zone of any dates, and its own options.
func argumentsOf(q ask.Question) []param.Param {
	params := slices.DeleteFunc(q.NewRequest().Params(), func(p param.Param) bool { return p.RouteOnly })
	if slices.ContainsFunc(params, func(p param.Param) bool { return p.Filter != nil }) {
		params = append(params, param.Zone(new(time.UTC)))
	}
	return append(params, new(options).params()...)
}

// Interface lists each tool with each of its arguments.
func Interface() (names []string) {
	for _, q := range ask.Offered() {
		for _, p := range argumentsOf(q) {
			names = append(names, q.Describe().Name+" "+p.Name)
		}
	}
	return names
}
