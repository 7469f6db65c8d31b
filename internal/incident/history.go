package incident

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/shell"
	"egg-checkpoint/internal/text"

	"egg-checkpoint/internal/failure"
)

// history tells what an agent did between two calls of a checkpoint.
type history struct {
	calls   []checkpoint.ToolCall
	entries []session.Entry
	// entryOf has each call's index in entries.
	entryOf []int
	tops    session.Checkouts
	// changed has the files that were changed at each time, which is all that links a file to its call.
	changed  map[checkpoint.Time][]changedFile
	subjects map[int]string
	// passing has the lines that checks printed as they passed. It is filled on first use.
	passing map[string]bool

	// The same entry may follow many failures, so it is read once. actions has at most storedActions for each entry that was read,
	// and total counts them all. before has both sizes as they were ahead of each entry, and unread is the next entry.
	actions []Action
	total   int
	before  []actionCount
	unread  int
}

type actionCount struct{ kept, total int }

type changedFile struct{ name, base string }

// maxFilesAtOnce is how many of the files that changed at one instant are looked for in each call of that instant.
const maxFilesAtOnce = 1000

func newHistory(c *session.Conversation) *history {
	calls := c.ToolCalls
	h := &history{calls: calls, entries: c.Entries(), tops: c.Checkouts, subjects: map[int]string{}}
	h.before = make([]actionCount, len(h.entries))
	h.changed = changedFiles(c.Files, h.tops)
	for at, entry := range h.entries {
		if next := len(h.entryOf); next < len(calls) && entry.Role == session.RoleTool && entry.Tool == calls[next].Name {
			h.entryOf = append(h.entryOf, at)
		}
	}
	return h
}

func changedFiles(files []checkpoint.FileOperation, tops session.Checkouts) map[checkpoint.Time][]changedFile {
	type change struct {
		at   checkpoint.Time
		name string
	}
	changed := map[checkpoint.Time][]changedFile{}
	seen := map[change]bool{}
	for _, file := range files {
		at := file.Timestamp
		name := tops.Name(file.Path)
		if !file.Changes() || seen[change{at, name}] || len(changed[at]) == maxFilesAtOnce {
			continue
		}
		seen[change{at, name}] = true
		base := path.Base(strings.ReplaceAll(file.Path, `\`, "/"))
		changed[at] = append(changed[at], changedFile{text.Clip(name, session.MaxPathBytes), base})
	}
	return changed
}

// passesPrint reports whether a run of tests that passed has printed a line too.
func (h *history) passesPrint(line string) bool {
	if h.passing != nil {
		return h.passing[line]
	}
	h.passing = map[string]bool{}
	for i, at := range h.entryOf {
		if call := &h.calls[i]; call.Tests == checkpoint.Passed && call.Passed() {
			for printed := range strings.Lines(h.entries[at].Text) {
				h.passing[strings.TrimSpace(printed)] = true
			}
		}
	}
	return h.passing[line]
}

// numberOf returns a call's number in the transcript.
func (h *history) numberOf(call int) int { return h.entries[h.entryOf[call]].Number }

func (h *history) subjectOf(call int) string {
	subject, known := h.subjects[call]
	if known {
		return subject
	}
	subject = h.entries[h.entryOf[call]].Subject
	if h.calls[call].IsCommand() {
		subject = shell.WithShortHeredocs(subject)
	} else if session.IsAbsPath(subject) {
		subject = h.tops.Name(subject)
	}
	h.subjects[call] = text.Clip(subject, commandLength)
	return h.subjects[call]
}

// between returns the first storedActions things that the agent did between two calls, and how many it did in all.
// from must not be less than it was the time before.
func (h *history) between(from, to int) (first []Action, count int) {
	start := h.entryOf[from] + 1
	end := h.entryOf[to]
	for h.unread = max(h.unread, start); ; h.unread++ {
		h.before[h.unread] = actionCount{len(h.actions), h.total}
		if h.unread >= end {
			break
		}
		actions := h.actionsOf(h.unread)
		h.actions = append(h.actions, actions[:min(len(actions), storedActions)]...)
		h.total += len(actions)
	}
	actions := h.actions[h.before[start].kept:h.before[end].kept]
	first = append([]Action{}, actions[:min(len(actions), storedActions)]...)
	return first, h.before[end].total - h.before[start].total
}

// actionsOf returns what an entry did: the agent's words, its edits, or a command that may have changed something.
func (h *history) actionsOf(at int) []Action {
	entry := &h.entries[at]
	if entry.Role == "assistant" {
		return []Action{{Kind: Said, Entry: entry.Number, Text: text.Clip(entry.Text, wordsLength)}}
	}
	index, isCall := slices.BinarySearch(h.entryOf, at)
	switch {
	case !isCall || !mayHaveWorked(&h.calls[index]):
	case !h.calls[index].IsCommand():
		return h.editsOf(&h.calls[index], entry.Number)
	case failure.MayChange(entry.Subject):
		return []Action{{Kind: Ran, Entry: entry.Number, Text: h.subjectOf(index)}}
	}
	return nil
}

func mayHaveWorked(call *checkpoint.ToolCall) bool {
	return !call.Failed() && (call.Outcome == "" || call.Outcome == checkpoint.Passed || call.Outcome == checkpoint.Unclear)
}

// editingWords are in the names of all agents' tools that change files.
var editingWords = []string{"edit", "write", "patch", "replace", "create", "change"}

func (h *history) editsOf(call *checkpoint.ToolCall, entry int) (actions []Action) {
	tool := strings.ToLower(call.Name)
	if !text.HasAny(tool, editingWords) {
		return nil
	}
	removed, added := changeIn(call.Parameters)
	parameters := string(call.Parameters)
	for _, file := range h.changed[call.Timestamp] {
		if strings.Contains(parameters, file.base) {
			actions = append(actions, Action{Kind: Edited, Entry: entry, Text: file.name, Removed: removed, Added: added})
		}
	}
	return actions
}
