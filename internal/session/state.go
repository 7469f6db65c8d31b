package session

import (
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/text"
)

// State is where a session left its work, for whoever takes it over.
type State struct {
	// Goal is the request that set the session going, unless that is a chore or a few words. GoalAuthor wrote it.
	Goal       string `json:"goal,omitzero"`
	GoalAuthor Author `json:"goal_author,omitzero"`
	// LastAsked is the last thing that the person typed, and LastSaid the start of the agent's last words.
	LastAsked string `json:"last_asked,omitzero"`
	LastSaid  string `json:"last_said,omitzero"`
	// Plan has the start of the last one that was accepted.
	Plan  Plan  `json:"plan,omitzero"`
	Steps Steps `json:"steps,omitzero"`
	// Tests has the last run of each of the last few commands that tested, newest first.
	Tests []TestResult `json:"tests,omitzero"`
	// EditedAt is when a file of the repository was last changed.
	EditedAt checkpoint.Time `json:"edited_at,omitzero"`
	// Objections are the person's words that put the agent right or forbid something. GivenUp are the agent's as it turned back.
	Objections []string `json:"objections,omitzero"`
	GivenUp    []string `json:"given_up,omitzero"`
}

// TestResult is what came of a run of tests.
type TestResult struct {
	Command string             `json:"command"`
	Outcome checkpoint.Outcome `json:"outcome"`
	// Failure is the line that best says what failed.
	Failure string          `json:"failure,omitzero"`
	At      checkpoint.Time `json:"timestamp"`
}

// mostQuotes bounds each list of a State, which keeps the newest.
const mostQuotes = 6

func (d *Digest) addState(c *Conversation) {
	s, messages := &d.State, c.Messages
	s.addGoal(FirstRequest(messages))
	s.addRequests(Prompts(messages, 0), d.Corrections)
	s.addGivenUp(messages)
	s.addTests(c)
	s.Steps = StepsOf(c.ToolCalls)
	if plans := AcceptedPlans(c.Checkpoint, messages); len(plans) > 0 {
		s.Plan = plans[len(plans)-1]
		s.Plan.Text = Opening(s.Plan.Text, longQuote)
	}
	for _, file := range c.Files {
		if file.Changes() && file.Timestamp > s.EditedAt && c.Checkouts.Relative(file.Path) != "" {
			s.EditedAt = file.Timestamp
		}
	}
}

func (s *State) addGoal(first Prompt) {
	const fewestWords = 3
	goal := Opening(first.Text, longQuote)
	if len(strings.Fields(goal)) >= fewestWords && !IsChore(goal) && !isPasted(first.Text) || first.Author != ByPerson {
		s.Goal, s.GoalAuthor = goal, first.Author
	}
}

// addRequests leaves out of the objections what the goal and the corrections already quote.
func (s *State) addRequests(typed []Prompt, corrections []Correction) {
	quoted := map[string]bool{}
	for _, correction := range corrections {
		quoted[correction.Said] = true
	}
	for i, request := range typed {
		s.LastAsked = text.Clip(request.Text, shortQuote)
		if quoted[s.LastAsked] || i == 0 && s.Goal != "" && len(request.Text) <= shortQuote {
			continue
		}
		if objection := objectionIn(request.Text); objection != "" {
			s.Objections = append(s.Objections, objection)
		}
	}
	s.Objections = newest(s.Objections)
}

// longestRead is the size above which a request is taken to be pasted.
const longestRead = 2000

// objectionIn knows only English. A long request is mostly pasted, so only its start or a plain prohibition counts.
func objectionIn(request string) string {
	const longestTyped = 500
	switch {
	case refusing().MatchString(request):
		return text.Clip(request, shortQuote)
	case len(request) > longestRead:
		return ""
	case len(request) <= longestTyped && preferring().MatchString(request) && !agreeing().MatchString(request):
		if passage := passageWith(request, outsideQuestions(preferring().FindAllStringIndex)); passage != "" {
			return passage
		}
	}
	return passageWith(request, outsideQuestions(forbidding().FindAllStringIndex))
}

// outsideQuestions returns a search for a line's first match that is not in a question.
func outsideQuestions(findAll func(string, int) [][]int) func(string) []int {
	return func(line string) []int {
		for _, at := range findAll(line, mostQuotes) {
			if !isInQuestion(line, at[1]) {
				return at
			}
		}
		return nil
	}
}

