package mcpserver

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/brief"
	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/analysis/cost"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/phrase"
	"egg-checkpoint/internal/analysis/price"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/question"
	"egg-checkpoint/internal/serve/api"
)

func (c *call) listRequest(defaultLimit int) (query.ListRequest, error) {
	request, err := api.ParseList(c.values, time.Now())
	p := api.Parameters{Values: c.values, Err: err}
	request.Limit, request.Include.Files = p.Count("limit", defaultLimit), p.Switch("files", false)
	return request, p.Err
}

func (c *call) list(ctx context.Context, request query.ListRequest) (*query.List, error) {
	list, err := c.answerer.List(ctx, request)
	if err != nil {
		return nil, err
	}
	if len(list.Rows) == 0 && request.After == "" {
		list.Warn(query.Note, "%s", list.WhyEmpty(&request.Filter, request.Text))
	}
	return list, c.check(&list.Meta)
}

// mostRows is more than any page holds.
const mostRows = 60

func listing(defaultLimit int) func(context.Context, *call) (*mcp.CallToolResult, error) {
	return func(ctx context.Context, c *call) (*mcp.CallToolResult, error) {
		request, err := c.listRequest(defaultLimit)
		if err != nil {
			return nil, err
		}
		limit := request.Limit
		if request.After, request.Limit = c.cursor.After, mostRows; limit > 0 {
			request.Limit = min(max(limit-c.cursor.Given, 1), mostRows)
		}
		list, err := c.list(ctx, request)
		if err != nil {
			return nil, err
		}
		reachesLimit := limit > 0 && c.cursor.Given+len(list.Rows) >= limit
		if list.More && (reachesLimit || limit > 0 && c.cursor.Given+list.Total > limit) {
			list.Warn(query.Note, "the list is cut at %d, and more checkpoints match; set limit to 0 for all", limit)
		}
		rows := items[summary.Row]{all: list.Rows, parts: func(row summary.Row) int { return len(row.Files) + len(row.Snippets) }, slice: sliceRow}
		rows.next = func(whole, parts int) checkpoint.Label {
			next := cursor{c.cursor.After, c.cursor.Given + whole, parts}
			if whole == len(list.Rows) && (reachesLimit || !list.More) {
				return ""
			} else if whole > 0 {
				next.After = list.Rows[whole-1].ID
			}
			return next.encode()
		}
		type result struct {
			Rows []summary.Row `json:"checkpoints"`
			tail
		}
		return page(rows, c.cursor, &list.Meta, func(shown []summary.Row, end tail) result { return result{shown, end} })
	}
}

// sliceRow cuts the one list that a row has: no tool asks for both.
func sliceRow(row summary.Row, from, to int) summary.Row {
	if len(row.Snippets) > 0 {
		row.Snippets = row.Snippets[from:to]
	} else if len(row.Files) > 0 {
		row.Files = row.Files[from:to]
	}
	return row
}

func (c *call) show(ctx context.Context) (*query.Shown, error) {
	reference, err := query.ParseReference(c.values.Get("id"))
	if err != nil {
		return nil, err
	}
	return c.answerer.Show(ctx, reference)
}

func runShow(ctx context.Context, c *call) (*mcp.CallToolResult, error) {
	prices, err := price.Load(c.Settings.Prices)
	if err != nil {
		return nil, err
	}
	shown, err := c.show(ctx)
	if err != nil {
		return nil, err
	}
	stored := shown.Checkpoint
	gist, spent := digest.Of(stored, stored.DistinctMessages()), cost.Of(stored.TokensByModel(), prices)
	shown.WarnUnpriced(spent.Unpriced)
	if err := c.check(&shown.Meta); err != nil {
		return nil, err
	}
	type result struct {
		checkpoint.Summary
		Role     string           `json:"role"`
		Task     string           `json:"task"`
		LastWord string           `json:"last_word"`
		Cost     cost.Dollars     `json:"run_cost_usd"`
		Errors   []string         `json:"open_errors"`
		Failures []digest.Failure `json:"failures"`
		Changed  []string         `json:"files_changed"`
		tail
	}
	// The three lists are paged as one.
	var details []func(*result)
	for _, text := range gist.Errors {
		details = append(details, func(r *result) { r.Errors = append(r.Errors, text) })
	}
	for _, failure := range gist.Failures {
		details = append(details, func(r *result) { r.Failures = append(r.Failures, failure) })
	}
	for _, path := range gist.Changed {
		details = append(details, func(r *result) { r.Changed = append(r.Changed, path) })
	}
	return page(byPosition(details, c.cursor), c.cursor, &shown.Meta, func(chosen []func(*result), end tail) result {
		r := result{Summary: stored.Summarize(), Role: stored.Role(), Task: gist.Task, LastWord: gist.LastWord, Cost: spent.Cost, tail: end}
		for _, add := range chosen {
			add(&r)
		}
		return r
	})
}

