package geminicli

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

const shellTool = "run_shell_command"

var tools = agent.Tools{
	shellTool: agent.Shell, "read_file": "read", "write_file": "write", "replace": "edit",
	"glob": "glob", "grep_search": "grep", "search_file_content": "grep",
}

// modelTools call a model of their own, whose tokens are in no message.
var modelTools = map[string]string{"google_web_search": "the calls that search the web", "web_fetch": "the calls that read a web page"}

type toolCall struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments jsontext.Value  `json:"args"`
	Status    string          `json:"status"`
	Timestamp checkpoint.Time `json:"timestamp"`
	Result    jsontext.Value  `json:"result"`
	Shown     agent.Text      `json:"resultDisplay"`
}

type resultPart struct {
	Function struct {
		Response struct {
			Output agent.Text `json:"output"`
			Error  agent.Text `json:"error"`
		} `json:"response"`
	} `json:"functionResponse"`
}

func (r *reader) call(c toolCall, id string, at checkpoint.Time) {
	r.Call(tools.Call(id, c.Name, c.Arguments, at))
	if r.IsLate(c.Timestamp) || c.Status != "success" && c.Status != "error" && c.Status != "cancelled" {
		return
	}
	if calls := modelTools[c.Name]; calls != "" && c.Status == "success" {
		r.Session.Unrecorded(calls)
	}
	text := c.output()
	result := agent.Result{Text: text}
	if c.Name == shellTool {
		result = shellResult(text)
	}
	result.CallID, result.At = id, cmp.Or(c.Timestamp, at)
	result.Failed = result.Failed || c.Status != "success"
	switch {
	case c.Status == "cancelled" && (strings.Contains(text, "User denied") || strings.Contains(text, "User did not allow")):
		result.Outcome = checkpoint.Declined
	case c.Status == "cancelled":
		result.Outcome = checkpoint.Interrupted
	case result.Failed && (strings.HasPrefix(text, "Tool execution denied") || strings.HasPrefix(text, "Tool execution blocked")):
		result.Outcome = checkpoint.NotRun
	}
	r.Result(result)
}

// output is what the model was told, else what the person was shown.
func (c toolCall) output() string {
	var text agent.Text
	if parts := jsonl.Parse[[]resultPart](c.Result); parts != nil {
		for _, part := range *parts {
			text = append(text, part.Function.Response.Output...)
			text = append(text, part.Function.Response.Error...)
		}
	}
	return unwrapped(cmp.Or(text.String(), c.Shown.String()))
}

func unwrapped(text string) string {
	inner, isWrapped := strings.CutPrefix(withoutHookContext(text), "<untrusted_context>\n")
	if isWrapped {
		return strings.TrimSuffix(inner, "\n</untrusted_context>")
	}
	return inner
}

// trailerLine matches the lines that follow a command's output.
var trailerLine = text.LazyRegexp(`^(Exit Code|Signal|Background PIDs|Process Group PGID|Error): (\(none\)|[\d, ]+|SIG[A-Z]+)$`)

// shellResult reads what Gemini CLI tells the model of a command. One that exits 1 is a success to Gemini CLI.
func shellResult(text string) agent.Result {
	text = unwrapped(text)
	switch {
	case strings.HasPrefix(text, "Command is running in background"), strings.HasPrefix(text, "Command moved to background"):
		return agent.Result{Text: text, Outcome: checkpoint.Unclear}
	case strings.HasPrefix(text, "Command was cancelled by user"):
		return agent.Result{Text: text, Failed: true, Outcome: checkpoint.Interrupted}
	case strings.HasPrefix(text, "Command was automatically cancelled"):
		return agent.Result{Text: text, Failed: true}
	}
	const killedBySignal = 128
	var code int
	for seen := map[string]bool{}; ; {
		start := strings.LastIndexByte(text, '\n')
		field := trailerLine().FindStringSubmatch(text[start+1:])
		if start < 0 || field == nil || seen[field[1]] {
			break
		}
		number, _ := strconv.Atoi(field[2])
		if field[1] == "Exit Code" && number != 0 {
			code = number
		} else if field[1] == "Signal" && field[2] != "(none)" && field[2] != "0" {
			code = killedBySignal + number
		}
		text, seen[field[1]] = text[:start], true
	}
	// Older versions repeat the command and its folder first.
	if _, output, found := strings.Cut(text, "\nOutput: "); found && strings.HasPrefix(text, "Command: ") {
		text = output
	}
	text = strings.TrimPrefix(text, "Output: ")
	if text == "(empty)" {
		text = ""
	}
	return agent.Exited(code, text)
}
