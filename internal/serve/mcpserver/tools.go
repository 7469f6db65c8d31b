package mcpserver

import (
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/ask/param"
)

type inputSchema struct {
	Type       string              `json:"type"`
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required,omitempty"`
}

type property struct {
	Type        param.Type `json:"type"`
	Description string     `json:"description,omitempty"`
	Enum        []string   `json:"enum,omitempty"`
}

func toolOf(q ask.Question) *mcp.Tool {
	about := q.Describe()
	description := strings.Join(strings.Fields(about.Summary+". "+about.Detail), " ")
	// An agent pays for the list of tools in every session, so only one tool explains the arguments that they share.
	explainsAll := about.Name == ask.List.Name
	if !explainsAll && takesFilters(q) {
		description += " Filters as in list."
	}
	schema := inputSchema{Type: "object", Properties: map[string]property{}}
	for _, p := range argumentsOf(q) {
		schema.Properties[p.Name] = property{Type: p.Type}
		if explainsAll || !isShared(p) {
			schema.Properties[p.Name] = explained(p)
		}
		if p.Required {
			schema.Required = append(schema.Required, p.Name)
		}
	}
	return &mcp.Tool{
		Name: about.Name, Description: description, InputSchema: schema,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)},
	}
}

func explained(p param.Param) property {
	if p.Several {
		return property{Type: p.Type, Description: p.Help() + ", with commas between"}
	}
	return property{Type: p.Type, Description: p.Usage, Enum: p.Values}
}

func isShared(p param.Param) bool {
	isNamed := func(shared param.Param) bool { return shared.Name == p.Name }
	return p.Filter != nil || slices.ContainsFunc(append(new(options).params(), zoneArgument()), isNamed)
}

func zoneArgument() param.Param { return param.Zone(new(time.UTC)) }

func takesFilters(q ask.Question) bool {
	return slices.ContainsFunc(q.NewRequest().Params(), func(p param.Param) bool { return p.Filter != nil })
}

// argumentsOf lists all that a tool takes: the question's parameters, the zone of any dates, and its own options.
func argumentsOf(q ask.Question) []param.Param {
	params := slices.DeleteFunc(q.NewRequest().Params(), func(p param.Param) bool { return p.RouteOnly })
	if takesFilters(q) {
		params = append(params, zoneArgument())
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
