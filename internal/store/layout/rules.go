package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
)

// This file checks the rules of format 2.0. Our own reader is far more lenient, but egg's Python tool is not:
// one summary that breaks a rule makes it take the whole store for empty. So we write nothing that does.

// breaches collects the distinct rules that something breaks.
type breaches []string

func (b *breaches) unless(holds bool, format string, args ...any) {
	if holds {
		return
	}
	if message := fmt.Sprintf(format, args...); !slices.Contains(*b, message) {
		*b = append(*b, message)
	}
}

// ValidSHA reports whether text is 7 to 40 lower-case hex digits.
func ValidSHA(text string) bool {
	return len(text) >= 7 && len(text) <= 40 && strings.Trim(text, "0123456789abcdef") == ""
}

// Tidy returns a header without the optional values that break the rules, and says which those were.
func Tidy(h checkpoint.Header) (tidied checkpoint.Header, problems []string) {
	drop := func(field *checkpoint.Label, valid bool, problem string) {
		if *field != "" && !valid {
			*field, problems = "", append(problems, problem)
		}
	}
	drop(&h.CommitSHA, ValidSHA(string(h.CommitSHA)), "commit_sha is not 7 to 40 lower-case hex digits")
	drop(&h.Repo, checkpoint.ValidateRepo(string(h.Repo)) == nil, "repo is not owner/name")
	drop(&h.Status, slices.Contains(checkpoint.Statuses(), string(h.Status)), "session_status is not one of the format's")
	drop(&h.Phase, slices.Contains(checkpoint.Phases(), string(h.Phase)), "pipeline_phase is not one of the format's")
	h.Issue, h.PR = max(h.Issue, 0), max(h.PR, 0)
	return h, problems
}

// nullable holds the fields whose null, or zero, our own types cannot tell from their absence.
type nullable struct {
	Issue         *int64         `json:"issue_number"`
	PR            *int64         `json:"pr_number"`
	AgentType     jsontext.Value `json:"agent_type"`
	MessageCount  jsontext.Value `json:"message_count"`
	ToolCallCount jsontext.Value `json:"tool_call_count"`
	TotalTokens   jsontext.Value `json:"total_tokens"`
	FileCount     jsontext.Value `json:"files_touched_count"`
	Files         jsontext.Value `json:"files_touched"`
	ToolCalls     jsontext.Value `json:"tool_calls"`
	AgentMessages jsontext.Value `json:"inter_agent_messages"`
}

// CheckSummary lists the rules that a stored summary, or the top of a stored checkpoint, breaks.
func CheckSummary(header checkpoint.Header, stored []byte) []string {
	_, problems := Tidy(header)
	found := breaches(problems)
	found.unless(slices.Contains(checkpoint.Triggers(), header.Trigger), "trigger_type is not one of the format's")
	var n nullable
	found.unless(checkpoint.Decode(stored, &n) == nil, "a field has the wrong type")
	found.unless((n.Issue == nil || *n.Issue >= 1) && (n.PR == nil || *n.PR >= 1), "issue_number and pr_number must be at least 1")
	for name, value := range map[string]jsontext.Value{
		"agent_type": n.AgentType, "message_count": n.MessageCount, "tool_call_count": n.ToolCallCount, "total_tokens": n.TotalTokens,
		"files_touched_count": n.FileCount, "files_touched": n.Files, "tool_calls": n.ToolCalls, "inter_agent_messages": n.AgentMessages,
	} {
		found.unless(value.Kind() != 'n', "%s is null", name)
	}
	slices.Sort(found)
	return found
}

// Check lists the rules that a stored checkpoint breaks.
func Check(c *checkpoint.Checkpoint, stored []byte) []string {
	found := breaches(CheckSummary(c.Header, stored))
	found.unless(c.PushSHA == "" || ValidSHA(string(c.PushSHA)), "push_sha is not 7 to 40 lower-case hex digits")
	found.unless(c.Session.ID != "" && c.Session.StartedAt != 0 && c.SessionStartedAt != 0,
		"session, its session_id or a start time is missing")
	if c.Transcript != nil {
		found.unless(c.Transcript.Messages != nil || c.Transcript.MessageCount == 0, "transcript.messages is null")
		for _, m := range c.Transcript.Messages {
			found.unless(m.Timestamp != 0 && slices.Contains([]string{"user", "assistant", "system", "tool_result"}, m.Role),
				"a message lacks a known role or a timestamp")
		}
	}
	for _, f := range c.Files {
		found.unless(f.Path != "" && (f.Changes() || slices.Contains([]string{"read", "glob", "grep"}, f.Operation)),
			"a file lacks a path or a known operation")
	}
	for _, call := range c.ToolCalls {
		found.unless(call.Name != "" && call.Timestamp != 0, "a tool call lacks a name or a timestamp")
		found.unless(len(call.Parameters) == 0 || call.Parameters[0] == '{', "a tool call's parameters are not an object")
	}
	for _, m := range c.AgentMessages {
		found.unless(m.ID != "" && m.Pipeline != "" && m.From != "" && m.To != "" && m.Type != "" && m.Timestamp != 0,
			"a message between agents lacks a required field")
	}
	return found
}
