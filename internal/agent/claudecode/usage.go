package claudecode

import (
	"cmp"
	"strconv"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/checkpoint/jsonscan"
	"egg-checkpoint/internal/agent"
)

type counts struct {
	Input, Output, CacheRead, CacheWrite int64
	// Lifetimes splits CacheWrite.
	Lifetimes struct{ Minutes, Hour int64 }
}

// scanMember reads the value of a name, which it passes over unless that is a count.
func (c *counts) scanMember(name []byte, from *jsonscan.Scanner) {
	switch string(name) {
	case "input_tokens":
		c.Input = from.Int()
	case "output_tokens":
		c.Output = from.Int()
	case "cache_read_input_tokens":
		c.CacheRead = from.Int()
	case "cache_creation_input_tokens":
		c.CacheWrite = from.Int()
	case "cache_creation":
		for lifetime := range from.Members() {
			switch string(lifetime) {
			case "ephemeral_5m_input_tokens":
				c.Lifetimes.Minutes = from.Int()
			case "ephemeral_1h_input_tokens":
				c.Lifetimes.Hour = from.Int()
			default:
				from.Skip()
			}
		}
	default:
		from.Skip()
	}
}

type usage struct {
	counts
	Speed, Region string
	WebSearches   int64
	Iterations    []iteration
}

func scanUsage(from *jsonscan.Scanner) *usage {
	if from.Null() {
		return nil
	}
	u := &usage{}
	for name := range from.Members() {
		switch string(name) {
		case "speed":
			u.Speed = from.Text()
		case "inference_geo":
			u.Region = from.Text()
		case "server_tool_use":
			for tool := range from.Members() {
				if string(tool) == "web_search_requests" {
					u.WebSearches = from.Int()
				} else {
					from.Skip()
				}
			}
		case "iterations":
			for range from.Elements() {
				u.Iterations = append(u.Iterations, scanIteration(from))
			}
		default:
			u.scanMember(name, from)
		}
	}
	return u
}

// UnmarshalJSON implements json.Unmarshaler.
func (u *usage) UnmarshalJSON(data []byte) error {
	from := jsonscan.New(data)
	*u = *cmp.Or(scanUsage(from), &usage{})
	return from.End()
}

// iteration is one call of a model within a response.
type iteration struct {
	counts
	Type, Model string
}

func scanIteration(from *jsonscan.Scanner) (i iteration) {
	for name := range from.Members() {
		switch string(name) {
		case "type":
			i.Type = from.Text()
		case "model":
			i.Model = from.Text()
		default:
			i.scanMember(name, from)
		}
	}
	return i
}

// isExtra reports whether the iteration is billed on top of its response's counts.
func (i *iteration) isExtra() bool { return i.Type == "advisor_message" || i.Type == "compaction" }

const beyondAnyContext = 1e9

func (c *counts) tokens() checkpoint.Tokens {
	written := max(c.CacheWrite, c.Lifetimes.Minutes+c.Lifetimes.Hour)
	return checkpoint.Tokens{Input: c.Input, Output: c.Output, CacheRead: c.CacheRead, CacheWrite: written, CacheWrite1h: c.Lifetimes.Hour}
}

// isPossible is false for counts that no response can have.
func (c *counts) isPossible() bool {
	t := c.tokens()
	return min(t.Input, t.Output, t.CacheRead, c.CacheWrite, t.CacheWrite1h) >= 0 &&
		max(t.Input, t.Output, t.CacheRead, t.CacheWrite, t.CacheWrite1h) <= beyondAnyContext
}

func (u *usage) isPossible() bool {
	possible := u.counts.isPossible() && u.WebSearches >= 0 && u.WebSearches <= beyondAnyContext
	for i := range u.Iterations {
		possible = possible && u.Iterations[i].isPossible()
	}
	return possible
}

// promptSize is the counts that are known when a response begins, and so are the same in all of its lines.
type promptSize [3]int64

func (c *counts) promptSize() promptSize { return promptSize{c.Input, c.CacheRead, c.CacheWrite} }

func (u *usage) billing() (billing checkpoint.Billing) {
	if u.Speed != "standard" {
		billing.Mode = u.Speed
	}
	if u.Region != "global" && u.Region != "not_available" {
		billing.Region = u.Region
	}
	return billing
}

// calls splits a response into the calls that it is billed as, since each has its own model and its own size of prompt.
func (u *usage) calls() (own []checkpoint.Tokens, extra []iteration) {
	var sum checkpoint.Tokens
	for _, i := range u.Iterations {
		if i.isExtra() {
			extra = append(extra, i)
		} else {
			own, sum = append(own, i.tokens()), sum.Plus(i.tokens())
		}
	}
	if len(own) == 0 || sum != u.tokens() {
		return []checkpoint.Tokens{u.tokens()}, extra
	}
	return own, extra
}

// record counts the usage of the response that key names. r has all else that is known of it.
func (u *usage) record(session *agent.Session, key string, r agent.Response) {
	model := r.Model
	r.Billing, r.WebSearches = u.billing(), u.WebSearches
	own, extra := u.calls()
	for i, tokens := range own {
		r.Tokens = tokens
		if i == 0 {
			session.Use(key, r)
			r.WebSearches = 0
		} else {
			session.Use(key+" call "+strconv.Itoa(i), r)
		}
	}
	for i, call := range extra {
		r.ModelTokens = checkpoint.ModelTokens{Model: cmp.Or(call.Model, model), Tokens: call.tokens()}
		if call.Type == "advisor_message" {
			// An advisor is not the session's own model, and is not sped up with it.
			r.Subagent, r.Mode = true, ""
		}
		session.Use(key+" extra "+strconv.Itoa(i), r)
	}
}

// use counts what a line of a conversation says was used. key names its response.
func (r *fileReader) use(session *agent.Session, l *line, key string, subagent, forked bool) {
	m, account := l.Message, r.accounts.of(session)
	// A session that opens with a summary goes on from another, even if that one's file is gone.
	account.inherits = account.inherits || l.IsFork || l.IsSummary && account.began == 0
	account.began = cmp.Or(account.began, r.clock)
	if l.IsFork {
		return
	}
	response := agent.Response{Response: checkpoint.Response{At: r.clock, Copied: forked}, File: r.path, Subagent: subagent}
	if l.Branch != "HEAD" {
		response.Branch = l.Branch
	}
	account.noteResult(l, key, response)
	switch {
	case m.Usage == nil || m.Model == syntheticModel:
	case len(m.Usage.Iterations) == 0 && account.outputs[key].isSplit:
		// Its whole counts must not take the place of its first call's.
	case m.Usage.isPossible():
		response.Model = m.Model
		m.Usage.record(session, key, response)
		account.noteResponse(l, key, response)
	default:
		r.into.BadLines++
		session.UnreadLines++
	}
}
