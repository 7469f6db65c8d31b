package codex

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/text"
)

// scriptTool runs JavaScript that calls the other tools. The commands and edits that it made stand in for it.
// They come from events where Codex writes those, and otherwise from the script's text and what it chose to print.
const scriptTool = "exec"

// script is a call of scriptTool. A slow one is answered with the id of a cell, and calls of waitTool bring the rest.
type script struct {
	call    agent.Call
	code    string
	uses    []toolUse
	printed []string
	// took is how long it has run.
	took time.Duration
	// reported is when an event last told of something that it did. ran has those events' commands, and patched says that one edited.
	reported checkpoint.Time
	ran      []string
	patched  bool
	// repeated has the changes to each file that one of its patches names more than once.
	repeated map[string][]agent.Edit
}

// commandInScript matches a command that a script gives as a plain string.
var commandInScript = text.LazyRegexp(`\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")`)

func newScript(call agent.Call, code string) *script {
	s := &script{call: call, code: code, uses: toolUsesIn(code)}
	s.repeated = repeatedIn(s.uses)
	for _, use := range s.uses {
		if command := use.command(); command != "" {
			s.call.Scripted = append(s.call.Scripted, command)
		}
	}
	if len(s.uses) > 0 {
		return s
	}
	// A script that cannot be read may still name a private file.
	for _, match := range commandInScript().FindAllStringSubmatch(code, -1) {
		if command := jsonl.Parse[string]([]byte(match[1])); command != nil {
			s.call.Scripted = append(s.call.Scripted, *command)
		}
	}
	return s
}

var scriptHeader = text.LazyRegexp(
	`^Script (completed|failed|terminated|running with cell ID (\S+))(?:\nWall time ([\d.]+) seconds\nOutput:\n?)?`)

// answerScript takes the answer to a script, or to a wait for it.
func (r *reader) answerScript(s *script, answer agent.Text, wasWaitedFor bool) {
	var header []string
	if len(answer) > 0 {
		header = scriptHeader().FindStringSubmatch(answer[0])
	}
	if header == nil {
		r.breakScript(s, parseOutput(answer.String()))
		return
	}
	if rest := answer[0][len(header[0]):]; rest != "" {
		s.printed = append(s.printed, rest)
	}
	s.printed = append(s.printed, answer[1:]...)
	s.took, _ = time.ParseDuration(header[3] + "s")
	if wasWaitedFor {
		s.took = time.Duration(r.clock-s.call.At) * time.Microsecond
	}
	state, cell := header[1], header[2]
	switch {
	case cell != "":
		if earlier := r.calls.cells[cell]; earlier != nil {
			r.endScript(earlier, true)
		}
		r.calls.cells[cell] = s
	case state == "failed":
		r.failScript(s)
	default:
		r.endScript(s, state == "terminated")
	}
}

// failScript ends a script that threw. Codex puts the error after what it had printed.
func (r *reader) failScript(s *script) {
	var thrown string
	if last := len(s.printed) - 1; last >= 0 {
		thrown, s.printed = strings.TrimPrefix(s.printed[last], "Script error:\n"), s.printed[:last]
	}
	out := parseOutput(thrown)
	out.isError = true
	r.breakScript(s, out)
}

// breakScript gives an error or an interruption to the tool that it came from, if that is sure, and otherwise to the script.
func (r *reader) breakScript(s *script, out output) {
	var first toolUse
	if len(s.uses) > 0 && len(s.printed) == 0 && s.reported == 0 {
		first = s.uses[0]
	}
	isOfFirst := strings.HasPrefix(out.text, first.tool) || len(s.uses) == 1 && (out.code != nil || !out.isError)
	call := s.call
	switch {
	case isOfFirst && first.command() != "":
		call = s.commandCall(0, first.command(), first.argument.field("workdir"))
	case isOfFirst && first.tool == agent.PatchTool && first.argument.isText:
		call = agent.PatchCall(call.ID, first.argument.text, call.At)
	}
	result := out.result()
	result.CallID, result.At = call.ID, r.clock
	if len(s.printed) > 0 {
		result.Text += "\n" + strings.Join(s.printed, "\n")
	}
	r.Call(call)
	r.Result(result)
}

