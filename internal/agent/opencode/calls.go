package opencode

import (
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

func (r *reader) call(p toolPart, id string, at checkpoint.Time) {
	state := p.State
	if state.Status == "pending" || r.IsLate(atMilli(state.Time.Start)) {
		return
	}
	r.Call(tools.Call(id, p.Tool, state.Input, max(at, atMilli(state.Time.Start))))
	if state.Status == "running" || r.IsLate(atMilli(state.Time.End)) {
		return
	}
	result := agent.Result{Text: state.Output}
	if state.Status == "error" {
		result = errorResult(state.Error)
	} else if tools[p.Tool] == agent.Shell {
		result = shellResult(state.Output, state.Metadata)
	}
	result.CallID, result.At = id, max(at, atMilli(state.Time.End))
	r.Result(result)
}

// shellResult finds the exit code, since a command that exits 1 is completed to OpenCode. One that was stopped has none.
func shellResult(output string, metadata jsontext.Value) agent.Result {
	type ending struct {
		Exit *int `json:"exit"`
	}
	if end := jsonl.Parse[ending](metadata); end != nil && end.Exit != nil {
		return agent.Exited(*end.Exit, output)
	}
	if strings.Contains(output, "User aborted the command") {
		return agent.Result{Text: output, Failed: true, Outcome: checkpoint.Interrupted}
	}
	return agent.Result{Text: output, Failed: strings.Contains(output, "terminated command after exceeding timeout")}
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