// isInQuestion reports whether the sentence around a place asks something. "Could you …?" is an order.
func isInQuestion(said string, at int) bool {
	start := 0
	for _, end := range closingMark().FindAllStringIndex(said, -1) {
		if end[0] >= at {
			return said[end[0]] == '?' && !ordering().MatchString(said[start:end[0]])
		}
		start = end[1]
	}
	return false
}

// OnlyAgreesOrAsks reports whether a person's words open with agreement or a question, and object to nothing after it.
func OnlyAgreesOrAsks(said string) bool {
	return (agreeing().MatchString(said) || isInQuestion(said, 0) && strings.HasSuffix(said, "?")) && objectionIn(said) == ""
}

var (
	refusing   = text.LazyRegexp(`(?i)^(?:(?:no|nope|wait|actually|undo|revert|don['’]?t|do not|never)\b|stop(?:[,.!]|$| \w+ing\b))`)
	preferring = text.LazyRegexp(`(?i)\b(?:should(?:n['’]?t| not)|instead|rather than|(?:that|this|it)(?: is|['’]s) wrong|` +
		`I don['’]?t (?:want|like)|no need)\b`)
	forbidding = text.LazyRegexp(`(?i)(?:^|[.,;:!?-] |\b(?:please|but|and|just|so) )(?:don['’]?t|do not|never)\b|` +
		`\b(?:must not|(?:must|should) never)\b`)
	agreeing = text.LazyRegexp(`(?i)^(?:(?:yes|ok|okay)\W+)?(?:you(?: are|['’]re) (?:\w+ly )?(?:right|correct)|(?:I )?agreed?|` +
		`good (?:point|idea|catch)|(?:that )?makes sense)(?:[.!]|, (?:[^b]|b[^u])|$)`)
	ordering    = text.LazyRegexp(`(?i)^\W*(?:can|could|would|will) (?:you|we)\b|\bplease\b`)
	closingMark = text.LazyRegexp(`[.!?](?:\s|$)`)
	turningBack = text.LazyRegexp(`(?i)\b(?:(?:I|I['’]ll|I will|I['’]m|I['’]ve|let me) (?:just |now )?` +
		`(?:revert|undo|abandon|back(?:ed|ing)? (?:it|that|this) out|roll(?:ed|ing)? back)\w*|I tried\b.*\bbut|` +
		`(?:approach|attempt|idea|fix|workaround) (?:didn['’]t|did not|doesn['’]t|does not|won['’]t|will not) (?:work|help)|dead end)\b|` +
		`^(?:Revert(?:ed|ing)|Rolled back)\b`)
	// tidying matches words about undoing something that was never meant to stay.
	tidying = text.LazyRegexp(`(?i)temporar|debug|lint|fmt\b|formatt|unrelated|accident`)
)

// addGivenUp knows only English.
func (s *State) addGivenUp(messages []checkpoint.Message) {
	for _, message := range messages {
		if message.Role != "assistant" || !mayTurnBack(message.Text()) {
			continue
		}
		if said := passageWith(message.Text(), findTurningBack); said != "" && !tidying().MatchString(said) {
			s.GivenUp = append(s.GivenUp, said)
		}
	}
	s.GivenUp = newest(s.GivenUp)
}

func findTurningBack(line string) []int {
	if !mayTurnBack(line) {
		return nil
	}
	return turningBack().FindStringIndex(line)
}

// mayTurnBack spares most messages the slow pattern.
func mayTurnBack(said string) bool {
	signs := []string{"evert", "undo", "abandon", " back", "I tried", "t work", "t help", "dead end"}
	return text.HasAny(said, signs)
}

func newest(quotes []string) []string { return quotes[max(len(quotes)-mostQuotes, 0):] }

func (s *State) addTests(c *Conversation) {
	for _, run := range slices.Backward(c.TestRuns()) {
		command := text.Clip(run.Command, shortQuote)
		isListed := slices.ContainsFunc(s.Tests, func(result TestResult) bool { return result.Command == command })
		if !isListed && len(s.Tests) < mostQuotes {
			s.Tests = append(s.Tests, TestResult{command, run.Outcome, failure.Headline(run.Excerpt), c.ToolCalls[run.Call].Timestamp})
		}
	}
}
