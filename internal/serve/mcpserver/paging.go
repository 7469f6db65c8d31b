package mcpserver

import (
	"encoding/json"
	"errors"
	"sort"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// MaxResult bounds a whole result as it is sent: its structured content and its text copy together.
const MaxResult = 24_000

// envelopeRoom is left for what the protocol wraps around a result.
const envelopeRoom = 500

// page returns the largest part of an answer that fits in a result. The lists under the paged keys count as one,
// and an item too long for a result is given in parts.
func page(answer ask.Answer, paged []string, at place) ([]byte, error) {
	data, err := output.Marshal(answer)
	if err != nil {
		return nil, err
	}
	whole := parseObject(data)
	items := whole.items(paged)
	items = items[min(at.skip, len(items)):]
	render := func(shown []item, next cursor, last bool) []byte {
		result := whole.with(paged, shown)
		if last {
			return result.add("next_cursor", nil).encode()
		}
		return result.add("next_cursor", new(next.String())).encode()
	}
	if len(items) == 0 {
		return clipped(render(nil, cursor{}, true))
	}
	first := items[0].split()
	from := min(at.start.Part, first.len())
	if from > 0 {
		items[0] = first.slice(from, first.len())
	}
	ofWhole := func(count int) []byte {
		return render(items[:count], at.after(count, 0), count == len(items) && !at.goesOn)
	}
	ofParts := func(count int) []byte {
		return render([]item{first.slice(from, from+count)}, at.after(0, from+count), false)
	}
	count := mostThatFit(len(items), ofWhole)
	if left := first.len() - from; count == 0 && left > 1 {
		return clipped(ofParts(max(mostThatFit(left-1, ofParts), 1)))
	}
	return clipped(ofWhole(max(count, 1)))
}

func mostThatFit(count int, render func(count int) []byte) int {
	return sort.Search(min(count, MaxResult), func(fewer int) bool { return !fits(render(fewer + 1)) })
}

func fits(data []byte) bool {
	if len(data) > MaxResult/2 {
		return false
	}
	sent, err := json.Marshal(resultOf(data))
	return err == nil && len(sent) <= MaxResult-envelopeRoom
}

// clipped is the last resort, for a single label that is longer than a page. The cut is marked.
func clipped(data []byte) (_ []byte, err error) {
	for limit := 2000; !fits(data); limit /= 2 {
		if limit < 25 {
			return nil, errors.New("the result is too large even when cut; ask for less")
		}
		data, err = text.MapJSONStrings(data, func(name, content string) string {
			if name == "next_cursor" || len(content) <= limit {
				return content
			}
			return text.Clip(content, limit)
		})
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}
