package layout

import (
	"bytes"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
)

// The keys of the index, other than those of ListKeys.
const (
	summariesKey = "checkpoints"
	byCommitKey  = "by_commit"
	updatedKey   = "last_updated"
	versionKey   = "schemaVersion"
)

// Outline knows where the parts of an index lie in its text. With it, adding a summary takes
// one pass over the text and one copy, where decoding and encoding a large index takes seconds and gigabytes.
type Outline struct {
	text      []byte
	members   map[string]span
	summaries []span
}

// span is the place of a JSON value in a text.
type span struct{ start, end int }

// OutlineOf checks an index, and finds its parts. One that lacks a part is first written anew, with all of them.
func OutlineOf(text []byte) (*Outline, error) {
	if outline, complete := scan(text); complete {
		return outline, nil
	}
	if _, err := checkpoint.ParseIndex(text); err != nil {
		return nil, err
	}
	index, err := OpenIndex(text)
	if err != nil {
		return nil, err
	}
	text, err = index.Encode(1)
	if err != nil {
		return nil, err
	}
	outline, _ := scan(text)
	if outline == nil {
		return nil, errors.New("it is not valid JSON")
	}
	return outline, nil
}

// walker reads the values of a text in turn, and tells where each lies.
type walker struct {
	decoder *jsontext.Decoder
	// base is where the decoder's input starts in the text.
	base int
	err  error
}

func walk(text []byte, part span) *walker {
	return &walker{decoder: jsontext.NewDecoder(bytes.NewBuffer(text[part.start:part.end]), verbatim), base: part.start}
}

func (w *walker) offset() int { return w.base + int(w.decoder.InputOffset()) }

func (w *walker) token() (token jsontext.Token) {
	if w.err == nil {
		token, w.err = w.decoder.ReadToken()
	}
	return token
}

func (w *walker) value() span {
	var value jsontext.Value
	if w.err == nil {
		value, w.err = w.decoder.ReadValue()
	}
	return span{w.offset() - len(value), w.offset()}
}

// more reports whether the object or list that is being read has another item.
func (w *walker) more() bool {
	kind := w.decoder.PeekKind()
	return w.err == nil && kind != '}' && kind != ']'
}

// scan returns nil for a text that is no JSON object. complete says that it has each part once, of the right type and version.
func scan(text []byte) (o *Outline, complete bool) {
	o, complete = &Outline{text: text, members: map[string]span{}}, true
	w := walk(text, span{0, len(text)})
	if w.token().Kind() != '{' {
		return nil, false
	}
	for w.more() {
		name := w.token().String()
		_, repeated := o.members[name]
		complete = complete && !repeated
		if name != summariesKey || w.decoder.PeekKind() != '[' {
			o.members[name] = w.value()
			continue
		}
		w.token()
		start := w.offset() - 1
		for w.more() {
			o.summaries = append(o.summaries, w.value())
		}
		w.token()
		o.members[name] = span{start, w.offset()}
	}
	w.token()
	if w.err != nil || len(bytes.TrimSpace(text[w.offset():])) > 0 {
		return nil, false
	}
	kinds := map[string]string{summariesKey: "[", byCommitKey: "{", updatedKey: `"`, versionKey: `"2.`}
	for name := range ListKeys(&checkpoint.Header{}) {
		kinds[name] = "{"
	}
	for name, start := range kinds {
		complete = complete && bytes.HasPrefix(o.at(o.members[name]), []byte(start))
	}
	return o, complete
}

func (o *Outline) at(part span) []byte { return o.text[part.start:part.end] }

// Listed returns the repository of each of the ids that a summary has, even an unreadable one.
func (o *Outline) Listed(ids []string) map[string]checkpoint.Label {
	wanted, listed := map[string]bool{}, map[string]checkpoint.Label{}
	for _, id := range ids {
		wanted[id] = true
	}
	for _, summary := range o.summaries {
		if mentionsAny(o.at(summary), wanted) && wanted[o.idOf(summary)] {
			listed[o.idOf(summary)] = RepoIn(o.at(summary))
		}
	}
	return listed
}

// RepoIn returns the repository that a summary or a checkpoint names, even if the rest of it is unreadable.
func RepoIn(stored []byte) checkpoint.Label {
	var only struct {
		Repo checkpoint.Label `json:"repo"`
	}
	_ = checkpoint.Decode(stored, &only)
	return only.Repo
}

func (o *Outline) idOf(summary span) string {
	var only struct {
		ID string `json:"id"`
	}
	_ = checkpoint.Decode(o.at(summary), &only)
	return only.ID
}

// mentionsAny reports whether any string of a summary is one of the ids, which is far quicker to tell than what its id is.
func mentionsAny(summary []byte, ids map[string]bool) bool {
	for {
		at := bytes.Index(summary, []byte(`ckpt-`))
		if at < 0 {
			return false
		}
		var id []byte
		id, summary, _ = bytes.Cut(summary[at:], []byte(`"`))
		if ids[string(id)] {
			return true
		}
	}
}

// Mentioning returns the readable summaries whose stored text has any of some words. With no words, it returns all.
func (o *Outline) Mentioning(words ...string) iter.Seq[checkpoint.Summary] {
	return func(yield func(checkpoint.Summary) bool) {
		for _, stored := range o.summaries {
			isThere := func(word string) bool { return bytes.Contains(o.at(stored), []byte(word)) }
			if len(words) > 0 && !slices.ContainsFunc(words, isThere) {
				continue
			}
			summary, err := checkpoint.ParseSummary(o.at(stored))
			if err == nil && !yield(summary) {
				return
			}
		}
	}
}

// edit puts text in the place of a span, which is empty for an insertion.
type edit struct {
	span
	text string
}

// apply returns the text with the edits made. Those at one place keep their order.
func (o *Outline) apply(edits []edit) []byte {
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	size := len(o.text)
	for _, e := range edits {
		size += len(e.text)
	}
	edited, copied := make([]byte, 0, size), 0
	for _, e := range edits {
		edited, copied = append(append(edited, o.text[copied:e.start]...), e.text...), e.end
	}
	return append(edited, o.text[copied:]...)
}

// indented returns a value in the store's style, for a place at some depth.
func indented[T any](value T, depth int) (string, error) {
	encoded, err := Encode(value)
	return strings.ReplaceAll(string(encoded), "\n", newLine(depth)), err
}

func newLine(depth int) string { return "\n" + strings.Repeat("  ", depth) }
