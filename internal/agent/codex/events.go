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
	Process string     `json:"process_id"`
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

// endedServerCall is a serverCall as versions without items write it.
type endedServerCall struct {
	action
	Invocation serverCall `json:"invocation"`
	Result     struct {
		OK struct {
			Content    agent.Text     `json:"content"`
			Structured jsontext.Value `json:"structuredContent"`
			IsError    bool           `json:"isError"`
		} `json:"Ok"`
		Error string `json:"Err"`
	} `json:"result"`
}

type webSearch struct {
	action
	Action jsontext.Value `json:"action"`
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
	case "WebSearch":
		return with(event.Item, r.scriptSearched)
	}
	return true
}

func (r *reader) ranCommand(e *execution) {
	command := commandLine(e.Command)
	result := agent.Result{Text: e.Output}
	if e.Code != nil {
		result = agent.Exited(*e.Code, e.Output)
	}
	if p := cmp.Or(r.calls.running[e.Process], r.calls.running[command]); p != nil && p.command == command {
		// A script left it running, and it is a call already. The polls that follow add nothing.
		result.CallID, result.At = p.callID, r.clock
		delete(r.calls.running, command)
		if !p.stopped {
			r.Result(result)
		}
		return
	}
	for _, s := range r.activeScripts() {
		s.ran = append(s.ran, command)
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
			edits := r.repeatedEdits(path)
			if edits == nil {
				edits = agent.Hunks(change.Diff)
			}
			files = append(files, agent.FileUse{Path: cmp.Or(change.MovedTo, path), Operation: "edit", Edits: edits})
		}
		patch.WriteString(change.Type + " " + path + "\n" + change.Diff + change.Content)
	}
	for _, s := range r.activeScripts() {
		s.patched = true
	}
	result := agent.Result{Text: e.Stdout + e.Stderr, Failed: e.Success != nil && !*e.Success}
	r.report(e.action, agent.EditCall("", patch.String(), files, 0), result)
}

func (r *reader) calledServer(e *serverCall) {
	call := agent.Call{Tool: "mcp__" + e.Server + "__" + e.Tool, Parameters: e.Arguments}
	r.report(e.action, call, agent.Result{Text: cmp.Or(e.Error.Message, e.Result.Content.String())})
}

// scriptCalledServer passes over a direct call, which has items of its own.
func (r *reader) scriptCalledServer(e *endedServerCall) {
	if len(r.calls.scripts) == 0 {
		return
	}
	call, given := &e.Invocation, e.Result.OK
	call.action, call.Error.Message = e.action, e.Result.Error
	call.Result.Content = given.Content
	if given.Structured.Kind() == '{' {
		call.Result.Content = append(call.Result.Content, string(given.Structured))
	}
	if given.IsError || e.Result.Error != "" {
		call.Status = "failed"
	}
	r.calledServer(call)
}

// scriptSearched passes over the model's own search, which has an item. A script's results are only in what it prints.
func (r *reader) scriptSearched(e *webSearch) {
	if len(r.calls.scripts) > 0 {
		r.searched(cmp.Or(e.ID, e.CallID), e.Action)
	}
}

// searched adds a use of the web. Only a search has a price of its own, and opening a page has none.
func (r *reader) searched(id string, action jsontext.Value) {
	var kind typed
	decodeIfObject(action, &kind)
	if kind.Type == "search" {
		r.usage.searches++
	}
	r.Call(agent.Call{ID: cmp.Or(id, r.key()), Tool: "web_search", Parameters: action, At: r.clock})
}

func (r *reader) report(a action, call agent.Call, result agent.Result) {
	for _, s := range r.activeScripts() {
		s.reported = max(r.clock, 1)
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
