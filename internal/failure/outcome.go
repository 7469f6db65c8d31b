package failure

import (
	"strings"

	"egg-checkpoint/checkpoint"
)

// InterruptionNote is the message, of the role "system", by which a reader records that the person stopped the agent.
const InterruptionNote = "[Request interrupted by user]"

// IsInterruption reports whether a message is such a note, in any of its forms.
func IsInterruption(text string) bool {
	return strings.HasPrefix(text, strings.TrimSuffix(InterruptionNote, "]"))
}

// ClaudeCodeNotice reads a result that Claude Code wrote itself, in place of the tool's output.
// It returns "" for any other. It is here, and not with the reader, because checkpoints without outcomes hold the same words.
func ClaudeCodeNotice(text string, isError bool) (outcome checkpoint.Outcome, said string) {
	text = strings.TrimPrefix(text, "<tool_use_error>")
	first, rest, _ := strings.Cut(text, "\n")
	starts := func(start string) bool { return strings.HasPrefix(text, start) }
	switch {
	case !isError && (starts("Command running in background") || starts("Command was manually backgrounded")):
		return checkpoint.Unclear, ""
	case !isError:
		return "", ""
	case starts("The user doesn't want to ") || starts("Permission for this tool use was denied") || starts("User rejected "):
		_, said, _ = strings.Cut(text, "user said:\n")
		said, _, _ = strings.Cut(said, "\n\nNote: The user's next message")
		said, _, _ = strings.Cut(said, "<system-reminder>")
		if strings.HasPrefix(strings.TrimSpace(said), "The user wants to clarify these questions.") {
			said = ""
		}
		return checkpoint.Declined, strings.TrimSpace(said)
	case IsInterruption(text) || isExitNotice(first) && IsInterruption(rest) || starts("Interrupted by user"):
		return checkpoint.Interrupted, ""
	case starts("Sibling tool call errored") || starts("Cancelled: parallel tool call") || starts("Permission to use ") ||
		starts("Claude requested permissions to ") || starts("This command requires approval") || starts("Blocked: "):
		return checkpoint.NotRun, ""
	}
	return "", ""
}

// DeriveOutcome gives a call of a checkpoint that has no outcomes what can be derived from the output that was kept.
func DeriveOutcome(call checkpoint.ToolCall, output string) checkpoint.ToolCall {
	if call.Outcome != "" || call.Success == nil {
		return call
	}
	outcome, said := ClaudeCodeNotice(output, call.Failed())
	call.Outcome = outcome
	call.Said = checkpoint.Label(said)
	return withOutcome(call, scriptOf(call), output, func(text string) string { return text })
}

// WithoutExitCode returns the outcome of a command that has ended, and of which only the output is known.
func WithoutExitCode(command, output string) checkpoint.Outcome {
	return parse(command).judgeOutput(output)
}

// SetOutcome gives a call its outcome, unless it has one, and what else only its whole output tells:
// what came of its tests, its excerpt and its echoed commands. A check that was left running has failed if it has said so.
// clean redacts. Lines are picked only from what it returns, since a secret may span several.
func SetOutcome(call checkpoint.ToolCall, output string, clean func(string) string) checkpoint.ToolCall {
	s := scriptOf(call)
	goesOn := call.Outcome == checkpoint.Unclear
	call = withOutcome(call, s, output, clean)
	if call.IsCommand() {
		call.Tests = s.judgeTests(call, output)
	}
	if goesOn && call.Tests == checkpoint.Passed {
		call.Tests = checkpoint.Unclear
	}
	return call
}

// scriptOf returns nil for a call that runs no shell command.
func scriptOf(call checkpoint.ToolCall) *script {
	if !call.IsCommand() {
		return nil
	}
	return parse(call.Subject())
}

func withOutcome(call checkpoint.ToolCall, s *script, output string, clean func(string) string) checkpoint.ToolCall {
	switch {
	case call.Outcome.ByPerson() || call.Outcome == checkpoint.NotRun:
	case call.IsCommand():
		if call.Outcome == "" {
			echoedFailure := s.readEchoedExits(output)
			call.Outcome = s.judge(output, call.Failed() || echoedFailure)
		} else if call.Outcome == checkpoint.Unclear && s.has(Check) && s.judgeOutput(output) == checkpoint.Failed {
			call.Outcome = checkpoint.Failed
		}
		if len(s.echoedIn(output)) > 0 || call.Outcome == checkpoint.Failed {
			output = clean(output)
			call.Echoed = s.echoedIn(output)
		}
		if call.Outcome == checkpoint.Failed {
			call.Excerpt = checkpoint.Label(Excerpt(output))
		}
		call.Excerpt = checkpoint.Label(WithLimit(string(call.Excerpt), s.overLimit))
	case call.Outcome == "" && call.Failed():
		call.Outcome = checkpoint.Failed
		call.Excerpt = checkpoint.Label(firstLines(clean(output)))
	}
	return call
}

// firstLines is the excerpt of a tool that is not a shell. Such a tool says first what is wrong.
func firstLines(output string) string {
	const kept = 2
	output = strings.NewReplacer("<tool_use_error>", "", "</tool_use_error>", "").Replace(output)
	var texts []string
	for text := range strings.Lines(output) {
		text = visibleText(text)
		if text != "" && len(texts) < kept {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}
