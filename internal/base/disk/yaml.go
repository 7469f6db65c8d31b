package disk

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"egg-checkpoint/checkpoint"
)

// This file reads the YAML files that people write. The YAML library parses them and resolves merges.
// It adds that our keys match in any letter case, values stay as typed, and every error names its line.

// YAMLSection is a mapping, in the order written.
type YAMLSection []YAMLEntry

// YAMLEntry is one key and its value.
type YAMLEntry struct {
	Key   string
	Line  int
	value *yaml.Node
}

func newEntry(key string, line int, value *yaml.Node) YAMLEntry {
	return YAMLEntry{Key: strings.TrimSpace(key), Line: line, value: cmp.Or(value.Alias, value)}
}

// ParseYAML returns a file's top level. It refuses a second document with content, which would otherwise be ignored in silence.
func ParseYAML(content []byte) (YAMLSection, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	var top YAMLSection
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return top, nil
		} else if err != nil {
			return nil, explain(err, content)
		}
		root := document.Content[0]
		section, err := newEntry("the file", root.Line, root).Section()
		switch {
		case err != nil:
			return nil, err
		case len(top) > 0 && len(section) > 0:
			return nil, fmt.Errorf("line %d: a second document begins; remove the --- before it", section[0].Line)
		}
		top = append(top, section...)
	}
}

// explain rewords a syntax error. It points to the usual causes, which the library's message does not mention.
func explain(err error, content []byte) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	for i, line := range strings.Split(string(content), "\n") {
		if strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
			return fmt.Errorf("line %d is indented with a tab, and YAML needs spaces (%s)", i+1, message)
		}
		if strings.HasPrefix(line, "```") {
			return fmt.Errorf("line %d is a Markdown fence; remove the ``` lines", i+1)
		}
		if strings.Contains(line, colonAndNoBreakSpace) {
			return fmt.Errorf("%w (%s)", noBreakSpaceError(i+1), message)
		}
	}
	return fmt.Errorf("not valid YAML: %s", message)
}

// colonAndNoBreakSpace looks like the `: ` after a key, but YAML reads it as text. Web pages and word processors put it there.
const colonAndNoBreakSpace = ":\u00a0"

func noBreakSpaceError(line int) error {
	return fmt.Errorf("line %d has a no-break space after its colon, and YAML needs a plain one", line)
}

func (e YAMLEntry) isNull() bool { return e.value.ShortTag() == "!!null" }

// Section reads the value as a mapping: its own keys in the order written, then those that `<<` merges in. Null is an empty one.
func (e YAMLEntry) Section() (YAMLSection, error) {
	if e.isNull() {
		return nil, nil
	}
	if strings.Contains(e.value.Value, colonAndNoBreakSpace) {
		return nil, noBreakSpaceError(e.value.Line)
	}
	if e.value.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d: %s must hold `key: value` lines", e.Line, e.Key)
	}
	var section, merges YAMLSection
	seen := map[string]bool{}
	for pair := range slices.Chunk(e.value.Content, 2) {
		entry := newEntry(pair[0].Value, pair[0].Line, pair[1])
		switch {
		case pair[0].ShortTag() == "!!merge":
			merges = append(merges, entry)
		case seen[entry.Key]:
			return nil, fmt.Errorf("line %d: %s is given twice", entry.Line, entry.Key)
		default:
			seen[entry.Key] = true
			section = append(section, entry)
		}
	}
	for _, merge := range merges {
		values, err := merge.mergedValues()
		if err != nil {
			return nil, err
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if value := values[key]; !seen[key] {
				seen[key] = true
				section = append(section, newEntry(key, value.Line, &value))
			}
		}
	}
	return section, nil
}

// mergedValues has the library resolve one `<<` entry. The library also stops merges that loop or multiply without end.
func (e YAMLEntry) mergedValues() (map[string]yaml.Node, error) {
	if e.isNull() {
		return nil, nil
	}
	merge := yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Tag: "!!merge", Value: "<<"}, e.value}}
	var values map[string]yaml.Node
	err := merge.Decode(&values)
	if err != nil {
		return nil, fmt.Errorf("line %d: cannot merge with <<: %.200s", e.Line, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	return values, nil
}

// Text reads the value as one piece of text. Null is "".
func (e YAMLEntry) Text() (string, error) {
	switch {
	case e.isNull():
		return "", nil
	case e.value.Kind != yaml.ScalarNode:
		return "", fmt.Errorf("line %d: %s must be a single value", e.Line, e.Key)
	}
	return strings.TrimSpace(e.value.Value), nil
}

// Number reads the value as a finite number from zero up.
func (e YAMLEntry) Number() (float64, error) {
	text, _ := e.Text()
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || number < 0 || number > 1e9 || math.IsNaN(number) {
		return 0, fmt.Errorf("line %d: %s must be a number from 0 up, such as 3.75, not %.40q", e.Line, e.Key, text)
	}
	return number, nil
}

// Find returns the entry for a lower-case key. The file may spell it in any letter case, and with - for _.
func (s YAMLSection) Find(key string) (YAMLEntry, bool) {
	for _, entry := range s {
		if checkpoint.Keyword(entry.Key) == key {
			return entry, true
		}
	}
	return YAMLEntry{}, false
}

// Section reads the mapping under a key, which may be absent.
func (s YAMLSection) Section(key string) (YAMLSection, error) {
	if entry, found := s.Find(key); found {
		return entry.Section()
	}
	return nil, nil
}

// Text reads the text under a key, which may be absent.
func (s YAMLSection) Text(key string) (string, error) {
	if entry, found := s.Find(key); found {
		return entry.Text()
	}
	return "", nil
}

// Only returns an error for the first key that is not among keys, since a misspelt one would otherwise be ignored in silence.
func (s YAMLSection) Only(keys ...string) error {
	for _, entry := range s {
		if _, err := checkpoint.OneOf(entry.Key, keys); err != nil {
			return fmt.Errorf("line %d: unknown key %.60q: %w", entry.Line, entry.Key, err)
		}
	}
	return nil
}
