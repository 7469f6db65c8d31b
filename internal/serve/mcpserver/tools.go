package mcpserver

import (
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/brief"
	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/analysis/cost"
	"egg-checkpoint/internal/query"
)

func text(name, description string) argument {
	return argument{name: name, Type: "string", Description: description}
}

func count(name, description string) argument {
	return argument{name: name, Type: "integer", Description: description}
}

func flag(name, description string) argument {
	return argument{name: name, Type: "boolean", Description: description}
}

func required(a argument) argument { a.required = true; return a }

func common(own ...argument) []argument {
	return append(own, flag("strict", "Fail rather than give an incomplete answer"), text("cursor", "The next_cursor of the previous page"))
}

// filtered adds the filters, from the declarations that the flags come from.
func filtered(defaultLimit int, own ...argument) []argument {
	for _, option := range checkpoint.Options() {
		a := argument{name: option.Parameter(), Type: "string", Description: option.Usage, Enum: option.Values}
		if option.Numeric {
			a.Type = "integer"
		}
		own = append(own, a)
	}
	return common(slices.Concat(own, []argument{
		text("tz", "Time zone of dates, such as UTC"),
		count("limit", fmt.Sprintf("Keep the newest N checkpoints; 0 is all (default %d)", defaultLimit)),
	})...)
}

func tools() []tool {
	id := required(text("id", "A checkpoint id, a commit SHA, or the start of either"))
	return []tool{
		{"brief", "A Markdown handoff: what each agent was asked, decided, changed and left failing. Without a filter, it is about your own pipeline.",
			filtered(0, text("for", "Put first what was addressed to this role"),
				count("max_tokens", fmt.Sprintf("Bound on the Markdown, at 4 characters a token (default %d)", brief.DefaultTokens))), runBrief},
		{"list", "Summaries of checkpoints, newest first.", filtered(query.ListLimit), listing(query.ListLimit)},
		{"show", "One checkpoint: its task, last word, changed files, failed tool calls and cost.", common(id), runShow},
		{"transcript", "A checkpoint's conversation, with tool calls and their results. A long entry goes on in the next page, under the same number.",
			common(id, argument{name: "role", Type: "string", Description: "Only this role", Enum: conversation.Roles()},
				text("grep", "Only entries with this text or regular expression"), flag("errors", "Only the tool calls that failed"),
				count("tail", "Only the last N of those"), count("offset", "Skip the first N of those"), count("limit", "At most N; 0 is all")), runTranscript},
		{"search", "Checkpoints with some text in a message, in any letter case, with snippets.",
			filtered(query.SearchLimit, required(text("text", "The text to find; not a pattern"))), listing(query.SearchLimit)},
		{"context", "Who did what: summaries with their phase and agent, and optionally the files that each touched.",
			filtered(query.ContextLimit, flag("files", "Include the files that each agent touched")), listing(query.ContextLimit)},
		{"cost", "What agents really spent, in tokens and dollars. Here status is how the whole run ended.",
			filtered(0, text("by", "Group by these, with commas between: "+strings.Join(cost.Dimensions(), ", ")),
				argument{name: "budget", Type: "number", Description: "Dollars; the result then has over_budget"},
				flag("sum_snapshots", "Add up the running totals, as the Python tool did")), runCost},
	}
}
