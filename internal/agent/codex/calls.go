package codex

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/text"
)

// scriptTool runs JavaScript that calls the other tools. What it did is in events, which stand in for it.
const scriptTool = "exec"

var (
	tools      = agent.Tools{agent.PatchTool: agent.Patch, "view_image": "read", "read_file": "read", "grep_files": "grep"}
	shellTools = []string{"shell", "shell_command", "exec_command", "container.exec", "local_shell_call"}
)

// calls has the calls that are under way.
type calls struct {
	scripts map[string]*script
	// running has the commands that outlast their calls, by process. polls has the process that a call waits for.
	running map[string]*agent.Result
	polls   map[string]string
}

type script struct {
	call agent.Call
	// reported says that an event has told of something that it did.
	reported bool
}

func newCalls() calls {
	return calls{scripts: map[string]*script{}, running: map[string]*agent.Result{}, polls: map[string]string{}}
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
	}
	decodeIfObject(arguments, &given)
	call := tools.Call(id, tool, arguments, r.clock)
	switch {
	case tool == scriptTool:
		call.Scripted = commandsIn(item.Input)
		r.calls.scripts[id] = &script{call: call}
	case tool == "write_stdin" && r.calls.running[string(given.Process)] != nil:
		r.calls.polls[id] = string(given.Process)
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

func (r *reader) result(id string, output agent.Text) {
	if s := r.calls.scripts[id]; s != nil {
		delete(r.calls.scripts, id)
		r.endScript(s, output)
		return
	}
	out := parseOutput(output.String())
	if process, isPoll := r.calls.polls[id]; isPoll && r.calls.running[process] != nil {
		earlier := r.calls.running[process]
		delete(r.calls.running, process)
		id, out.text = earlier.CallID, earlier.Text+out.text
	}
	result := out.result()
	result.CallID, result.At = id, r.clock
	if out.process != "" {
		r.calls.running[out.process] = &result
		return
	}
	r.Result(result)
}

// commandInScript matches a command that a script gives as a plain string.
var commandInScript = text.LazyRegexp(`\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")`)

func commandsIn(code string) (commands []string) {
	for _, match := range commandInScript().FindAllStringSubmatch(code, -1) {
		if command := jsonl.Parse[string]([]byte(match[1])); command != nil {
			commands = append(commands, *command)
		}
	}
	return commands
}

// endScript keeps a script as a call of its own if it failed, or if no event says what it did.
func (r *reader) endScript(s *script, output agent.Text) {
	result := agent.Result{Text: output.String()}
	result.Failed = strings.HasPrefix(result.Text, "Script failed")
	commands := s.call.Scripted
	switch {
	case len(commands) == 1 && len(output) > 0 && !r.hasEvents() && !result.Failed:
		out := parseOutput(output[len(output)-1])
		if out.code != nil {
			s.call.Command, result = commands[0], out.result()
		}
	case s.reported && !result.Failed:
		return
	case result.Failed:
		// What went wrong follows the header.
		_, text, found := strings.Cut(result.Text, "\nOutput:\n")
		if found {
			result.Text = strings.TrimSpace(text)
		}
	case strings.HasPrefix(result.Text, "aborted by user"):
		result = parseOutput(result.Text).result()
	}
	result.CallID, result.At = s.call.ID, r.clock
	r.Call(s.call)
	r.Result(result)
}

// endCalls adds what was still under way where the rollout ends.
func (r *reader) endCalls() {
	for _, id := range slices.Sorted(maps.Keys(r.calls.scripts)) {
		if s := r.calls.scripts[id]; !s.reported {
			r.Call(s.call)
		}
	}
	for _, process := range slices.Sorted(maps.Keys(r.calls.running)) {
		r.Result(*r.calls.running[process])
	}
}
