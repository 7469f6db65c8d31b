package ask

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/search"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
)

// SearchRequest is the request of Search. It has either Words or a Text.
type SearchRequest struct {
	ListLookup
	Words *search.Query
	Role  string
}

// Params implements Request.
func (r *SearchRequest) Params() []param.Param {
	return append([]param.Param{
		wordsParam(&r.Words),
		roleParam(&r.Role),
		param.Text(&r.Text, "text", "TEXT", "Instead of words: exact text to find in messages, in any letter case"),
		param.Switch(&r.InCalls, "tool_calls", "Look for that exact text in tool calls too"),
		param.Count(&r.Limit, "limit", "Keep the first N rows; 0 is all"),
	}, param.Filter(&r.Filter)...)
}

// Listed implements Listing. It is nil for words, whose rows are not simply the newest.
func (r *SearchRequest) Listed() *ListLookup {
	if r.Words != nil {
		return nil
	}
	return &r.ListLookup
}

// Search gives the sessions that fit some words best, or else the checkpoints that have some exact text.
var Search = Declaration[*SearchRequest, *CheckpointList]{
	Description: Description{
		Name: "search", Route: searchRoute, Paged: []string{"checkpoints"},
		Summary: "Find earlier sessions from a few words",
		Detail: "Words are looked for in all that was said, run or printed, and give one row for\n" +
			"each session, best first. Exact text gives checkpoints, newest first.",
	},
	Defaults: func() *SearchRequest { return &SearchRequest{ListLookup: newest(20).ListLookup} },
	Answer: func(ctx context.Context, env *Env, r *SearchRequest) (*CheckpointList, error) {
		switch {
		case r.Words != nil && r.Text != "":
			return nil, fault.Usagef("search takes words or an exact text, not both; to require a phrase among words, put it in double quotes")
		case r.Words != nil:
			return bestSessions(ctx, env, SearchLookup{Selection: r.Selection, Query: r.Words, Role: r.Role})
		case r.Text == "":
			return nil, fault.Usagef("words or text is missing: one of them is required")
		case r.Role != "":
			return nil, fault.Usagef("a role goes with words, not with an exact text; give the text as words, in double quotes")
		}
		return overview(ctx, env, r.ListLookup)
	},
}

// bestSessions looks up the sessions, and notes what the answer lacks. A route keeps each row's run, for a client that prices it itself.
func bestSessions(ctx context.Context, env *Env, request SearchLookup) (*CheckpointList, error) {
	found, err := env.Store.Search(ctx, request)
	if err != nil {
		return nil, err
	}
	priceRows(env, found)
	if env.Machine != nil {
		dropRuns(found.Rows)
	}
	found.Notes = slices.Clone(request.Query.Notes)
	if len(found.Rows) == 0 {
		found.Notes = append(found.Notes, whyNoSession(&request, &found.Meta))
		return found, nil
	}
	if absent := missingFromAll(found.Rows); len(absent) > 0 {
		found.Notes = append(found.Notes, fmt.Sprintf("None of these sessions has %s.", strings.Join(absent, " or ")))
	}
	shown := text.Count(len(found.Rows))
	switch {
	case found.More && found.Total > 0:
		found.Notes = append(found.Notes, fmt.Sprintf("Showing the best %s of %s sessions. Use --limit 0 for all.",
			shown, text.Count(found.Total)))
	case found.More:
		found.Notes = append(found.Notes, fmt.Sprintf("Showing the best %s; more sessions match. Use --limit 0 for all.", shown))
	}
	return found, nil
}

func whyNoSession(request *SearchLookup, meta *Meta) string {
	if meta.NoStore {
		return meta.WhyEmpty(&request.Filter, "")
	}
	asked := strings.TrimSpace(checkpoint.ShellWord(fmt.Sprintf("%.80s", request.Query.Text)) + " " + request.Filter.String())
	if request.Role != "" {
		asked += " --role " + request.Role
	}
	next := "Try other words, or --text for part of a word."
	if request.Role != "" {
		next = "Only what people typed was searched; try other words, or leave out --role."
	}
	if len(request.Query.Phrases) > 0 {
		next = "A phrase in double quotes must be there as it stands; try it without them."
	}
	return fmt.Sprintf("No sessions match %s in %s. %s", asked, meta.Store, next)
}

// missingFromAll returns, in quotes, the words that no row has.
func missingFromAll(rows []summary.Row) (words []string) {
	for _, word := range rows[0].Match.Missing {
		if !slices.ContainsFunc(rows, func(row summary.Row) bool { return !slices.Contains(row.Match.Missing, word) }) {
			words = append(words, fmt.Sprintf("%.40q", word))
		}
	}
	return words
}

// whatWasSearched continues the note on an empty list, where some text was asked for.
func whatWasSearched(request *ListLookup, found *CheckpointList) string {
	switch {
	case request.Text == "" || found.NoStore:
		return ""
	case request.InCalls:
		return " Anchors and messages between agents are not searched."
	}
	return " Only the conversation is searched: not tool calls, anchors or messages between agents. Add --tool-calls, or search by words."
}
