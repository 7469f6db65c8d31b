package copilotcli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/text"
)

// runningCommand has outlasted its call. Its output and its exit code come later, in calls that read its shell or in a notification.
// They are given to the call that has the command, which decides what failed and what output must be hidden.
type runningCommand struct {
	thread *agent.Thread
	// last is its result as it stands, and output all that it has printed.
	last   agent.Result
	output strings.Builder
	code   *int
}

var shellReaders = strings.Fields("read_bash write_bash read_powershell write_powershell")

// shellID finds the shell in the line that ends the output of a command that goes on.
var shellID = text.LazyRegexp(`(?:shell|session)Id: ([^\s>]+)`)

func (r *reader) noteReader(d *data) {
	type arguments struct {
		Shell string `json:"shellId"`
		// Session is its name in older versions.
		Session string `json:"sessionId"`
	}
	if !slices.Contains(shellReaders, d.Tool) {
		return
	}
	if given := jsonl.Parse[arguments](d.Arguments); given != nil {
		r.readers[d.CallID] = given.Shell + given.Session
	}
}

// holdBack reports whether it has taken a result, as part of a command that has outlasted its call.
func (r *reader) holdBack(t *agent.Thread, result agent.Result, d *data) bool {
	output, note := splitNote(d.Result.Content.String())
	goesOn := result.Outcome == checkpoint.Unclear
	shell, isReader := r.readers[d.CallID]
	if command := r.running[shell]; isReader && command != nil && d.Success {
		command.add(output, result.At)
		t.Result(agent.Result{CallID: d.CallID, Text: note, At: result.At})
		if code := exitCode(note, d.Shell.Code); code != nil {
			command.code = code
			r.endCommand(shell)
		}
		return true
	}
	found := shellID().FindStringSubmatch(note)
	if isReader || !goesOn || found == nil {
		return false
	}
	r.endCommand(found[1])
	command := &runningCommand{thread: t, last: result}
	command.add(output, result.At)
	r.running[found[1]] = command
	t.Session.Saw(result.At)
	return true
}

// add takes a reading of the shell, which in some versions repeats the ones before.
func (c *runningCommand) add(output string, at checkpoint.Time) {
	c.last.At = at
	if added, repeats := strings.CutPrefix(output, c.output.String()); repeats {
		c.output.WriteString(added)
	} else if output != "" {
		c.output.WriteString("\n" + output)
	}
}

func (r *reader) noteExit(_ *agent.Thread, _ *event, d *data) {
	if command := r.running[d.Notice.Shell]; command != nil {
		command.code = d.Notice.Code
	}
}

func (r *reader) endCommand(shell string) {
	command := r.running[shell]
	if command == nil {
		return
	}
	delete(r.running, shell)
	result := agent.Result{Text: cmp.Or(command.output.String(), command.last.Text), Outcome: checkpoint.Unclear}
	if command.code != nil {
		result = agent.Exited(*command.code, command.output.String())
	}
	result.CallID, result.At = command.last.CallID, command.last.At
	command.thread.Result(result)
}

func (r *reader) endCommands() {
	for _, shell := range slices.Sorted(maps.Keys(r.running)) {
		r.endCommand(shell)
	}
}
