package opencode

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
)

var tools = agent.Tools{
	"bash": agent.Shell, "shell": agent.Shell, agent.PatchTool: agent.Patch, "patch": agent.Patch,
	"read": "read", "write": "write", "edit": "edit", "multiedit": "edit", "glob": "glob", "grep": "grep",
}

type toolPart struct {
	Tool   string `json:"tool"`
	CallID string `json:"callID"`
	State  struct {
		Status string         `json:"status"`
		Input  jsontext.Value `json:"input"`
		Output string         `json:"output"`
		Error  string         `json:"error"`
		// Metadata is each tool's own.
		Metadata jsontext.Value `json:"metadata"`
		Time     struct {
			Start int64 `json:"start"`
			End   int64 `json:"end"`
		} `json:"time"`
	} `json:"state"`
}

// ending is what the shell's and the subagent's tools put in their metadata.
type ending struct {
	Exit     *int   `json:"exit"`
	TimedOut bool   `json:"timeout"`
	Shell    string `json:"shellID"`
	Subagent string `json:"sessionId,case:ignore"`
}

func endingOf(metadata jsontext.Value) ending {
	return *cmp.Or(jsonl.Parse[ending](metadata), &ending{})
}

// call adds a use of a tool, and returns its result. fallbackID is for a call with no id of its own.
func (r *reader) call(p toolPart, fallbackID string, at checkpoint.Time) (result agent.Result, hasEnded bool) {
	state := p.State
	if state.Status == "pending" || state.Status == "streaming" || r.IsLate(atMilli(state.Time.Start)) {
		return result, false
	}
	// Some providers number the calls anew in each turn.
	id := cmp.Or(p.CallID, fallbackID)
	if r.calls[id]++; r.calls[id] > 1 {
		id = fmt.Sprint(id, " ", r.calls[id])
	}
	r.Call(tools.Call(id, p.Tool, state.Input, max(at, atMilli(state.Time.Start))))
	if p.Tool == "task" || p.Tool == "subagent" {
		if subagent := endingOf(state.Metadata).Subagent; subagent != "" {
			r.subagents = append(r.subagents, subagent)
		}
	}
	if state.Status == "running" || r.IsLate(atMilli(state.Time.End)) {
		return result, false
	}
	// A call that could not be made is recorded as a completed call of the tool "invalid".
	result = agent.Result{Text: state.Output, Failed: p.Tool == "invalid"}
	if state.Status == "error" {
		result = errorResult(state.Error)
	} else if tools[p.Tool] == agent.Shell {
		result = shellResult(state.Output, endingOf(state.Metadata))
	}
	result.CallID, result.At = id, max(at, atMilli(state.Time.End))
	return result, true
}

// shellResult goes by the exit code, since a command that exits 1 is completed to OpenCode. One that was stopped has none.
func shellResult(output string, end ending) agent.Result {
	if end.Exit != nil {
		return agent.Exited(*end.Exit, output)
	}
	if strings.Contains(output, "User aborted the command") {
		return agent.Result{Text: output, Failed: true, Outcome: checkpoint.Interrupted}
	}
	return agent.Result{Text: output, Failed: end.TimedOut || strings.Contains(output, "terminated command after exceeding timeout")}
}

func errorResult(text string) agent.Result {
	result := agent.Result{Text: text, Failed: true}
	switch text = strings.TrimPrefix(text, "Error: "); {
	case strings.HasPrefix(text, "The user rejected permission"), strings.HasPrefix(text, "The user dismissed"):
		result.Outcome = checkpoint.Declined
		_, result.Said, _ = strings.Cut(text, "with the following feedback: ")
	case strings.HasPrefix(text, "The user has specified a rule"):
		result.Outcome = checkpoint.NotRun
	case strings.HasPrefix(text, "Tool execution aborted"):
		result.Outcome = checkpoint.Interrupted
	}
	return result
}
