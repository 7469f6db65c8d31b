package codex

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
)

// action is something that Codex did. If the model called the tool directly, it has that call's id, and adds only the result.
type action struct {
	ID     string `json:"id"`
	CallID string `json:"call_id"`
	Status string `json:"status"`
}

type execution struct {
	action
	Command agent.Text `json:"command"`
	Output  string     `json:"aggregated_output"`
	Code    *int       `json:"exit_code"`
}

type fileChange struct {
	action
	Changes map[string]struct {
		Type    string `json:"type"`
		Content string `json:"content"`
		Diff    string `json:"unified_diff"`
		MovedTo string `json:"move_path"`
	} `json:"changes"`
	Success *bool  `json:"success"`
	Stdout  string `json:"stdout"`
	Stderr  string `json:"stderr"`
}

type serverCall struct {
	action
	Server    string         `json:"server"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
	Result    struct {
		Content agent.Text `json:"content"`
	} `json:"result"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
}

func (r *reader) readCompleted(payload jsontext.Value) bool {
	type completed struct {
		Item jsontext.Value `json:"item"`
	}
	event := jsonl.Parse[completed](payload)
	if event == nil {
		return false
	}
	var kind typed
	decodeIfObject(event.Item, &kind)
	switch kind.Type {
	case "CommandExecution":
		return with(event.Item, r.ranCommand)
	case "FileChange":
		return with(event.Item, r.changedFiles)
	case "McpToolCall":
		return with(event.Item, r.calledServer)
	}
	return true
}

func (r *reader) ranCommand(e *execution) {
	command := commandLine(e.Command)
	result := agent.Result{Text: e.Output}
	if e.Code != nil {
		result = agent.Exited(*e.Code, e.Output)
	}
	parameters := agent.Object(map[string]string{"command": command})
	r.report(e.action, agent.Call{Tool: "exec_command", Parameters: parameters, Command: command}, result)
}

func (r *reader) changedFiles(e *fileChange) {
	var files []agent.FileUse
	var patch strings.Builder
	for _, path := range slices.Sorted(maps.Keys(e.Changes)) {
		change := e.Changes[path]
		switch {
		case change.Type == "add":
			files = append(files, agent.FileUse{Path: path, Operation: "write", Edits: []agent.Edit{{New: change.Content}}})
		case change.Type == "delete" || change.MovedTo != "":
			files = append(files, agent.FileUse{Path: path, Operation: "delete"})
		}
		if change.Type == "update" {
			files = append(files, agent.FileUse{Path: cmp.Or(change.MovedTo, path), Operation: "edit", Edits: agent.Hunks(change.Diff)})
		}
		patch.WriteString(change.Type + " " + path + "\n" + change.Diff + change.Content)
	}
	result := agent.Result{Text: e.Stdout + e.Stderr, Failed: e.Success != nil && !*e.Success}
	r.report(e.action, agent.EditCall("", patch.String(), files, 0), result)
}

func (r *reader) calledServer(e *serverCall) {
	call := agent.Call{Tool: "mcp__" + e.Server + "__" + e.Tool, Parameters: e.Arguments}
	r.report(e.action, call, agent.Result{Text: cmp.Or(e.Error.Message, e.Result.Content.String())})
}

func (r *reader) report(a action, call agent.Call, result agent.Result) {
	for _, s := range r.calls.scripts {
		s.reported = true
	}
	call.ID, call.At = cmp.Or(a.ID, a.CallID), r.clock
	result.CallID, result.At = call.ID, r.clock
	result.Failed = result.Failed || a.Status == "failed" || a.Status == "declined"
	if a.Status == "declined" {
		result.Outcome = checkpoint.Declined
	}
	r.Call(call)
	r.Result(result)
}
