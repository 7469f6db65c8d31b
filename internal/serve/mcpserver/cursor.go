package mcpserver

import (
	"encoding/base64"
	"errors"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/output"
)

// cursor is where a page starts. It is opaque to the agent.
type cursor struct {
	// After is the last whole checkpoint given, which holds while others are added. Given counts the whole items.
	After string `json:"a,omitzero"`
	Given int    `json:"g,omitzero"`
	// Part is how much of the next item has been given.
	Part int `json:"p,omitzero"`
}

func (c cursor) String() string {
	data, _ := output.Marshal(c)
	return base64.RawURLEncoding.EncodeToString(data)
}

func (c *cursor) parse(text string) error {
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || checkpoint.Decode(data, c) != nil || min(c.Given, c.Part) < 0 {
		return errors.New("pass next_cursor back as it is, with the same other arguments")
	}
	return nil
}

// mostRows is more than any page holds.
const mostRows = 120

// window is the part of an answer that one call needs.
type window struct {
	start cursor
	// listed says that only the rows after the cursor are fetched. limit is then what the agent asked for in all.
	listed bool
	limit  int
}

// windowOf narrows the request for a list to one page's rows, since the whole list may be the whole store.
func windowOf(request ask.Request, start cursor) window {
	listing, ok := request.(ask.Listing)
	if !ok || listing.Listed() == nil {
		return window{start: start}
	}
	list := listing.Listed()
	w := window{start: start, listed: true, limit: list.Limit}
	list.After, list.Limit = start.After, mostRows
	if w.limit > 0 {
		list.Limit = min(max(w.limit-start.Given, 1), mostRows)
	}
	return w
}

// place says where a page starts in an answer, and what follows it.
type place struct {
	start cursor
	// skip is how many of the answer's items were given before.
	skip int
	// goesOn says that more items follow those of the answer.
	goesOn bool
	// ids are those of a list's rows.
	ids []string
}

// place also rewrites a list's account of its extent, which is about the window and not about what the agent asked.
func (w window) place(answer ask.Answer) place {
	list, isList := answer.(*ask.CheckpointList)
	if !w.listed || !isList {
		return place{start: w.start, skip: w.start.Given}
	}
	reachesLimit := w.limit > 0 && w.start.Given+len(list.Rows) >= w.limit
	at := place{start: w.start, goesOn: list.More && !reachesLimit}
	for _, row := range list.Rows {
		at.ids = append(at.ids, row.ID)
	}
	if list.Total > 0 {
		list.Total += w.start.Given
	}
	if list.More {
		list.Notes = nil
		list.More = reachesLimit || w.limit > 0 && list.Total > w.limit
	}
	if list.More {
		list.Warn(ask.Note, "the list is cut at %d, and more checkpoints match; set limit to 0 for all", w.limit)
	}
	return at
}

// after is the cursor that follows so many whole items and so many parts of the next.
func (p place) after(whole, parts int) cursor {
	next := cursor{After: p.start.After, Given: p.start.Given + whole, Part: parts}
	if whole > 0 && p.ids != nil {
		next.After = p.ids[whole-1]
	}
	return next
}
