package copilotcli

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/text"
)

var tools = agent.Tools{
	"bash": agent.Shell, "powershell": agent.Shell, agent.PatchTool: agent.Patch,
	"view": "read", "create": "write", "edit": "edit", "str_replace": "edit", "insert": "edit", "glob": "glob", "grep": "grep", "rg": "grep",
}

// toolEvent has the fields of the events that ask for a tool, start it, allow it and end it.
type toolEvent struct {
	Requests []struct {
		ID        string         `json:"toolCallId"`
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
	} `json:"toolRequests"`

	CallID    string         `json:"toolCallId"`
	Tool      string         `json:"toolName"`
	Arguments jsontext.Value `json:"arguments"`
	Success   bool           `json:"success"`
	Result    struct {
		Content agent.Text `json:"content"`
		// Kind and Feedback answer a request for permission.
		Kind     string `json:"kind"`
		Feedback string `json:"feedback"`
	} `json:"result"`
	Error struct {
		Message string `json:"message"`
		Code    string `json:"code"`
	} `json:"error"`
	Shell struct {
		Code *int `json:"exitCode"`
	} `json:"shellExecution"`
	// Notice is what a notification is about.
	Notice struct {
		Shell string `json:"shellId"`
		Code  *int   `json:"exitCode"`
	} `json:"kind"`
}

// editorTool is how older versions offer view, create and edit: as one tool with a command.
const editorTool = "str_replace_editor"

func callOf(id, tool string, arguments jsontext.Value, at checkpoint.Time) agent.Call {
	type editing struct {
		Command string `json:"command"`
	}
	if given := jsonl.Parse[editing](arguments); tool == editorTool && given != nil {
		tool = given.Command
	}
	return tools.Call(id, tool, arguments, at)
}

func (r *reader) startCall(t *agent.Thread, e *event, d *data) {
	t.Call(callOf(d.CallID, d.Tool, d.Arguments, e.Timestamp))
	r.noteReader(d)
}

func (r *reader) noteRefusal(_ *agent.Thread, _ *event, d *data) {
	switch kind := d.Result.Kind; {
	case kind == "denied-interactively-by-user":
		r.refusals[d.CallID] = agent.Result{Outcome: checkpoint.Declined, Said: d.Result.Feedback}
	case strings.HasPrefix(kind, "denied"):
		r.refusals[d.CallID] = agent.Result{Outcome: checkpoint.NotRun}
	}
}

func (r *reader) endCall(t *agent.Thread, e *event, d *data) {
	result := shellResult(cmp.Or(d.Result.Content.String(), d.Error.Message), d.Shell.Code)
	result.CallID, result.At, result.Failed = d.CallID, e.Timestamp, result.Failed || !d.Success
	refusal, isRefused := r.refusals[d.CallID]
	switch {
	case d.Success:
	case isRefused:
		result.Outcome, result.Said = refusal.Outcome, refusal.Said
	case d.Error.Code == "rejected":
		result.Outcome = checkpoint.Declined
	case d.Error.Code == "denied":
		result.Outcome = checkpoint.NotRun
	}
	if !r.holdBack(t, result, d) {
		t.Result(result)
	}
}

// shellNote matches the line with which Copilot CLI ends a command's output.
var shellNote = text.LazyRegexp(
	`^<(?:shellId: |exited |command )(?:.*with exit code (-?\d+)|.*(?:still running|in (?:the )?(?:detached )?background).*)>$`)

// splitNote parts a command's output from that line, which is "" if there is none.
func splitNote(text string) (output, note string) {
	start := strings.LastIndexByte(text, '\n')
	if !shellNote().MatchString(text[start+1:]) {
		return text, ""
	}
	return text[:max(start, 0)], text[start+1:]
}

// exitCode returns the code in a note, else the one that was given beside it. It is nil while the command goes on.
func exitCode(note string, given *int) *int {
	found := shellNote().FindStringSubmatch(note)
	if found == nil {
		return given
	}
	code, err := strconv.Atoi(found[1])
	if err != nil {
		return nil
	}
	return &code
}

// shellResult reads what a tool gave back. A command that exits 1 is a success to Copilot CLI.
func shellResult(text string, given *int) agent.Result {
	output, note := splitNote(text)
	if code := exitCode(note, given); code != nil {
		return agent.Exited(*code, output)
	} else if note != "" {
		return agent.Result{Text: text, Outcome: checkpoint.Unclear}
	}
	return agent.Result{Text: text}
}
