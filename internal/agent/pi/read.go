package pi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/text"
)

// reader takes the entries in the file's order, and so also those of branches that the person left: they were run and paid for.
type reader struct {
	*agent.Thread
	// forked is when a fork was made. Older entries are copies of its parent's.
	forked checkpoint.Time
	// chosen has the provider and the model that were last used.
	chosen spend
	// pending are the calls that have no result yet. Only the result says what a script's call did.
	pending []agent.Call
}

// Read implements agent.Agent.
func (a *Agent) Read(extent agent.Extent, into *agent.Reading) error {
	return a.ReadFamily(extent, into, func(thread *agent.Thread) error {
		r := &reader{Thread: thread}
		r.WorksIn(r.Session.Folder)
		r.FollowGit()
		defer r.addPending()
		return r.EachLine(func(line []byte) error {
			if e := jsonl.Parse[entry](line); e == nil || !r.IsLate(e.At) && !r.add(e) {
				r.Skip(line)
			}
			return nil
		})
	})
}

// add reports whether the entry is of a known kind.
func (r *reader) add(e *entry) bool {
	// A fork keeps its parent's ids, and the first version has none.
	key := fmt.Sprint(e.ID, " ", int64(e.At))
	switch e.Type {
	case "session":
		if e.Parent != "" {
			r.forked = e.At
		}
	case "message":
		return r.addMessage(&e.Message, key, e.At)
	case "model_change":
		r.chosen = spend{Provider: e.Provider, Model: e.ModelID}
	case "usage":
		r.use(e.spend, key, e.At)
	case "compaction", "branch_summary":
		r.Notice(e.Summary, key, e.At)
		r.use(spend{r.chosen.Provider, r.chosen.Model, e.Usage}, key, e.At)
		if e.Usage == nil && e.At >= r.forked {
			r.Session.Unrecorded("the call that sums a conversation up")
		}
	case "custom_message":
		r.Notice(e.Content.String(), key, e.At)
	case "session_info":
		r.Session.Name = e.Name
	case "custom", "label", "thinking_level_change", "context_edit":
	default:
		return false
	}
	return true
}

func (r *reader) addMessage(m *message, key string, at checkpoint.Time) bool {
	var content agent.Text
	// A message without content has no text.
	_ = checkpoint.Decode(m.Content, &content)
	switch m.Role {
	case "user":
		r.Prompt(asTyped(content.String()), key, at)
	case "assistant":
		r.addReply(m, content.String(), key, at)
	case "toolResult":
		r.addResult(m, content.String(), at)
		// A tool does not say which model it asked.
		r.OfSubagent().Use(key, r.responseOf(spend{Model: "unknown", Usage: m.Usage}, at))
	case "bashExecution":
		if !m.IsHidden {
			r.Prompt("<bash-input>"+m.Command+"</bash-input>\n<bash-stdout>"+m.Output+"</bash-stdout>", key, at)
		}
	case "custom", "hookMessage":
		r.Notice(content.String(), key, at)
	case "system":
	default:
		return false
	}
	return true
}

func (r *reader) addReply(m *message, said, key string, at checkpoint.Time) {
	r.addPending()
	r.chosen = m.spend
	r.Reply(said, key, at)
	r.use(m.spend, key, at)
	switch {
	case m.StopReason == "aborted" || m.StopReason == "error" && strings.HasSuffix(m.Error, " was aborted"):
		r.Interrupted(key, at)
	case m.StopReason == "error":
		r.Broke(m.Error, key, at)
	default:
		r.pending = callsIn(m.Content, at)
	}
}

// planProviders are reached only with a subscription.
var planProviders = []string{"openai-codex", "github-copilot"}

func (r *reader) use(s spend, key string, at checkpoint.Time) { r.Use(key, r.responseOf(s, at)) }

func (r *reader) responseOf(s spend, at checkpoint.Time) checkpoint.Response {
	n := cmp.Or(s.Usage, &usage{})
	response := checkpoint.Response{At: at, Copied: at < r.forked, AgentCost: max(n.Cost.Total, 0)}
	response.Model, response.Subscription = s.Model, slices.Contains(planProviders, s.Provider)
	response.Tokens = checkpoint.Tokens{Input: n.Input, Output: n.Output, CacheRead: n.CacheRead, CacheWrite: n.CacheWrite}
	response.CacheWrite1h = min(max(n.CacheWrite1h, 0), n.CacheWrite)
	return response
}

var (
	skillText    = text.LazyRegexp(`(?s)^<skill name="([^"]+)" location="[^"]*">\n.*?\n</skill>\s*`)
	attachedFile = text.LazyRegexp(`(?s)<file name="([^"]+)">.*?</file>\n`)
)

// asTyped takes back the texts that Pi put in place of /skill:NAME and @FILE.
func asTyped(prompt string) string {
	return attachedFile().ReplaceAllString(skillText().ReplaceAllString(prompt, "/skill:$1 "), "@$1 ")
}