// endScript adds what a script did and no event has told. It is a call of its own if that cannot be worked out.
func (r *reader) endScript(s *script, isUnfinished bool) {
	steps := slices.DeleteFunc(slices.Clone(s.uses), func(u toolUse) bool { return !u.isCommand() && u.poll().process == "" })
	printed := s.printed
	if len(steps) < len(s.uses) {
		// That is all that a patch or a plan gives back.
		printed = slices.DeleteFunc(slices.Clone(printed), func(part string) bool { return part == "{}" })
	}
	addedPlan := r.addPlan(s)
	addedPatches := !isUnfinished && r.addPatches(s)
	addedSteps := len(steps) > 0 && r.addSteps(s, steps, outputsIn(printed, s.code), isUnfinished)
	// Events may say all that it did. Without those of commands, they leave out any that it ran.
	mayHideCommand := len(s.ran) == 0 && !r.hasEvents() && (len(steps) > 0 || len(s.call.Scripted) > 0)
	if addedSteps || addedPlan && len(s.uses) == 1 || (addedPatches || s.reported != 0) && !mayHideCommand {
		return
	}
	if len(s.uses) == 1 && !s.uses[0].isCommand() {
		s.call.Tool = s.uses[0].tool
	}
	r.Call(s.call)
	if !isUnfinished || len(s.printed) > 0 {
		r.Result(agent.Result{CallID: s.call.ID, Text: strings.Join(s.printed, "\n"), At: r.clock})
	}
}

// planTool replaces the agent's to-do list.
const planTool = "update_plan"

// addPlan adds the last to-do list that a script wrote, as a direct call would have it, and reports whether there was one.
func (r *reader) addPlan(s *script) bool {
	for _, use := range slices.Backward(s.uses) {
		var steps []string
		for _, item := range use.argument.fields["plan"].items {
			steps = append(steps, string(agent.Object(map[string]string{"step": item.field("step"), "status": item.field("status")})))
		}
		if use.tool == planTool && len(steps) > 0 {
			id, parameters := s.call.ID+"-plan", `{"plan":[`+strings.Join(steps, ",")+`]}`
			r.Call(agent.Call{ID: id, Tool: planTool, Parameters: []byte(parameters), At: s.call.At})
			r.Result(agent.Result{CallID: id, At: r.clock})
			return true
		}
	}
	return false
}

// addSteps gives each of a script's commands and polls its output, and reports whether it could.
func (r *reader) addSteps(s *script, steps []toolUse, outputs []output, isUnfinished bool) bool {
	isUnknown := func(u toolUse) bool { return u.command() == "" && r.calls.running[u.poll().process] == nil }
	byEvents := r.hasEvents() || len(s.ran) > 0
	if slices.ContainsFunc(steps, isUnknown) {
		return false
	}
	each := divided(outputs, len(steps))
	if each == nil {
		if byEvents || len(s.call.Scripted) == 0 {
			return false
		}
		// The commands are then the lines of one, whose exit code is not known.
		mayRun := isUnfinished || slices.ContainsFunc(steps, func(u toolUse) bool { return u.mayOutlast(s.took) })
		r.startCommand(s.commandCall(0, strings.Join(s.call.Scripted, "\n"), ""), output{text: merged(outputs).text, mayRun: mayRun})
		return true
	}
	added := false
	for i, step := range steps {
		out := each[i]
		out.mayRun = out.code == nil && (isUnfinished || out.process != "" || step.mayOutlast(s.took))
		hasEvent := len(s.ran) >= len(s.call.Scripted) || slices.Contains(s.ran, step.command())
		switch {
		case !step.isCommand():
			r.polled(step.poll(), out)
		case byEvents && (hasEvent || !out.mayRun):
			continue
		default:
			if byEvents {
				// Its event comes when it ends.
				out.process = cmp.Or(out.process, step.command())
			}
			r.startCommand(s.commandCall(i, step.command(), step.argument.field("workdir")), out)
		}
		added = true
	}
	return added
}

// commandCall describes one command of a script. It names them all, since only their order tells whose an output is.
func (s *script) commandCall(number int, command, folder string) agent.Call {
	call := agent.Call{ID: s.call.ID, Tool: "exec_command", At: max(s.call.At, s.reported)}
	if number > 0 {
		call.ID += "-" + strconv.Itoa(number)
	}
	if len(s.call.Scripted) > 1 {
		call.Scripted = s.call.Scripted
	}
	fields := map[string]string{"command": command}
	if folder != "" {
		fields["workdir"] = folder
	}
	call.Parameters = agent.Object(fields)
	return asShell(call, command, folder)
}

func (r *reader) startCommand(call agent.Call, out output) {
	r.Call(call)
	r.advance(&process{callID: call.ID, command: call.Command}, out)
}

// endScripts ends the scripts that nobody waited for to their end, oldest first.
func (r *reader) endScripts(scripts map[string]*script) {
	byAge := func(a, b *script) int {
		return cmp.Or(cmp.Compare(a.call.At, b.call.At), cmp.Compare(a.call.ID, b.call.ID))
	}
	for _, s := range slices.SortedFunc(maps.Values(scripts), byAge) {
		r.endScript(s, true)
	}
	clear(scripts)
}

// activeScripts returns the scripts that an event may be from: those that await an answer, or else those that run on by themselves.
func (r *reader) activeScripts() map[string]*script {
	if len(r.calls.scripts) > 0 {
		return r.calls.scripts
	}
	return r.calls.cells
}
