package session

import (
	"strings"
	"sync"
	"unicode"

	"egg-checkpoint/internal/text"
)

// choreWords are those that any project's routine requests are made of. None says what a piece of work is about.
const choreWords = `
	a about after again all also an and any anything are as at be been before but by can could d did do does don done for from get go got had
	has have here how i if in into is it its just let ll m me more my need needs new next no not now of off ok okay on one onto open or other
	our out over please quick quickly re s see should so some still sure t take thanks that the their them then there these they think this
	those through to together too up us ve was way we were what when where which why will with would yes you your
	good morning hey hello hi bro guys know tell give help want like try trying make making keep
	address addressed check checks continue create debug explain fix fixed fixes fixing fixable follow handle happen happened happening
	implement investigate look looking pick left proceed read reply resolve respond resume review reviewed reviewing run running sort start
	summarize summarise thoughts talking deal update updates work working finish apply
	amend branch branches change changed changes commit commits committed conflict conflicts current diff draft existing git init initial last
	latest local main master merge merged origin parent pending previous pr prs pull push rebase recent remaining remote repo request
	requests session ship squash stage staged uncommitted unstaged upstream wip everything
	description file files message order package repository summary tree
	action actions alert alerts attached broken bug bugs build ci code comment comments discussion dupe error errors fail failed failing fails
	failure failures feedback findings fmt format formatting issue issues lint linter linting log logs much plan problem problems showing step
	steps suggestion suggestions task tasks test tests ticket todo typecheck unit valid warnings
	according analyse analysis analyze delegate feature implementation investigation propose skill solve solved use using
	advisory advisories security carefully cause explore find following once report research root thoroughly
	agent agents subagent subagents fable haiku opus sonnet
	bugbot claude codex coderabbit copilot dependabot gh github gitlab jira linear bun cargo mise npm pnpm yarn`

var isChoreWord = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(choreWords) {
		set[word] = true
	}
	return set
})

var (
	// reference matches the number of an issue or a ticket.
	reference = text.LazyRegexp(`(?:[\w.-]+/[\w.-]+)?#\d+|\b[A-Z]{2,10}-\d+\b`)
	// unreadable matches what points at a subject without saying it: a slash command, an address or a remote branch.
	unreadable = text.LazyRegexp(`(?:^|\s)/[\w:.-]+(?:\s|$)|https?://\S+|\borigin/\S+`)
	// logStart matches the start of pasted output: a shell's prompt, a time, a stack, a record or a compiler's place in a file.
	logStart = text.LazyRegexp(`(?m)^\s*(?:[$❯] |\[[\w:. -]+\] |\{\s*"|(?:time=)?\d{4}-\d\d-\d\d[T ]\d\d:|\d\d:\d\d:\d\d|Traceback \()|` +
		`--- FAIL|=== RUN|\b(?:panic|fatal|[Ee]rror|[A-Z]\w+(?:Error|Exception)): |\S+\.\w+(?::\d+){2}`)
)

// IsChore reports whether a request or a title could stand for any piece of work, as "commit this" and "look at #12" do.
// It knows only English, and a rule such as "do not push" passes for a chore too.
func IsChore(said string) bool {
	telling, _ := countWords(said)
	return telling == 0
}

// isNearlyChore allows for one slip of the hand in a long request.
func isNearlyChore(said string) bool {
	const long = 8
	telling, all := countWords(said)
	return telling == 0 || telling == 1 && all >= long
}

// countWords counts the words that say what some work is about, and all words. A long text is taken to say much.
func countWords(said string) (telling, all int) {
	const longest = 400
	if len(said) > longest {
		return len(said), len(said)
	}
	if strings.Contains(said, "/") {
		said = unreadable().ReplaceAllString(said, " ")
	}
	if strings.ContainsAny(said, "#-") {
		said = reference().ReplaceAllString(said, " ")
	}
	for word := range strings.FieldsFuncSeq(strings.ToLower(said), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if all++; !isChoreWord()[word] {
			telling++
		}
	}
	return telling, all
}

// isPasted reports whether a request is some program's output, with at most a chore before it.
func isPasted(request string) bool {
	const mostRead, longestStart = 600, 60
	request = request[:min(len(request), mostRead)]
	// The output cannot begin after the first word that says something.
	end := 0
	for word := range strings.SplitAfterSeq(request, " ") {
		if end += len(word); !IsChore(word) {
			break
		}
	}
	at := logStart().FindStringIndex(request[:min(len(request), end+longestStart)])
	return at != nil && IsChore(request[:at[0]])
}
