package codex

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/text"
)

// pollTool asks after a process, and waitTool after a script.
const (
	pollTool = "write_stdin"
	waitTool = "wait"
)

var (
	tools      = agent.Tools{agent.PatchTool: agent.Patch, "view_image": "read", "read_file": "read", "grep_files": "grep"}
	shellTools = []string{"shell", "shell_command", "exec_command", "container.exec", "local_shell_call"}
)

// calls has the calls that are under way.
type calls struct {
	// scripts has those that await an answer, by the call that started or waits for each. cells has the others that are running.
	scripts, cells map[string]*script
	// running has the commands that outlast their calls, by process. polls has the calls that wait for one.
	running map[string]*process
	polls   map[string]poll
}

func newCalls() calls {
	return calls{scripts: map[string]*script{}, cells: map[string]*script{}, running: map[string]*process{}, polls: map[string]poll{}}
}

// hasEvents reports whether every command has an event of its own.
func (r *reader) hasEvents() bool { return r.meta != nil && r.meta.HistoryMode == "paginated" }

func (r *reader) call(item *responseItem) {
	id, tool, arguments := cmp.Or(item.CallID, item.ID), cmp.Or(item.Name, item.Type), argumentsOf(item)
	var given struct {
		Command agent.Text     `json:"command"`
		Cmd     agent.Text     `json:"cmd"`
		Folder  string         `json:"workdir"`
		Process jsontext.Value `json:"session_id"`
		Typed   string         `json:"chars"`
		Cell    jsontext.Value `json:"cell_id"`
	}
	decodeIfObject(arguments, &given)
	call := tools.Call(id, tool, arguments, r.clock)
	cell := strings.Trim(string(given.Cell), `"`)
	switch {
	case tool == scriptTool:
		r.calls.scripts[id] = newScript(call, item.Input)
	case tool == waitTool && r.calls.cells[cell] != nil:
		r.calls.scripts[id] = r.calls.cells[cell]
		delete(r.calls.cells, cell)
	case tool == pollTool && r.calls.running[string(given.Process)] != nil:
		r.calls.polls[id] = poll{string(given.Process), given.Typed}
	case slices.Contains(shellTools, tool):
		r.Call(asShell(call, commandLine(append(given.Command, given.Cmd...)), given.Folder))
	default:
		r.Call(call)
	}
}

// argumentsOf returns a call's arguments as a JSON object. A function's are JSON inside a string.
func argumentsOf(item *responseItem) jsontext.Value {
	switch {
	case item.Type == "custom_tool_call":
		return agent.Object(map[string]string{"input": item.Input})
	case item.Type == "local_shell_call":
		return item.Action
	case item.Arguments.Kind() == '"':
		if text := jsonl.Parse[string](item.Arguments); text != nil {
			return jsontext.Value(*text)
		}
	}
	return item.Arguments
}

// commandLine returns what the model wrote, without the shell that Codex puts around it.
func commandLine(words []string) string {
	switch {
	case len(words) == 1:
		return words[0]
	case len(words) >= 3 && isShell(words[0]) && slices.Contains([]string{"-c", "-lc", "-Command", "/c"}, words[len(words)-2]):
		return words[len(words)-1]
	case len(words) == 2 && words[0] == agent.PatchTool:
		return words[0] + "\n" + words[1]
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = checkpoint.ShellWord(word)
	}
	return strings.Join(quoted, " ")
}

func isShell(program string) bool {
	name := strings.TrimSuffix(path.Base(strings.ReplaceAll(program, `\`, "/")), ".exe")
	return slices.Contains([]string{"sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell", "cmd"}, name)
}

// patchCommand matches a patch that is given as a command, which Codex applies itself.
var patchCommand = text.LazyRegexp(`^\s*(?:cd\s+(\S+)\s*&&\s*)?apply_?patch\s`)

func asShell(call agent.Call, command, folder string) agent.Call {
	opening := patchCommand().FindStringSubmatch(command)
	if opening == nil {
		call.Command, call.Folder = command, folder
		return call
	}
	call = agent.PatchCall(call.ID, command, call.At)
	for i, file := range call.Files {
		call.Files[i].Path = agent.In(folder, agent.In(strings.Trim(opening[1], `"'`), file.Path))
	}
	return call
}

func (r *reader) result(id string, answer agent.Text) {
	if s := r.calls.scripts[id]; s != nil {
		delete(r.calls.scripts, id)
		r.answerScript(s, answer, id != s.call.ID)
		return
	}
	out := parseOutput(answer.String())
	if p, isPoll := r.calls.polls[id]; isPoll && r.calls.running[p.process] != nil {
		r.polled(p, out)
		return
	}
	r.advance(&process{callID: id}, out)
}

// endCalls adds what was still under way where the rollout ends.
func (r *reader) endCalls() {
	r.endScripts(r.calls.cells)
	r.endScripts(r.calls.scripts)
	r.endProcesses()
}
