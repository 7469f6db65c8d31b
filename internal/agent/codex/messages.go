package codex

import (
	"cmp"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/text"
)

// reply is what the model said last. It is held back, since only a later line tells the summary of a compaction from an answer.
type reply struct {
	text, key string
	at        checkpoint.Time
}

func (r *reader) say(item *responseItem) {
	key := cmp.Or(item.ID, r.key())
	switch item.Role {
	case "assistant":
		r.usage.answered = true
		r.Session.Saw(r.clock)
		r.held = &reply{item.Content.String(), key, r.clock}
	case "user":
		if text := typedIn(item); text != "" {
			r.Prompt(text, key, r.clock)
		}
	}
}

func (r *reader) releaseReply() {
	if r.held != nil {
		r.Reply(shownOf(r.held.text), r.held.key, r.held.at)
		r.held = nil
	}
}

// compaction has a Message, which ends with the model's summary, unless OpenAI made it.
type compaction struct {
	Message string `json:"message"`
}

func (r *reader) compact(c *compaction) {
	switch {
	case r.copies.isCopy():
	case c.Message == "":
		r.usage.compactedRemotely = true
	case r.held != nil && strings.HasSuffix(strings.TrimSpace(c.Message), strings.TrimSpace(r.held.text)):
		r.Notice(r.held.text, r.held.key, r.held.at)
		r.held = nil
	}
}

// harnessOpenings start what Codex adds in the person's name, where it does not say so.
var harnessOpenings = []string{
	"<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<skill>", "<image", "</image>", "<turn_aborted>",
	"<recommended_plugins>", "Warning: apply_patch was requested via", "Warning: The maximum number of unified exec",
}

// typedIn returns the person's part of a message. Codex's own instructions are the same in every session, and are left out.
func typedIn(item *responseItem) string {
	var own agent.Text
	for i, text := range item.Content {
		isHarness := startsWith(text, harnessOpenings...)
		if kinds := item.Origin.Kinds; len(kinds) == len(item.Content) && kinds[i] != "unknown" {
			isHarness = isHarness || !strings.HasPrefix(kinds[i], "user.")
		}
		if !isHarness {
			own = append(own, requestIn(text))
		}
	}
	return own.String()
}

var (
	requestHeading = text.LazyRegexp(`(?m)^## My request(?: for Codex)?:[ \t]*$`)
	// attachment matches a file in the app's context. A pasted text is named by its first words.
	attachment = text.LazyRegexp(`(?m)^## (.+): (?:/|[A-Z]:\\).*$`)
)

// requestIn leaves out the open files, attachments and pages that the app and the editor put before a request.
// Where nothing was typed, the first attachment's name stands for it.
func requestIn(message string) string {
	if !startsWith(strings.TrimSpace(message), "#", "<") {
		return message
	}
	heading := requestHeading().FindStringIndex(message)
	if heading == nil {
		return message
	}
	request := strings.TrimSpace(message[heading[1]:])
	if attached := attachment().FindStringSubmatch(message[:heading[0]]); request == "" && attached != nil {
		return attached[1]
	}
	return request
}

var (
	// hiddenMarkup matches the citations of Codex's memory, and the tags around a plan.
	hiddenMarkup = text.LazyRegexp(`(?ms)^<oai-mem-citation>.*?(?:</oai-mem-citation>|\z)|^</?proposed_plan>$`)
	// directives matches those that end a line, such as ::git-push{branch="main"}. The app shows each as a button or a card.
	directives = text.LazyRegexp(`(?:(?:^|\s+):{2,3}[a-z][a-z-]*\{(?:"(?:[^"\\]|\\.)*"|"[^"]*"|[^"}])*\})+\s*$`)
	cardWords  = text.LazyRegexp(`\b(?:title|body|summary|file)="((?:[^"\\]|\\.)*)"`)
)

// shownOf returns a reply without what only Codex reads. Of a card, such as a review's comment, it keeps the words.
func shownOf(reply string) string {
	if !strings.Contains(reply, "::") && !strings.Contains(reply, "<oai-") && !strings.Contains(reply, "<proposed_plan>") {
		return reply
	}
	lines := strings.Split(hiddenMarkup().ReplaceAllString(reply, ""), "\n")
	inCode := false
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			inCode = !inCode
		}
		if !inCode && strings.Contains(line, "::") {
			lines[i] = directives().ReplaceAllStringFunc(line, wordsOfCard)
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func wordsOfCard(directive string) string {
	var words []string
	for _, attribute := range cardWords().FindAllStringSubmatch(directive, -1) {
		words = append(words, strings.ReplaceAll(attribute[1], `\"`, `"`))
	}
	if len(words) == 0 {
		return ""
	}
	return " " + strings.Join(words, " — ")
}
