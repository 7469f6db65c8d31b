package session

import (
	"slices"
	"strings"

	"egg-checkpoint/internal/text"
)

// notices start the messages that a harness writes in the person's name.
var notices = []string{
	"[Request interrupted by user", "Caveat: The messages below were generated", "This session is being continued from",
	"Base directory for this skill:", `{"task_id":`, "<heartbeat>", "Operation stopped by hook:", "Stop hook feedback:",
	"The user wants to clarify these questions",
}

// toolLoaded is Claude Code's note beside the result of loading a tool. Other text beside a result is the person's remark on the call.
const toolLoaded = "Tool loaded."

// settingsCommands steer the agent's program, and ask nothing of the agent.
var settingsCommands = strings.Fields(`add-dir agents clear compact config context cost doctor effort exit export fast help hooks ide
	login logout mcp memory model output-style permissions plugin quit rename resume rewind skills status theme usage vim`)

var (
	// openingTag matches a harness's tag, whose name has a hyphen or an underscore. A person's <task> or <div> has neither.
	openingTag = text.LazyRegexp(`^<([A-Za-z][A-Za-z0-9]*[-_][\w-]*)(?:\s[^>]*)?>`)
	// laterTag matches the start of a note that a harness adds after the person's words.
	laterTag = text.LazyRegexp(`\n<(?:system-reminder|ide_[a-z_]+|hook_context)>`)
	// wrappers are the tags that hold the person's own words.
	wrappers = []string{"user_query", "user_request", "user_message", "user_prompt", "command-args"}
)

// maxMessageParts is how many tags and plain stretches of a message are told apart.
// A tag that is never closed takes a search of all the rest.
const maxMessageParts = 100

// SplitPrompt divides a message in the person's name into what they typed and what the harness added. Either may be "".
// A slash command comes back as it was typed.
func SplitPrompt(text string) (typed, added string) {
	var own, others []string
	var command string
	rest := strings.TrimSpace(text)
	for parts := 0; rest != "" && parts < maxMessageParts; parts++ {
		name, inner, after, isTag := cutElement(rest)
		switch {
		case !isTag:
			after = rest[plainLength(rest):]
			plain := strings.TrimSpace(rest[:len(rest)-len(after)])
			if isNotice(plain) {
				others = append(others, plain)
			} else {
				own = append(own, plain)
			}
		case name == "command-name":
			command = "/" + strings.TrimPrefix(strings.TrimSpace(inner), "/")
		case slices.Contains(wrappers, name):
			own = append(own, strings.TrimSpace(inner))
		case name != "command-message":
			others = append(others, rest[:len(rest)-len(after)])
		}
		rest = strings.TrimSpace(after)
	}
	if rest != "" {
		others = append(others, rest)
	}
	typed = strings.TrimSpace(command + " " + strings.Join(own, "\n"))
	if isSettingsCommand(typed) {
		return "", strings.TrimSpace(text)
	}
	return typed, strings.Join(others, "\n")
}

// cutElement takes one of the harness's elements off the start of text.
func cutElement(text string) (name, inner, after string, ok bool) {
	if text[0] != '<' {
		return "", "", "", false
	}
	opening := openingTag().FindStringSubmatch(text)
	if opening == nil {
		return "", "", "", false
	}
	inner, after, ok = strings.Cut(text[len(opening[0]):], "</"+opening[1]+">")
	return opening[1], inner, after, ok
}

// plainLength is how far text goes on before the harness adds a note. A notice of an interruption ends with its line.
func plainLength(text string) int {
	if end := strings.Index(text, "]\n"); end >= 0 && strings.HasPrefix(text, notices[0]) {
		return end + 1
	}
	if at := laterTag().FindStringIndex(text); at != nil {
		return at[0]
	}
	return len(text)
}

func isNotice(text string) bool {
	return text == toolLoaded || slices.ContainsFunc(notices, func(notice string) bool { return strings.HasPrefix(text, notice) })
}

func isSettingsCommand(typed string) bool {
	first, _, _ := strings.Cut(typed, " ")
	name, isCommand := strings.CutPrefix(first, "/")
	return isCommand && slices.Contains(settingsCommands, name)
}
