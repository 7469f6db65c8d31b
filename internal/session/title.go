package session

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
	for word := range strings.FieldsFuncSeq(text[:min(len(text), 400)], func(r rune) bool { return !unicode.IsLetter(r) }) {
		if !slices.Contains(assentWords, strings.ToLower(word)) {
			return true
		}
	}
	return false
}

var correcting = text.LazyRegexp(
	`(?i)^(?:no|nope|wait|stop|actually|undo|revert)\b|\b(?:don'?t|do not|shouldn'?t|should not|never|instead|rather than|wrong)\b`)

// Corrects reports whether a request reads as putting the agent right. It knows only English, so it ranks and never filters.
func Corrects(text string) bool { return correcting().MatchString(text) }

// bareCommand matches a slash command with at most a number after it, which every use of it has alike.
var bareCommand = text.LazyRegexp(`^/[\w:.-]+(?: +#?\d+)?$`)

// Title says in one line what a session was about: the name that it has, or else the start of its task.
// Where that does not tell it from others, the title is what the session did. A stored title is judged as a name is.
func Title(c *checkpoint.Checkpoint) checkpoint.Label {
	if c.Transcript == nil {
		return c.Title
	}
	title := chooseTitle(c)
	if c.Repo != "" {
		// The repository's own name would take most of a narrow column.
		title = strings.ReplaceAll(title, string(c.Repo)+"#", "#")
	}
	return checkpoint.Label(title)
}

func chooseTitle(c *checkpoint.Checkpoint) string {
	request := FirstRequest(c.Transcript.Messages)
	asked := TitleLine(request.Text)
	title := cmp.Or(TitleLine(string(c.Title)), asked)
	// A program gives many sessions the same briefing, and a name that a model made of it is no better.
	isBriefing := request.Author == ByProgram && c.Pipeline == ""
	if isBriefing || isNotice(title) || bareCommand().MatchString(asked) && strings.HasPrefix(title, asked+": ") {
		title = asked
	}
	saysLittle := isBriefing || IsChore(withoutProject(title, asked)) || title == asked && isPasted(request.Text)
	if !saysLittle && !isNearlyChore(title) {
		return title
	}
	switch deed, place := deedOf(c), placeOf(c); {
	case deed != "" && deed != title:
		return withRemark(deed, reference().FindString(asked))
	case !saysLittle:
		return title
	case place != "" && SaysSomething(title):
		return withRemark(title, place)
	}
	return withFirstWords(title, c.Transcript.Messages)
}

// withoutProject leaves out the name of the repository whose issue was asked about, since a model that names a session puts it in.
func withoutProject(title, asked string) string {
	repository, _, _ := strings.Cut(reference().FindString(asked), "#")
	if _, name, hasOwner := strings.Cut(repository, "/"); hasOwner {
		return strings.ReplaceAll(strings.ReplaceAll(title, repository, ""), name, "")
	}
	return title
}

// withRemark adds a few words in brackets, unless the title has them.
func withRemark(title, remark string) string {
	const longest = 50
	_, number, _ := strings.Cut(remark, "#")
	if strings.Contains(title, cmp.Or(number, remark)) {
		return title
	}
	remark = " (" + cutAtWord(strings.Join(printableWords(remark), " "), longest) + ")"
	if strings.HasSuffix(title, remark) {
		return title
	}
	return cutAtWord(title, TitleLength-utf8.RuneCountInString(remark)) + remark
}

// withFirstWords lets the agent's first words stand for a request that says nothing.
func withFirstWords(title string, messages []checkpoint.Message) string {
	first := slices.IndexFunc(messages, func(m checkpoint.Message) bool { return m.Role == "assistant" && m.Text() != "" })
	switch {
	case first >= 0 && bareCommand().MatchString(title):
		return cutAtWord(title+": "+TitleLine(messages[first].Text()), TitleLength)
	case first >= 0 && !SaysSomething(title):
		return TitleLine(messages[first].Text())
	}
	return title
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
		line = line[:min(len(line), utf8.UTFMax*TitleLength+enough)]
		if strings.ContainsAny(line, "#*•>❯`[") || strings.HasPrefix(line, "-") {
			line = strings.TrimSpace(markup().ReplaceAllString(line, ""))
		}
		line = line[len(planLabel().FindString(line)):]
		if isHeading && slices.Contains(plainHeadings, strings.ToLower(line)) {
			continue
		}
		if isHeading && len(words) > 0 {
			break
		}
		words = append(words, printableWords(line)...)
		if isHeading || len(strings.Join(words, " ")) >= enough && !strings.HasSuffix(line, ":") {
			break
		}
	}
	return cutAtWord(withoutLeadIn(strings.Join(words, " ")), TitleLength)
}

func printableWords(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
}

var politeness = text.LazyRegexp(`^(?i:(?:can|could|would) you (?:please )?)`)

// withoutLeadIn drops the words that many requests begin with, since a narrow table shows little else.
func withoutLeadIn(title string) string {
	const longLeadIn = 20
	leadIn, rest, _ := strings.Cut(title, ": ")
	isFiller := len(leadIn) > longLeadIn && IsChore(leadIn) && !reference().MatchString(leadIn)
	if isFiller && !IsChore(rest) {
		title = rest
	}
	return title[len(politeness().FindString(title)):]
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

func cutAtWord(title string, most int) string {
	runes := []rune(title)
	if len(runes) <= most {
		return title
	}
	kept := string(runes[:most-1])
	if space := strings.LastIndexByte(kept, ' '); space > len(kept)*2/3 {
		kept = kept[:space]
	}
	return strings.TrimRight(kept, " ,;:") + "…"
}
