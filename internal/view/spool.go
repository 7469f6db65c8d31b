package view

import (
	"fmt"
	"time"

	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

func spoolDocument(items []capture.Item, layOut func(*output.Page)) output.Document[[]capture.Item] {
	records := func() [][]string {
		records := [][]string{{"id", "state", "store", "session_id", "repo", "title", "created_at", "reason", "path"}}
		for _, item := range items {
			records = append(records, []string{
				item.ID, item.State, string(item.Store), string(item.Session), string(item.Repo), string(item.Title),
				item.Created.String(), string(item.Reason), item.Path,
			})
		}
		return records
	}
	return output.Document[[]capture.Item]{Value: items, Records: records, Text: layOut}
}

// Spooled lists what waits, and then each distinct reason whole.
func Spooled(items []capture.Item, zone *time.Location) output.Document[[]capture.Item] {
	return spoolDocument(items, func(page *output.Page) {
		if len(items) == 0 {
			page.Paragraph("Nothing is waiting.")
			return
		}
		var rows [][]output.Span
		for _, item := range items {
			rows = append(rows, []output.Span{
				output.S(item.ID), output.S(item.State), output.S(when(page, item.Created, zone)),
				output.S(string(item.Repo)), output.S(string(item.Store)), output.S(string(item.Title)),
			})
		}
		page.Table([]output.Column{
			{Title: "ID"}, {Title: "STATE"}, {Title: "CREATED", Optional: true}, {Title: "REPO", Optional: true},
			{Title: "STORE", Shrinks: true}, {Title: "TITLE", Shrinks: true},
		}, rows)
		for _, group := range groupBy(items, func(item *capture.Item) string { return string(item.Reason) }) {
			if group[0].Reason == "" {
				continue
			}
			name := group[0].ID
			if len(group) > 1 {
				name += fmt.Sprintf(" and %s more", text.Count(len(group)-1))
			}
			page.Heading(name)
			page.Quote("  ", string(group[0].Reason))
		}
	})
}

// Dropped says what was given up on.
func Dropped(items []capture.Item) output.Document[[]capture.Item] {
	return spoolDocument(items, func(page *output.Page) {
		for _, item := range items {
			page.Paragraph(fmt.Sprintf("Dropped %s.", item.ID))
		}
	})
}
