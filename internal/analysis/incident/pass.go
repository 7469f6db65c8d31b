package incident

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/failures"
)

// Pass is the call that passed after a failure, with what preceded it. Nobody saw which of the steps was the cause, if any was.
type Pass struct {
	Entry   int    `json:"entry"`
	Subject string `json:"subject"`
	// Reworded says that the failed command was not seen to pass: a command much like it was, right after.
	Reworded bool `json:"reworded,omitzero"`
	// Steps are things that were done after the failure. MoreSteps counts the rest.
	Steps     []Step `json:"preceded_by"`
	MoreSteps int    `json:"more_steps"`
}

// The kinds of Step.
const (
	Said   = "said"
	Edited = "edited"
	Ran    = "ran"
)

// Step is one thing that an agent did. Its Text is the agent's words, a file's path or a command.
type Step struct {
	Kind  string `json:"kind"`
	Entry int    `json:"entry"`
	Text  string `json:"text"`
	// Removed and Added are the start of what an edit changed, where the tool's call shows that.
	Removed string `json:"removed,omitzero"`
	Added   string `json:"added,omitzero"`
}

// Of the steps before a pass, the first storedSteps are kept, and a Group shows shownSteps of those.
const storedSteps, shownSteps = 24, 10

// soon is within how many calls of a reworded command the failed one itself may pass, and then counts instead.
const soon = 5

// passAfter returns nil if no later call got past a failure.
func (h *history) passAfter(attempt failures.Attempt) *Pass {
	passed := attempt.PassedBy
	reworded := h.rewordingOf(attempt)
	if reworded > 0 && (passed == 0 || reworded+soon < passed) {
		passed = reworded
	}
	if passed == 0 {
		return nil
	}
	steps := h.between(attempt.Call, passed)
	kept := min(len(steps), storedSteps)
	return &Pass{
		Entry: h.numberOf(passed), Subject: h.subjectOf(&h.calls[passed]), Reworded: passed != attempt.PassedBy,
		Steps: slices.Clone(steps[:kept]), MoreSteps: len(steps) - kept,
	}
}

// rewordingOf returns the command, among the next few calls, that is a failed one in other words and passed, or 0.
func (h *history) rewordingOf(attempt failures.Attempt) int {
	const nearby = 3
	failed := &h.calls[attempt.Call]
	for i := attempt.Call + 1; failed.IsCommand() && i <= attempt.Call+nearby && i < len(h.calls); i++ {
		call := &h.calls[i]
		if call.IsCommand() && call.Passed() && call.Subagent == failed.Subagent &&
			failures.Rewords(call.Subject(), failed.Subject(), string(failed.Excerpt)) {
			return i
		}
	}
	return 0
}

// between returns the agent's words, its edits and the commands that may have changed something, between two calls.
func (h *history) between(from, to int) []Step {
	steps := []Step{}
	call := from + 1
	for at := h.places[from] + 1; at < h.places[to]; at++ {
		entry := &h.entries[at]
		switch {
		case at == h.places[call]:
			steps = append(steps, h.stepsOf(call)...)
			call++
		case entry.Role == "assistant":
			steps = append(steps, Step{Kind: Said, Entry: entry.Number, Text: digest.Clip(entry.Text, wordsLength)})
		}
	}
	return steps
}

func (h *history) stepsOf(index int) []Step {
	steps, known := h.steps[index]
	call := &h.calls[index]
	switch {
	case known || call.Failed() || call.Outcome != "" && call.Outcome != checkpoint.Passed && call.Outcome != checkpoint.Unclear:
	case !call.IsCommand():
		steps = h.editsOf(call, h.numberOf(index))
	case failures.Changes(call.Subject()):
		steps = []Step{{Kind: Ran, Entry: h.numberOf(index), Text: h.subjectOf(call)}}
	}
	h.steps[index] = steps
	return steps
}

// editingWords are in the names of all agents' tools that change files.
var editingWords = []string{"edit", "write", "patch", "replace", "create", "change"}

func (h *history) editsOf(call *checkpoint.ToolCall, entry int) (steps []Step) {
	name := strings.ToLower(call.Name)
	if !slices.ContainsFunc(editingWords, func(word string) bool { return strings.Contains(name, word) }) {
		return nil
	}
	removed, added := changeIn(call.Parameters)
	for _, file := range h.changed[call.Timestamp] {
		step := Step{Kind: Edited, Entry: entry, Text: h.tops.Name(file), Removed: removed, Added: added}
		if strings.Contains(string(call.Parameters), path.Base(strings.ReplaceAll(file, `\`, "/"))) && !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	return steps
}

// changeIn returns the lines in which an edit's old and new text differ.
func changeIn(parameters []byte) (removed, added string) {
	var edit struct {
		OldString string `json:"old_string"`
		NewString string `json:"new_string"`
		OldCamel  string `json:"oldString"`
		NewCamel  string `json:"newString"`
		OldStr    string `json:"old_str"`
		NewStr    string `json:"new_str"`
	}
	// A tool that names them otherwise shows only its file.
	_ = json.Unmarshal(parameters, &edit)
	before := strings.Split(cmp.Or(edit.OldString, edit.OldCamel, edit.OldStr), "\n")
	after := strings.Split(cmp.Or(edit.NewString, edit.NewCamel, edit.NewStr), "\n")
	removed, added = onlyIn(before, after), onlyIn(after, before)
	skipped := sharedStart(removed, added)
	return shortened(removed, skipped), shortened(added, skipped)
}

func onlyIn(lines, others []string) string {
	own := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	return strings.Join(strings.Fields(strings.Join(own, " ")), " ")
}

// sharedStart is how many bytes of two texts can be left out, to show a little of what they share and then where they differ.
func sharedStart(one, other string) int {
	const context = 30
	shared := 0
	for shared < min(len(one), len(other)) && one[shared] == other[shared] {
		shared++
	}
	return strings.LastIndexByte(one[:max(shared-context, 0)], ' ') + 1
}

func shortened(text string, skipped int) string {
	if skipped > 0 {
		text = "…" + text[skipped:]
	}
	return digest.Clip(text, changeLength)
}
