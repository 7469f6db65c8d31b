package layout

import (
	"errors"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
)

// Index is index.json, opened for adding. It keeps every key and summary that it does not understand.
type Index struct {
	others    map[string]jsontext.Value
	Summaries []jsontext.Value
	ByCommit  map[string]string
	// Lists are the by_* maps other than by_commit, which the Python tool filters through.
	Lists map[string]map[string][]string
}

// ListKeys gives the key under which each by_* map lists a summary, or "" where it does not.
func ListKeys(h *checkpoint.Header) map[string]string {
	return map[string]string{
		"by_session": h.SessionID, "by_issue": h.Issue.String(), "by_pr": h.PR.String(), "by_agent_type": h.AgentType,
		"by_phase": string(h.Phase), "by_trigger": h.Trigger, "by_status": string(h.Status), "by_pipeline": string(h.Pipeline),
		"by_repo": string(h.Repo),
	}
}

// NewIndex returns an empty index.
func NewIndex() *Index {
	index := &Index{others: map[string]jsontext.Value{"schemaVersion": jsontext.Value(`"` + checkpoint.SchemaVersion + `"`)}}
	index.Clear()
	return index
}

// Clear removes every summary, and keeps the keys that are not ours.
func (x *Index) Clear() {
	x.Summaries, x.ByCommit, x.Lists = nil, map[string]string{}, map[string]map[string][]string{}
	for name := range ListKeys(&checkpoint.Header{}) {
		x.Lists[name] = map[string][]string{}
	}
}

// OpenIndex reads an index. With an error, the result still holds what could be read.
func OpenIndex(data []byte) (*Index, error) {
	x := NewIndex()
	var stored map[string]jsontext.Value
	if err := checkpoint.Decode(data, &stored); err != nil {
		return x, err
	}
	maps.Copy(x.others, stored)
	problems := []error{take(x, "checkpoints", &x.Summaries), take(x, "by_commit", &x.ByCommit)}
	for name, list := range x.Lists {
		problems = append(problems, take(x, name, &list))
		x.Lists[name] = list
	}
	if list := stored["checkpoints"]; list.Kind() != '[' {
		return x, errors.New("it has no list of checkpoints")
	}
	return x, errors.Join(problems...)
}

// take moves a key's value out of the index's unknown keys, and decodes it. A missing or null value leaves into as it is.
func take[T any](x *Index, key string, into *T) error {
	value := x.others[key]
	delete(x.others, key)
	if len(value) == 0 || value.Kind() == 'n' {
		return nil
	}
	if checkpoint.Decode(value, into) != nil {
		return fmt.Errorf("%s has the wrong type", key)
	}
	return nil
}

// ForeignKeys returns the keys that are not the format's.
func (x *Index) ForeignKeys() map[string]jsontext.Value {
	foreign := maps.Clone(x.others)
	delete(foreign, versionKey)
	delete(foreign, updatedKey)
	return foreign
}

// AddForeignKeys adds those of another index's ForeignKeys that this one lacks, and reports whether there were any.
func (x *Index) AddForeignKeys(keys map[string]jsontext.Value) (added bool) {
	for name, value := range keys {
		if x.others[name] == nil {
			x.others[name], added = value, true
		}
	}
	return added
}

// Dated reports whether the index says when it was last updated.
func (x *Index) Dated() bool {
	var updated checkpoint.Time
	return checkpoint.Decode(x.others["last_updated"], &updated) == nil && updated != 0
}

// Add appends a summary.
func (x *Index) Add(summary checkpoint.Summary) error {
	encoded, err := Stored(summary)
	if err == nil {
		x.AddStored(&summary.Header, encoded)
	}
	return err
}

// AddStored appends a summary as it was stored.
func (x *Index) AddStored(header *checkpoint.Header, stored jsontext.Value) {
	x.Summaries = append(x.Summaries, stored)
	if header.CommitSHA != "" {
		x.ByCommit[string(header.CommitSHA)] = header.ID
	}
	for name, key := range ListKeys(header) {
		if key != "" {
			x.Lists[name][key] = append(x.Lists[name][key], header.ID)
		}
	}
}

// Encode returns the file's content.
func (x *Index) Encode(updated checkpoint.Time) ([]byte, error) {
	file := maps.Clone(x.others)
	problems := []error{put(file, "last_updated", updated), put(file, "checkpoints", x.Summaries), put(file, "by_commit", x.ByCommit)}
	for name, list := range x.Lists {
		problems = append(problems, put(file, name, list))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return Encode(file)
}

func put[T any](file map[string]jsontext.Value, key string, value T) (err error) {
	file[key], err = json.Marshal(value, verbatim)
	return err
}
