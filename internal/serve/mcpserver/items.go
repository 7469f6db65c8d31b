package mcpserver

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/output"
)

// This file cuts the JSON of an answer into items, so that paging needs to know no answer's type.
// All JSON here is our own, and so is known to be valid.

// object is a JSON object, with its members in order.
type object []member

type member struct {
	name  string
	value []byte
}

// parseObject returns nil for any other value.
func parseObject(data []byte) (o object) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if start, _ := decoder.ReadToken(); start.Kind() != '{' {
		return nil
	}
	for decoder.PeekKind() == '"' {
		token, _ := decoder.ReadToken()
		name := token.String()
		value, _ := decoder.ReadValue()
		o = append(o, member{name, value.Clone()})
	}
	return o
}

func (o object) encode() []byte {
	members := make([][]byte, len(o))
	for i, m := range o {
		members[i] = slices.Concat(quoted(m.name), []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

func (o object) add(name string, text *string) object {
	value, _ := output.Marshal(text)
	return append(o, member{name, value})
}

func quoted(text string) []byte {
	value, _ := output.Marshal(text)
	return value
}

// piecesOf returns the elements of an array, or else the parts of a string as split cuts them, without their quotes.
func piecesOf(value []byte, split func(string) []string) (pieces [][]byte) {
	var elements []json.RawMessage
	var text string
	if json.Unmarshal(value, &elements) == nil {
		for _, element := range elements {
			pieces = append(pieces, element)
		}
	} else if json.Unmarshal(value, &text) == nil {
		for _, part := range split(text) {
			encoded := quoted(part)
			pieces = append(pieces, encoded[1:len(encoded)-1])
		}
	}
	return pieces
}

// joined is the inverse of piecesOf, for a value of the same type as like.
func joined(pieces [][]byte, like []byte) []byte {
	if like[0] == '"' {
		return slices.Concat([]byte(`"`), bytes.Join(pieces, nil), []byte(`"`))
	}
	return slices.Concat([]byte("["), bytes.Join(pieces, []byte(",")), []byte("]"))
}

// item is one element of a paged list, or one line of a paged text. Its name is the key of that list or text.
type item struct {
	member
	isLine bool
}

func (o object) items(paged []string) (items []item) {
	lines := func(text string) []string { return slices.Collect(strings.Lines(text)) }
	for _, m := range o {
		if !slices.Contains(paged, m.name) {
			continue
		}
		for _, piece := range piecesOf(m.value, lines) {
			items = append(items, item{member{m.name, piece}, m.value[0] == '"'})
		}
	}
	return items
}

// with returns the object with only some items under its paged keys.
func (o object) with(paged []string, items []item) object {
	result := slices.Clone(o)
	for i, m := range result {
		if !slices.Contains(paged, m.name) {
			continue
		}
		var pieces [][]byte
		for _, one := range items {
			if one.name == m.name {
				pieces = append(pieces, one.value)
			}
		}
		result[i].value = joined(pieces, m.value)
	}
	return result
}

// splitItem is an item that can be given in parts: the elements of its longest list, or the characters of its text.
type splitItem struct {
	item
	fields object
	long   int
	pieces [][]byte
}

func (i item) split() splitItem {
	s := splitItem{item: i, long: -1}
	if i.isLine {
		return s
	}
	s.fields = parseObject(i.value)
	for at, field := range s.fields {
		// A label is not split, since half of an id or a branch would pass for a whole one.
		splits := field.value[0] == '[' || field.name == "text"
		if splits && (s.long < 0 || len(field.value) > len(s.fields[s.long].value)) {
			s.long = at
		}
	}
	if s.long >= 0 {
		s.pieces = piecesOf(s.fields[s.long].value, func(text string) []string { return strings.Split(text, "") })
	}
	return s
}

func (s splitItem) len() int { return len(s.pieces) }

func (s splitItem) slice(from, to int) item {
	fields := slices.Clone(s.fields)
	fields[s.long].value = joined(s.pieces[from:to], fields[s.long].value)
	return item{member: member{s.name, fields.encode()}}
}
