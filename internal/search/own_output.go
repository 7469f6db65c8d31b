package search

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/shell"
	"egg-checkpoint/internal/text"
)

const ownProgram = "egg-checkpoint"

var (
	// ownTool matches a tool of our MCP server under its usual names, as each agent joins those.
	ownTool = text.LazyRegexp(`^(?:mcp_+)?(?:egg[-_]checkpoint|checkpoints)[-_./]`)
	// ownJSON matches our answers where the server has another name.
	ownJSON = text.LazyRegexp(`^\s*[\[{](?s:.{0,400}?)"(?:id|checkpoint_id|last_checkpoint_id)":\s*"ckpt-[0-9a-f]{8}`)
)

// isOwnOutput reports whether a call's result is all from this program. That quotes other sessions, which are the ones to be found.
func isOwnOutput(entry *session.Entry, call *checkpoint.ToolCall) bool {
	if call.IsCommand() {
		return strings.Contains(entry.Subject, ownProgram) && runsOnlyOwnProgram(entry.Subject)
	}
	return ownTool().MatchString(call.Name) || strings.Contains(entry.Text, `"ckpt-`) && ownJSON().MatchString(entry.Text)
}

// runsOnlyOwnProgram allows for filters and headings. Beside another program's output, ours cannot be told apart, and all is kept.
func runsOnlyOwnProgram(command string) bool {
	parsed, _ := shell.Parse(command)
	isOwn := func(step shell.Step) bool { return programOf(step) == ownProgram }
	isOther := func(step shell.Step) bool {
		return !isOwn(step) && !step.ReadsPipe && !slices.Contains([]string{"", "cd", "echo", "export", "true"}, programOf(step))
	}
	return slices.ContainsFunc(parsed.Steps, isOwn) && !slices.ContainsFunc(parsed.Steps, isOther)
}

// programOf passes over the variables and the wrappers before a program's name.
func programOf(step shell.Step) string {
	for _, word := range step.Words {
		isWrapper := word == "env" || word == "time" || word == "timeout" || word == "command"
		if !isWrapper && !strings.Contains(word, "=") && strings.Trim(word, "0123456789sm") != "" {
			return strings.TrimSuffix(path.Base(word), ".exe")
		}
	}
	return ""
}
