package text

import (
	"bytes"
	"strconv"

	"egg-checkpoint/checkpoint/jsonscan"
)

// MapJSONStrings passes every name and string of a JSON value through change, and returns the value with the results.
// For a string, change also gets the latest name before it. For a name, it gets "" and the name.
func MapJSONStrings(value []byte, change func(name, text string) string) ([]byte, error) {
	if len(bytes.TrimSpace(value)) == 0 {
		return nil, nil
	}
	m := mapping{from: jsonscan.New(value), change: change}
	m.value()
	if err := m.from.End(); err != nil {
		return nil, err
	}
	return m.result, nil
}

type mapping struct {
	from    *jsonscan.Scanner
	change  func(name, text string) string
	result  []byte
	name    string
	renamed int
}

func (m *mapping) value() {
	switch m.from.Peek() {
	case '"':
		m.result = jsonscan.AppendQuote(m.result, m.change(m.name, m.from.Text()))
	case '{':
		m.result = append(m.result, '{')
		for name := range m.from.Members() {
			m.member(string(name))
		}
		m.close('}')
	case '[':
		m.result = append(m.result, '[')
		for range m.from.Elements() {
			m.value()
			m.result = append(m.result, ',')
		}
		m.close(']')
	default:
		m.result = append(m.result, m.from.Raw()...)
	}
}

func (m *mapping) member(name string) {
	m.name = name
	changed := m.change("", name)
	if changed != name {
		// Two names may change to the same, and an object needs them distinct.
		m.renamed++
		changed += "#" + strconv.Itoa(m.renamed)
	}
	m.result = append(jsonscan.AppendQuote(m.result, changed), ':')
	m.value()
	m.result = append(m.result, ',')
}

func (m *mapping) close(bracket byte) {
	m.result = append(bytes.TrimSuffix(m.result, []byte(",")), bracket)
}
