package session

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// Plan is what an agent proposed and the person accepted.
type Plan struct {
	Text string `json:"text"`
	// At is when they accepted it.
	At checkpoint.Time `json:"timestamp"`
}

// AcceptedPlans returns a session's plans, oldest first. A plan is accepted through the agent's tool for that,
// by starting a session with it, or with a "go ahead" after which files change.
func AcceptedPlans(c *checkpoint.Checkpoint, messages []checkpoint.Message) []Plan {
	plans := slices.Concat(approvedPlans(c.ToolCalls), answeredPlans(c.Files, messages))
	slices.SortStableFunc(plans, func(a, b Plan) int { return cmp.Compare(a.At, b.At) })
	return plans
}

var (
	// approvalTools ask the person to accept a plan.
	approvalTools = []string{"ExitPlanMode", "exit_plan_mode", "plan_exit"}
	// planFile matches where an agent writes a plan before it asks.
	planFile = text.LazyRegexp(`(?i)(?:[/\\]plans[/\\].+|\bplan)\.md$`)
	// refusal matches the result of an approval tool that reports no error when the person says no.
	refusal = text.LazyRegexp(`(?i)^[^\n]{0,40}\b(?:rejected|not approved|cancell?ed|requested changes)\b`)
)

func approvedPlans(calls []checkpoint.ToolCall) (plans []Plan) {
	drafted := ""
	for _, call := range calls {
		asks := slices.Contains(approvalTools, call.Name)
		if call.Subagent || !call.Passed() || !asks && !isOnPlanFile(call) {
			continue
		}
		var given struct {
			Plan     string `json:"plan"`
			Summary  string `json:"summary"`
			Content  string `json:"content"`
			FileText string `json:"file_text"`
		}
		// Parameters of another shape hold no plan.
		_ = checkpoint.Decode(call.Parameters, &given)
		drafted = cmp.Or(given.Plan, given.Summary, given.Content, given.FileText, drafted)
		if asks && drafted != "" && !refusal().MatchString(string(call.Result)) {
			plans = append(plans, Plan{drafted, call.Timestamp})
		}
	}
	return plans
}

func isOnPlanFile(call checkpoint.ToolCall) bool {
	if call.IsCommand() {
		return false
	}
	subject := call.Subject()
	return strings.EqualFold(path.Ext(subject), ".md") && planFile().MatchString(subject)
}

// answeredPlans finds the plans that came as a request, and those that a request said yes to.
func answeredPlans(files []checkpoint.FileOperation, messages []checkpoint.Message) (plans []Plan) {
	requests, changes := Requests(messages, 0), changeTimes(files)
	for i, request := range requests {
		proposal := ""
		for ; len(messages) > 0 && messages[0].Timestamp < request.At; messages = messages[1:] {
			if messages[0].Role == "assistant" {
				proposal = messages[0].Text()
			}
		}
		next, _ := slices.BinarySearch(changes, request.At)
		isActedOn := next < len(changes) && (i+1 == len(requests) || changes[next] < requests[i+1].At)
		// After a turn that changed files, the agent's words are a report.
		isReport := next > 0 && (i == 0 || changes[next-1] > requests[i-1].At)
		switch {
		case request.Author == ByAgent:
			plans = append(plans, Plan{request.Text, request.At})
		case isActedOn && !isReport && GoesAhead(request.Text) && isPlan(proposal):
			plans = append(plans, Plan{proposal, request.At})
		}
	}
	return plans
}

// changeTimes returns when files were changed, in order.
func changeTimes(files []checkpoint.FileOperation) (times []checkpoint.Time) {
	for _, file := range files {
		if file.Changes() {
			times = append(times, file.Timestamp)
		}
	}
	slices.Sort(times)
	return times
}

var goAhead = text.LazyRegexp(`(?i)^(?:(?:ok|okay|great|good|cool|perfect|please|now|then|so)\W+)*` +
	`(?:y|yes|yeah|yep|ok|okay|sure|agreed?|approved?|lgtm|proceed|go|(?:sounds|looks) (?:good|great|right)|` +
	`(?:let'?s |can you |you can )?(?:go (?:ahead|for|with)|do (?:it|that|this|both|all|\d)|` +
	`(?:implement|apply|execute|make|fix) (?:it|that|this|them|these|those|all|both|(?:the|your)(?: \w+)? (?:plan|changes?|fix(?:es)?))))\b`)

// GoesAhead reports whether a request is a short yes to what the agent has just said. It knows only English.
func GoesAhead(request string) bool {
	const longest = 160
	return len(request) <= longest && goAhead().MatchString(request)
}

var (
	planPart = text.LazyRegexp(`(?m)^\s*(?:#+|[-*]|\**\d+[.)]) `)
	// proposing matches words about work to come, which a report of finished work lacks.
	proposing = text.LazyRegexp(`(?i)\b(?:plan|propos\w+|recommend\w*|suggest\w*|approach|I'd|I would|I’d|shall I|should I|want me to)\b`)
)

// isPlan reports whether an agent's message lays out work to come in several parts.
func isPlan(said string) bool {
	const fewestParts = 3
	return len(planPart().FindAllStringIndex(said, fewestParts)) == fewestParts && proposing().MatchString(said)
}
