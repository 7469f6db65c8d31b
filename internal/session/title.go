package session

import (
	"slices"
	"strings"
	"unicode"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// TitleLength is the most characters that a title has.
const TitleLength = 100

// Task returns the text of FirstRequest.
func Task(messages []checkpoint.Message) string { return FirstRequest(messages).Text }

// FirstRequest returns the request that set a session going: the first that says something by itself, unlike "yes" or "go on".
func FirstRequest(messages []checkpoint.Message) Prompt {
	const opening = 4
	requests := Requests(messages, opening)
	if len(requests) == 0 {
		return Prompt{}
	}
	return requests[max(slices.IndexFunc(requests, func(p Prompt) bool { return SaysSomething(p.Text) }), 0)]
}

var assentWords = strings.Fields("yes no y n ok okay sure please thanks go on ahead continue proceed do it and hi hello hey yeah yep")

// SaysSomething reports whether a request has more than assent or a greeting.
func SaysSomething(text string) bool {
	words := strings.FieldsFunc(strings.ToLower(text[:min(len(text), 400)]), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(assentWords, word) })
}

var correcting = text.LazyRegexp(
	`(?i)^(?:no|nope|wait|stop|actually|undo|revert)\b|\b(?:don'?t|do not|shouldn'?t|should not|never|instead|rather than|wrong)\b`)

// Corrects reports whether a request reads as putting the agent right. It knows only English, so it ranks and never filters.
func Corrects(text string) bool { return correcting().MatchString(text) }

// bareCommand matches a slash command with at most a number after it, which every use of it has alike.
var bareCommand = text.LazyRegexp(`^/[\w:.-]+(?: +#?\d+)?$`)

// Title says in one line what a session was about: the start of its task, or else of the agent's first words.
func Title(messages []checkpoint.Message) string {
	task := Task(messages)
	first := slices.IndexFunc(messages, func(m checkpoint.Message) bool { return m.Role == "assistant" && m.Text() != "" })
	switch {
	case first >= 0 && bareCommand().MatchString(task):
		return cutAtWord(task + ": " + TitleLine(messages[first].Text()))
	case first >= 0 && !SaysSomething(task):
		return TitleLine(messages[first].Text())
	}
	return TitleLine(task)
}

var (
	planLabel = text.LazyRegexp(`(?i)^(?:implementation )?plan\s*[:—-]\s*`)
	// markup matches a line's Markdown marks and any tags, which say nothing in a title.
	markup = text.LazyRegexp("^(?:#+ |[*•>❯-] |```\\w*)|\\*\\*|^</?[\\w-]+>|</[\\w-]+>$|\\[(?:image|Image #\\d+)\\]")
	// plainHeadings name a part of any plan.
	plainHeadings = []string{"", "plan", "implementation plan", "context", "summary", "overview", "goal", "task", "problem", "background"}
)

// TitleLine makes a title of any text. It takes a leading heading alone, and otherwise whole lines until they say enough.
func TitleLine(text string) string {
	const enough = 60
	var words []string
	for line := range strings.Lines(text[:min(len(text), 4000)]) {
		line = strings.TrimSpace(line)
		isHeading := strings.HasPrefix(line, "#")
		line = withoutLinks(line)
		line = planLabel().ReplaceAllString(strings.TrimSpace(markup().ReplaceAllString(line, "")), "")
		if isHeading && slices.Contains(plainHeadings, strings.ToLower(line)) {
			continue
		}
		if isHeading && len(words) > 0 {
			break
		}
		words = append(words, strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })...)
		if isHeading || len(strings.Join(words, " ")) >= enough && !strings.HasSuffix(line, ":") {
			break
		}
	}
	return cutAtWord(strings.Join(words, " "))
}

var (
	// link does not start inside a word, where it is code such as handlers[name](event).
	link = text.LazyRegexp(`\B!?\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\((?:<[^<>]*>|(?:[^()]|\([^()]*\))*)\)`)
	// numberedPage matches the address of an issue, a pull request or a discussion, on any host.
	numberedPage = text.LazyRegexp(`https?://[^/\s]+/([\w./-]+?)(?:/-)?/(?:issues|pulls?|discussions|merge_requests)/(\d+)(?:[/?#]\S*[\w/])?`)
)

// withoutLinks keeps only the words of each Markdown link, and writes the address of an issue as owner/name#12.
func withoutLinks(line string) string {
	if strings.Contains(line, "](") {
		line = link().ReplaceAllString(line, "$1")
	}
	if strings.Contains(line, "://") {
		line = numberedPage().ReplaceAllString(line, "$1#$2")
	}
	return line
}

func cutAtWord(title string) string {
	runes := []rune(title)
	if len(runes) <= TitleLength {
		return title
	}
	kept := string(runes[:TitleLength-1])
	if space := strings.LastIndexByte(kept, ' '); space > len(kept)*2/3 {
		kept = kept[:space]
	}
	return strings.TrimRight(kept, " ,;:") + "…"
}
