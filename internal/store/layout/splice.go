package layout

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
)

// Stored returns a summary's JSON. Our own keys are left out where they are empty, since every reader downloads the index.
func Stored(summary checkpoint.Summary) (jsontext.Value, error) {
	return json.Marshal(struct {
		checkpoint.Summary
		Title   checkpoint.Label `json:"title,omitzero"`
		Person  checkpoint.Label `json:"person,omitzero"`
		Program checkpoint.Label `json:"program,omitzero"`
	}{summary, summary.Title, summary.Person, summary.Program}, verbatim)
}

// With returns the index's text with more summaries. All that it had stays as it was, but for the time and a commit's newest id.
// An index that Index.Encode wrote comes out as Index.Encode would write it.
func (o *Outline) With(summaries []jsontext.Value, updated checkpoint.Time) ([]byte, error) {
	added, items := NewIndex(), make([]string, len(summaries))
	for i, stored := range summaries {
		summary, err := checkpoint.ParseSummary(stored)
		if err == nil {
			items[i], err = indented(stored, 2)
		}
		if err != nil {
			return nil, err
		}
		added.AddStored(&summary.Header, stored)
	}
	edits := []edit{{o.members[updatedKey], `"` + updated.String() + `"`}, o.atEnd(o.members[summariesKey], items, 2)}
	more, err := mapEdits(o, byCommitKey, added.ByCommit, func(old span, id string) (edit, bool) { return edit{old, `"` + id + `"`}, true })
	if err != nil {
		return nil, err
	}
	edits = append(edits, more...)
	for name, lists := range added.Lists {
		more, err := mapEdits(o, name, lists, o.extendList)
		if err != nil {
			return nil, err
		}
		edits = append(edits, more...)
	}
	return o.apply(edits), nil
}

func (o *Outline) extendList(list span, ids []string) (_ edit, isList bool) {
	items := make([]string, len(ids))
	for i, id := range ids {
		items[i] = `"` + id + `"`
	}
	switch o.text[list.start] {
	case '[':
		return o.atEnd(list, items, 3), true
	case 'n':
		return edit{list, "[" + lines(items, 3) + newLine(2) + "]"}, true
	}
	return edit{}, false
}

func lines(items []string, depth int) string {
	return newLine(depth) + strings.Join(items, ","+newLine(depth))
}

// atEnd returns the edit that adds items, which lie at some depth, to the end of a list or object.
func (o *Outline) atEnd(container span, items []string, depth int) edit {
	end := container.start + len(bytes.TrimRight(o.text[container.start:container.end-1], " \t\r\n"))
	switch {
	case len(items) == 0:
		return edit{span: span{end, end}}
	case end == container.start+1:
		return edit{span{end, container.end - 1}, lines(items, depth) + newLine(depth-1)}
	}
	return edit{span{end, end}, "," + lines(items, depth)}
}

// mapEdits returns the edits that put values into one of the by_* maps. A new key goes before the first that is greater,
// and merge says what becomes of a key that is there already.
func mapEdits[V any](o *Outline, name string, values map[string]V, merge func(old span, value V) (edit, bool)) (edits []edit, err error) {
	if len(values) == 0 {
		return nil, nil
	}
	keys := slices.Sorted(maps.Keys(values))
	// before has, for each key that has met a greater one, where that one starts.
	before, merged := make([]int, 0, len(keys)), map[string]bool{}
	w := walk(o.text, o.members[name])
	var key []byte
	for w.token(); w.more(); {
		quoted := w.value()
		old := w.value()
		// Invalid text in a key is replaced, as it is when the index is read.
		key, _ = jsontext.AppendUnquote(key[:0], o.at(quoted))
		for len(before) < len(keys) && keys[len(before)] < string(key) {
			before = append(before, quoted.start)
		}
		if value, has := values[string(key)]; has {
			e, fits := merge(old, value)
			if !fits {
				return nil, fmt.Errorf("%s has the wrong type", name)
			}
			edits, merged[string(key)] = append(edits, e), true
		}
	}
	var last []string
	for i, key := range keys {
		if merged[key] {
			continue
		}
		member, err := memberText(key, values[key])
		switch {
		case err != nil:
			return nil, err
		case i < len(before):
			edits = append(edits, edit{span{before[i], before[i]}, member + "," + newLine(2)})
		default:
			last = append(last, member)
		}
	}
	return append(edits, o.atEnd(o.members[name], last, 2)), w.err
}

func memberText[V any](key string, value V) (string, error) {
	name, err := Encode(key)
	if err != nil {
		return "", err
	}
	text, err := indented(value, 2)
	return string(name) + ": " + text, err
}

// Replacing returns the index's text with other summaries in the place of those that have their ids.
// Each must belong under the same keys of the by_* maps as the one that it replaces.
func (o *Outline) Replacing(summaries map[string]checkpoint.Summary, updated checkpoint.Time) ([]byte, error) {
	edits := []edit{{o.members[updatedKey], `"` + updated.String() + `"`}}
	for _, stored := range o.summaries {
		if summary, replaced := summaries[o.idOf(stored)]; replaced {
			value, err := Stored(summary)
			if err != nil {
				return nil, err
			}
			text, err := indented(value, 2)
			if err != nil {
				return nil, err
			}
			edits = append(edits, edit{stored, text})
		}
	}
	return o.apply(edits), nil
}
