package mcpserver

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"sort"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/jsonwalk"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/output"
)

// MaxResult bounds a whole result as it is sent: its structured content and its text copy together.
const MaxResult = 24_000

// envelopeRoom is left for what the protocol wraps around a result.
const envelopeRoom = 500

// cursor is where a page starts. It is opaque to the agent.
type cursor struct {
	// After is the last whole checkpoint given, which holds while others are added. Given counts them, for the limit.
	After string `json:"a,omitzero"`
	Given int    `json:"g,omitzero"`
	// Part is how much of the next item has been given.
	Part int `json:"p,omitzero"`
}

func (c cursor) encode() checkpoint.Label {
	data, _ := output.Marshal(c)
	return checkpoint.Label(base64.RawURLEncoding.EncodeToString(data))
}

func parseCursor(text string) (c cursor, _ error) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	if text != "" && (err != nil || checkpoint.Decode(data, &c) != nil || min(c.Given, c.Part) < 0) {
		return c, fault.Usagef("invalid cursor: pass next_cursor back as it is, with the same other arguments")
	}
	return c, nil
}

// tail ends every result. An agent never sees stderr, so warnings travel here.
type tail struct {
	NextCursor checkpoint.Label `json:"next_cursor"`
	query.Meta
}

// items is a list too long for one result. An item too long for one is given in parts.
type items[I any] struct {
	all   []I
	parts func(I) int
	slice func(item I, from, to int) I
	// next is the cursor after so many whole items and so many parts of the following one, or "" at the end.
	next func(whole, parts int) checkpoint.Label
}

// byPosition pages a list that does not change between calls.
func byPosition[I any](all []I, start cursor) items[I] {
	all = all[min(start.Given, len(all)):]
	return items[I]{all: all, next: func(whole, parts int) checkpoint.Label {
		if whole == len(all) {
			return ""
		}
		return cursor{Given: start.Given + whole, Part: parts}.encode()
	}}
}

// page returns the largest result that fits.
func page[I, R any](list items[I], start cursor, meta *query.Meta, build func([]I, tail) R) (*mcp.CallToolResult, error) {
	all, parts := list.all, 0
	if list.parts != nil && len(all) > 0 {
		parts = list.parts(all[0])
		start.Part = min(start.Part, parts)
		all = append([]I{list.slice(all[0], start.Part, parts)}, all[1:]...)
	}
	encode := func(shown []I, next checkpoint.Label) []byte {
		// Our own types always marshal.
		data, _ := output.Marshal(build(shown, tail{next, *meta}))
		return data
	}
	ofWhole := func(count int) []byte { return encode(all[:count], list.next(count, 0)) }
	ofParts := func(count int) []byte {
		return encode([]I{list.slice(all[0], 0, count)}, list.next(0, start.Part+count))
	}
	// No item takes under 20 characters, which bounds the search.
	whole := sort.Search(min(len(all), MaxResult/20), func(count int) bool { return !fits(ofWhole(count + 1)) })
	if left := parts - start.Part; whole == 0 && left > 1 {
		return clipped(ofParts(max(sort.Search(min(left-1, MaxResult), func(count int) bool { return !fits(ofParts(count + 1)) }), 1)))
	}
	return clipped(ofWhole(min(max(whole, 1), len(all))))
}

func resultOf(data []byte) *mcp.CallToolResult {
	return &mcp.CallToolResult{StructuredContent: json.RawMessage(data), Content: []mcp.Content{&mcp.TextContent{Text: string(data)}}}
}

func fits(data []byte) bool {
	if len(data) > MaxResult/2 {
		return false
	}
	sent, err := json.Marshal(resultOf(data))
	return err == nil && len(sent) <= MaxResult-envelopeRoom
}

// clipped is the last resort, for a single label that is longer than a page. The cut is marked.
func clipped(data []byte) (result *mcp.CallToolResult, err error) {
	for limit := 2000; !fits(data); limit /= 2 {
		if limit < 25 {
			return nil, errors.New("the result is too large even when cut; ask for less")
		}
		data, err = jsonwalk.Strings(data, func(name, text string) string {
			if name == "next_cursor" || len(text) <= limit {
				return text
			}
			return digest.Clip(text, limit)
		})
		if err != nil {
			return nil, err
		}
	}
	return resultOf(data), nil
}
