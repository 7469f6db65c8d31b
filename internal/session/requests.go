package session

import (
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// Author is who wrote a request. All requests come in the person's name.
type Author uint8

// The authors.
const (
	// ByPerson is what the person typed.
	ByPerson Author = iota
	// ByAgent is the agent's own plan, which the person accepted.
	ByAgent
	// ByProgram is a task from a program that runs agents.
	ByProgram
)

func (a Author) String() string { return [...]string{"person", "agent", "program"}[a] }

// Prompt is one request to the agent.
type Prompt struct {
	Text   string
	At     checkpoint.Time
	Author Author
}

// Prompts returns what the person typed, in order, up to a number of requests, or all if that is 0.
func Prompts(messages []checkpoint.Message, most int) []Prompt {
	typed := slices.DeleteFunc(Requests(messages, 0), func(p Prompt) bool { return p.Author != ByPerson })
	if most > 0 && len(typed) > most {
		return typed[:most]
	}
	return typed
}

// Requests returns all that the agent was asked, in order, whoever wrote it. It stops once it has most, unless that is 0.
// Of egg's recordings it reads only the first message, since their later ones in the user's name are tools' results.
func Requests(messages []checkpoint.Message, most int) (requests []Prompt) {
	for i, message := range messages {
		if message.Role != "user" || isForProgram(messages, i) {
			continue
		}
		for _, request := range requestsIn(message.Text()) {
			request.At = message.Timestamp
			requests = append(requests, request)
		}
		if len(requests) > 0 && message.UUID == "" || most > 0 && len(requests) >= most {
			break
		}
	}
	return requests
}

// TypedPart returns what the person typed of a message in their name, or "" if others wrote all of it.
func TypedPart(message string) string {
	return partOf(message, func(p Prompt) bool { return p.Author == ByPerson })
}

// TaskPart returns the accepted plan or the program's task that a message in the person's name has, if any.
func TaskPart(message string) string {
	return partOf(message, func(p Prompt) bool { return p.Author != ByPerson })
}

func partOf(message string, isWanted func(Prompt) bool) string {
	requests := requestsIn(message)
	if at := slices.IndexFunc(requests, isWanted); at >= 0 {
		return requests[at].Text
	}
	return ""
}

// pointer matches one line that ends by naming a file.
var pointer = text.LazyRegexp(`^.*: \S*[/\\]\S+$`)

// isForProgram reports whether the messages around one show that it is no request: it is a slash command
// that the agent's program answered by itself, or the pointer that comes with a task's notification.
func isForProgram(messages []checkpoint.Message, i int) bool {
	said := messages[i].Text()
	isCommand := strings.HasPrefix(said, "/") || strings.HasPrefix(said, "<command-")
	if isCommand && i+1 < len(messages) && strings.HasPrefix(messages[i+1].Text(), "<local-command-std") {
		// Some, such as /goal, also set the agent to work.
		next := slices.IndexFunc(messages[i+2:], func(m checkpoint.Message) bool { return m.Role != "system" })
		return next < 0 || messages[i+2+next].Role == "user" || !strings.Contains(said, " ")
	}
	isWithNotice := i > 0 && messages[i-1].Timestamp == messages[i].Timestamp && strings.HasPrefix(messages[i-1].Text(), "<task-notification>")
	return isWithNotice && pointer().MatchString(said)
}

var (
	// planLine matches what Claude Code and Codex put before a plan that the person has accepted.
	planLine = text.LazyRegexp(`^(?:Implement the following plan|PLEASE IMPLEMENT THIS PLAN):`)
	// briefing matches the start of a program's instructions: a hidden mark or a heading, and then who the agent is to be.
	briefing = text.LazyRegexp(`^(?:<!--.*-->|#+ .*)\s+(?:You are|Your name is) `)
	// In a briefing, requestHeading stands before what the person typed, and taskHeading before what the program wants.
	requestHeading = text.LazyRegexp(`(?mi)^(?:#+ )?(?:user(?:'s)?|my) (?:request|message|prompt):?[ \t]*$`)
	taskHeading    = text.LazyRegexp(`(?mi)^(?:#+ )?(?:your )?tasks?:?[ \t]*$`)
)

// requestsIn reads a message in the person's name. It has two requests where they said something as they accepted a plan.
func requestsIn(message string) []Prompt {
	said, _ := SplitPrompt(message)
	said = unquoted(said)
	requests := []Prompt{{Text: said}}
	if opening := planLine().FindString(said); opening != "" {
		plan, remark, _ := strings.Cut(said[len(opening):], "\n\nUser feedback on this plan:")
		plan, _, _ = strings.Cut(plan, "\nIf you need specific details from before exiting plan mode")
		requests = []Prompt{{Text: plan, Author: ByAgent}, {Text: remark}}
	} else if briefing().MatchString(said) {
		requests[0] = requestInBriefing(said)
	}
	for i := range requests {
		requests[i].Text = strings.TrimSpace(requests[i].Text)
	}
	return slices.DeleteFunc(requests, func(p Prompt) bool { return p.Text == "" })
}

func requestInBriefing(briefing string) Prompt {
	if at := requestHeading().FindStringIndex(briefing); at != nil {
		return Prompt{Text: briefing[at[1]:]}
	}
	if all := taskHeading().FindAllStringIndex(briefing, -1); all != nil {
		briefing = briefing[all[len(all)-1][1]:]
	}
	return Prompt{Text: briefing, Author: ByProgram}
}

// unquoted undoes the quoting that `opencode run` gives a request on its command line.
func unquoted(said string) string {
	if len(said) < 2 || said[0] != '"' || said[len(said)-1] != '"' {
		return said
	}
	inner := said[1 : len(said)-1]
	if strings.Count(inner, `"`) != strings.Count(inner, `\"`) {
		return said
	}
	return strings.ReplaceAll(inner, `\"`, `"`)
}
