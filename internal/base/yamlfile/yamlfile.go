// Package yamlfile reads the YAML files that people write. Keys match in any
// letter case, keep their dots, and every complaint names its line.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"egg-checkpoint/checkpoint"
)

// Section is a mapping, in the order written.
type Section []Entry

// Entry is one key and its value.
type Entry struct {
	Key   string
	Line  int
	value *yaml.Node
}

// Parse reads a file's top level. An empty file is an empty section.
func Parse(content []byte) (Section, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	var top Section
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return top, nil
		} else if err != nil {
			return nil, explain(err, content)
		}
		section, err := Entry{"the file", document.Content[0].Line, document.Content[0]}.Section()
		switch {
		case err != nil:
			return nil, err
		case len(top) > 0 && len(section) > 0:
			return nil, fmt.Errorf("line %d: a second document begins; remove the --- before it", section[0].Line)
		}
		top = append(top, section...)
	}
}

func explain(err error, content []byte) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	number := 0
	for line := range bytes.Lines(content) {
		number++
		if indent := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]; bytes.ContainsRune(indent, '\t') {
			return fmt.Errorf("line %d is indented with a tab, and YAML needs spaces (%s)", number, message)
		}
	}
	return fmt.Errorf("not valid YAML: %s", message)
}

func (e Entry) node() *yaml.Node {
	if e.value.Kind == yaml.AliasNode {
		return e.value.Alias
	}
	return e.value
}

func (e Entry) isNull() bool { return e.node().ShortTag() == "!!null" }

// Section reads the value as a mapping. Null is an empty one.
func (e Entry) Section() (Section, error) {
	budget := 100_000
	return e.section(&budget)
}

// section spends from a budget, because merges can loop, or multiply without end.
func (e Entry) section(budget *int) (Section, error) {
	node := e.node()
	if e.isNull() {
		return nil, nil
	}
	if node.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d: %s must hold `key: value` lines", e.Line, e.Key)
	}
	var own, merged Section
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		entry := Entry{strings.TrimSpace(pair[0].Value), pair[0].Line, pair[1]}
		if *budget--; *budget < 0 {
			return nil, fmt.Errorf("line %d: %s has too many entries", e.Line, e.Key)
		}
		switch {
		case pair[0].ShortTag() == "!!merge":
			more, err := entry.merged(budget)
			if err != nil {
				return nil, err
			}
			merged = append(merged, more...)
		case seen[entry.Key]:
			return nil, fmt.Errorf("line %d: %s is given twice", entry.Line, entry.Key)
		default:
			seen[entry.Key], own = true, append(own, entry)
		}
	}
	return append(own, slices.DeleteFunc(merged, func(entry Entry) bool { return seen[entry.Key] })...), nil
}

func (e Entry) merged(budget *int) (all Section, err error) {
	sources := []*yaml.Node{e.value}
	if e.node().Kind == yaml.SequenceNode {
		sources = e.node().Content
	}
	for _, source := range sources {
		section, err := Entry{e.Key, e.Line, source}.section(budget)
		if err != nil {
			return nil, err
		}
		all = append(all, section...)
	}
	return all, nil
}

// Text reads the value as one piece of text. Null is "".
func (e Entry) Text() (string, error) {
	switch {
	case e.isNull():
		return "", nil
	case e.node().Kind != yaml.ScalarNode:
		return "", fmt.Errorf("line %d: %s must be a single value", e.Line, e.Key)
	}
	return strings.TrimSpace(e.node().Value), nil
}

// Number reads the value as a finite number from zero up.
func (e Entry) Number() (float64, error) {
	text, _ := e.Text()
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || number < 0 || number > 1e9 || math.IsNaN(number) {
		return 0, fmt.Errorf("line %d: %s must be a number from 0 up, such as 3.75, not %.40q", e.Line, e.Key, text)
	}
	return number, nil
}

// Find returns the entry for a key of ours, which may be written with - for _.
func (s Section) Find(key string) (Entry, bool) {
	for _, entry := range s {
		if checkpoint.Keyword(entry.Key) == key {
			return entry, true
		}
	}
	return Entry{}, false
}

// Section reads the mapping under a key, which may be absent.
func (s Section) Section(key string) (Section, error) {
	if entry, found := s.Find(key); found {
		return entry.Section()
	}
	return nil, nil
}

// Text reads the text under a key, which may be absent.
func (s Section) Text(key string) (string, error) {
	if entry, found := s.Find(key); found {
		return entry.Text()
	}
	return "", nil
}

// Only refuses any other key, since a misspelt one would otherwise be ignored in silence.
func (s Section) Only(keys ...string) error {
	for _, entry := range s {
		if _, err := checkpoint.OneOf(entry.Key, keys); err != nil {
			return fmt.Errorf("line %d: unknown key %.60q: %w", entry.Line, entry.Key, err)
		}
	}
	return nil
}
