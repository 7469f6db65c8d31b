package codex

import (
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
)

// output is what a tool told the model, without Codex's header.
type output struct {
	text string
	code *int
	// process is set while the command is still running.
	process string
	// mayRun says that the command is not known to have ended, and isError that a script threw the text.
	mayRun, isError bool
	// Of what a script prints, isWhole marks a result as the tool gave it, and isStatus one without its output.
	isWhole, isStatus bool
}

// parseOutput reads each form that Codex has had: JSON, lines of a header, or bare text.
func parseOutput(text string) output {
	type exit struct {
		Code *int `json:"exit_code"`
	}
	type wrapped struct {
		Output *string `json:"output"`
		exit
		Metadata exit `json:"metadata"`
	}
	if strings.HasPrefix(text, "{") {
		switch w := jsonl.Parse[wrapped]([]byte(text)); {
		case w == nil || w.Output == nil:
		case w.Code != nil:
			return output{text: *w.Output, code: w.Code}
		case w.Metadata.Code != nil:
			return output{text: *w.Output, code: w.Metadata.Code}
		}
	}
	header, body, found := strings.Cut(text, "\nOutput:")
	if !found || !startsWith(header, "Exit code: ", "Chunk ID: ", "Wall time: ", "Command: ") {
		return output{text: text}
	}
	out := output{text: strings.TrimPrefix(body, "\n")}
	for line := range strings.SplitSeq(header, "\n") {
		last := line[strings.LastIndexByte(line, ' ')+1:]
		number, err := strconv.Atoi(last)
		switch {
		case err != nil:
		case startsWith(line, "Exit code: ", "Process exited with code "):
			out.code = &number
		case startsWith(line, "Process running with session ID "):
			out.process = last
		}
	}
	return out
}

func startsWith(text string, starts ...string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) })
}

// result takes text without an exit code for Codex's own word on the call, where it is one. A rollout has no flag for a failure.
func (o output) result() agent.Result {
	const longestNotice = 300
	result := agent.Result{Text: o.text}
	says := func(words string) bool { return len(o.text) < longestNotice && strings.Contains(o.text, words) }
	switch {
	case o.code != nil:
		return agent.Exited(*o.code, o.text)
	case o.mayRun:
		result.Outcome = checkpoint.Unclear
	case says("rejected by user approval settings"), startsWith(o.text, "approval policy is "):
		result.Failed, result.Outcome = true, checkpoint.NotRun
	case says("rejected by user"):
		result.Failed, result.Outcome = true, checkpoint.Declined
	case startsWith(o.text, "exec_command failed") && strings.Contains(o.text, "Rejected("):
		// It repeats the command, so it may be long.
		result.Failed, result.Outcome = true, checkpoint.NotRun
		if strings.Contains(o.text, `rejected by user\"`) {
			result.Outcome = checkpoint.Declined
		}
	case says("aborted by user"), o.text == "aborted":
		result.Failed, result.Outcome = true, checkpoint.Interrupted
	default:
		result.Failed = o.isError || startsWith(o.text, errorOpenings...)
	}
	return result
}

var errorOpenings = []string{
	"apply_patch verification failed", "patch rejected", "failed in sandbox", "failed to parse function arguments", "execution error:",
	"exec_command failed", "write_stdin failed", "unsupported call", "unsupported custom tool call", "tool call error", "command timed out",
}
