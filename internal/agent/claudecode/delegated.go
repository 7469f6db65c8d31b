package claudecode

import (
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/checkpoint/jsonscan"
	"egg-checkpoint/internal/agent"
)

// toolUsage is what a tool's result says of the models that the tool called, or of the file that it changed.
type toolUsage struct {
	AgentID, Model string
	// Usage is that of a subagent's last response.
	Usage *usage
	// CalledWeb is set for the results of WebSearch and WebFetch.
	CalledWeb bool
	Searches  int64
	// Held is what an edited file held before.
	Held string
}

// scan passes over values of another shape, since every tool has its own.
func (t *toolUsage) scan(from *jsonscan.Scanner) {
	if !isObject(from) {
		return
	}
	for name := range from.Members() {
		switch string(name) {
		case "agentId":
			t.AgentID = from.TextIfAny()
		case "resolvedModel":
			t.Model = from.TextIfAny()
		case "originalFile":
			t.Held = from.TextIfAny()
		case "usage":
			decodeIfFits(from.Raw(), &t.Usage)
		case "searchCount":
			decodeIfFits(from.Raw(), &t.Searches)
		case "durationSeconds", "codeText":
			t.CalledWeb = true
			from.Skip()
		default:
			from.Skip()
		}
	}
}

func decodeIfFits[T any](raw []byte, into *T) {
	var value T
	if checkpoint.Decode(raw, &value) == nil {
		*into = value
	}
}

// delegated has the usage of subagents and of the tools that call a model.
type delegated struct {
	replies []reply
	// byAgent has the places of each subagent's replies. Those that name none are under "".
	byAgent map[string][]int
	results []result
}

// reply is one line of a subagent's response.
type reply struct {
	key, agent string
	counts
	response agent.Response
}

type result struct {
	key string
	toolUsage
	response agent.Response
}

func (a *account) noteResult(l *line, key string, r agent.Response) {
	if tool := l.ToolUsage; tool.CalledWeb || tool.AgentID != "" && tool.Usage != nil && tool.Usage.isPossible() {
		r.Model, r.Subagent = a.model, true
		a.results = append(a.results, result{key + " result", tool, r})
	}
}

func (a *account) countResults(session *agent.Session) {
	for _, r := range a.results {
		if !r.CalledWeb {
			a.countLastResponse(session, r)
			continue
		}
		if !r.response.Copied {
			session.Unrecorded(lacksWebCalls)
		}
		// A search costs the same whichever model ran it.
		if r.Searches > 0 && r.Searches <= beyondAnyContext && r.response.Model != "" {
			r.response.WebSearches = r.Searches
			session.Use(r.key, r.response)
		}
	}
}

// countLastResponse counts a subagent's last response, which some versions write only in its result.
// Where its lines have it too, the result may still have the better output count.
func (a *account) countLastResponse(session *agent.Session, r result) {
	var sum checkpoint.Tokens
	counted := map[string]bool{}
	r.response.Model = r.Model
	places := slices.Concat(a.byAgent[r.AgentID], a.byAgent[""])
	slices.Sort(places)
	for _, place := range slices.Backward(places) {
		line := &a.replies[place]
		if counted[line.key] {
			continue
		}
		if line.promptSize() == r.Usage.promptSize() {
			if r.Usage.Output > a.outputs[line.key].tokens {
				r.Usage.record(session, line.key, line.response)
			}
			delete(a.outputs, line.key)
			return
		}
		if line.agent == r.AgentID && len(counted) == 0 {
			r.response.Model = line.response.Model
		}
		if line.agent == r.AgentID {
			counted[line.key], sum = true, sum.Plus(line.tokens())
		}
	}
	if len(counted) == 0 && !r.response.Copied {
		session.Unrecorded(lacksSubagent)
	}
	// Without a model it has no price. If it is the sum of the subagent's lines, it is no response of its own.
	isSum := promptSize{sum.Input, sum.CacheRead, sum.CacheWrite} == r.Usage.promptSize()
	if r.response.Model != "" && !isSum {
		r.Usage.record(session, r.key, r.response)
	}
}