func runTranscript(ctx context.Context, c *call) (*mcp.CallToolResult, error) {
	p := api.Parameters{Values: c.values}
	chosen := conversation.Selection{Grep: p.Text("grep"), Errors: p.Switch("errors", false), Tail: p.Count("tail", 0), Offset: p.Count("offset", 0), Limit: p.Count("limit", 0)}
	p.Read("role", func(value string) (err error) {
		chosen.Role, err = checkpoint.OneOf(value, conversation.Roles())
		return err
	})
	if p.Err != nil {
		return nil, p.Err
	}
	shown, err := c.show(ctx)
	if err == nil {
		err = c.check(&shown.Meta)
	}
	if err != nil {
		return nil, err
	}
	selected := chosen.Select(shown.Checkpoint)
	for _, note := range selected.Notes(shown.Checkpoint) {
		shown.Warn(query.Note, "%s", note)
	}
	entries := byPosition(selected.Entries, c.cursor)
	entries.parts = func(e conversation.Entry) int { return utf8.RuneCountInString(e.Text) }
	entries.slice = func(e conversation.Entry, from, to int) conversation.Entry {
		e.Text = e.Text[phrase.SkipRunes(e.Text, 0, from):phrase.SkipRunes(e.Text, 0, to)]
		return e
	}
	type result struct {
		conversation.Page
		tail
	}
	return page(entries, c.cursor, &shown.Meta, func(some []conversation.Entry, end tail) result {
		part := selected
		part.Entries = some
		return result{part, end}
	})
}

func runBrief(ctx context.Context, c *call) (*mcp.CallToolResult, error) {
	request, err := c.listRequest(0)
	p := api.Parameters{Values: c.values, Err: err}
	role, maxTokens := p.Text("for"), p.Count("max_tokens", brief.DefaultTokens)
	if err = p.Err; err == nil && brief.CheckTokens(maxTokens) != nil {
		err = api.Invalid("max_tokens", c.values.Get("max_tokens"), brief.CheckTokens(maxTokens))
	} else if err == nil {
		request.Filter, err = question.BriefSubject(request.Filter, c.Sandbox)
	}
	if err != nil {
		return nil, err
	}
	request.Include = query.Include{Run: true, Digest: true}
	list, err := c.list(ctx, request)
	if err != nil {
		return nil, err
	}
	written := brief.Write(list.Rows, brief.Request{Incomplete: list.Incomplete(), Cut: list.More, Filter: request.Filter, For: checkpoint.Keyword(role), MaxBytes: brief.Bytes(maxTokens)})
	type result struct {
		brief.Brief
		tail
	}
	return page(byPosition(slices.Collect(strings.Lines(written.Markdown)), c.cursor), c.cursor, &list.Meta, func(lines []string, end tail) result {
		part := written
		part.Markdown = strings.Join(lines, "")
		return result{part, end}
	})
}

func runCost(ctx context.Context, c *call) (*mcp.CallToolResult, error) {
	request, err := api.ParseSpend(c.values, time.Now())
	p := api.Parameters{Values: c.values, Err: err}
	var budget cost.Dollars
	p.Read("budget", func(value string) (err error) { budget, err = cost.ParseBudget(value); return err })
	prices, err := price.Load(c.Settings.Prices)
	if err = cmp.Or(p.Err, err); err != nil {
		return nil, err
	}
	spending, err := c.answerer.Spend(ctx, request)
	if err != nil {
		return nil, err
	}
	report := spending.Price(&request.Filter, prices)
	if spending.Matched == 0 {
		spending.Warn(query.Note, "%s", spending.WhyEmpty(&request.Filter, ""))
	}
	if c.values.Has("budget") {
		if err := report.Judge(budget); err != nil {
			return nil, fault.WithNext(err, "Call again without budget to see what is missing.")
		}
	}
	if err := c.check(&spending.Meta); err != nil {
		return nil, err
	}
	type result struct {
		cost.Report
		tail
	}
	return page(byPosition(report.Breakdown, c.cursor), c.cursor, &spending.Meta, func(lines []cost.Line, end tail) result {
		part := *report
		part.Breakdown = lines
		return result{part, end}
	})
}
