package pi

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/text"
)

var tools = agent.Tools{
	"bash": agent.Shell, "powershell": agent.Shell,
	"read": "read", "write": "write", "edit": "edit", "grep": "grep", "find": "glob", "ls": "glob",
}

func callsIn(content jsontext.Value, at checkpoint.Time) (calls []agent.Call) {
	var blocks []toolCall
	// Content that is a string has no calls.
	_ = checkpoint.Decode(content, &blocks)
	for _, block := range blocks {
		if block.Type == "toolCall" {
			calls = append(calls, block.describe(at))
		}
	}
	return calls
}

func (c toolCall) describe(at checkpoint.Time) agent.Call {
	call := tools.Call(c.ID, c.Name, c.Arguments, at)
	if c.Name != "edit" || len(call.Files) == 0 {
		return call
	}
	type replacement struct {
		Old string `json:"oldText"`
		New string `json:"newText"`
	}
	// Older versions take one replacement, and no list.
	var given struct {
		replacement
		Edits []replacement `json:"edits"`
	}
	_ = checkpoint.Decode(c.Arguments, &given)
	for _, edit := range append(given.Edits, given.replacement) {
		if edit != (replacement{}) {
			call.Files[0].Edits = append(call.Files[0].Edits, agent.Edit(edit))
		}
	}
	return call
}

func (r *reader) addPending() {
	for _, call := range r.pending {
		r.Call(call)
	}
	r.pending = nil
}

func (r *reader) addResult(m *message, output string, at checkpoint.Time) {
	result := agent.Result{Text: output, Failed: m.IsError}
	if i := slices.IndexFunc(r.pending, func(call agent.Call) bool { return call.ID == m.CallID }); i >= 0 {
		call := r.pending[i]
		r.pending = slices.Delete(r.pending, i, i+1)
		r.Call(r.withNested(call, m.Nested.Calls))
		if call.Command != "" && m.IsError {
			result = failedCommand(output)
		}
	}
	result.CallID, result.At = m.CallID, at
	r.Result(result)
}

// withNested gives a script's call the files that it used, and adds its commands as calls of their own.
func (r *reader) withNested(script agent.Call, nested []toolCall) agent.Call {
	for _, inner := range nested {
		call := inner.describe(script.At)
		if inner.Status == "ok" {
			script.Files = append(script.Files, call.Files...)
		}
		if call.Command == "" {
			continue
		}
		script.Scripted = append(script.Scripted, call.Command)
		r.Call(call)
		var result agent.Result
		switch inner.Status {
		case "error":
			result = failedCommand(inner.Error)
		case "unfinished":
			result.Outcome = checkpoint.Unclear
		}
		result.CallID, result.At = call.ID, script.At
		r.Result(result)
	}
	return script
}

// exitNotice ends the output of a command that failed. A hint of ours may follow it.
var exitNotice = text.LazyRegexp(`(?:^|\n\n)Command (?:exited with code (\d+)|aborted)\s*$`)

func failedCommand(output string) agent.Result {
	output = text.WithoutRecords(output)
	notice := exitNotice().FindStringSubmatch(output)
	switch {
	case notice == nil:
		return agent.Result{Text: output, Failed: true}
	case notice[1] == "":
		return agent.Result{Text: output, Failed: true, Outcome: checkpoint.Interrupted}
	}
	code, _ := strconv.Atoi(notice[1])
	return agent.Exited(code, strings.TrimSuffix(output, notice[0]))
}
