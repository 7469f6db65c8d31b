package session

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// RoleTool is the role of a tool call with its result.
const RoleTool = "tool"

// Roles lists what an entry's Role can be.
func Roles() []string { return []string{"user", "assistant", "system", RoleTool, "tool_result"} }

// Entry is a message, or a tool call whose result is its Text.
type Entry struct {
	// Number is its place in the whole conversation, from 1.
	Number  int             `json:"number"`
	Role    string          `json:"role"`
	At      checkpoint.Time `json:"timestamp"`
	Tool    string          `json:"tool,omitzero"`
	Subject string          `json:"subject,omitzero"`
	// Failed says that the call ended in an error, or ran a test or a build that failed. A person's refusal is no failure.
	Failed bool `json:"failed,omitzero"`
	// Outcome is left out for a call that passed. Excerpt has the lines that say why one failed.
	Outcome checkpoint.Outcome `json:"outcome,omitzero"`
	Excerpt string             `json:"excerpt,omitzero"`
	Text    string             `json:"text"`
}

// Entries returns the conversation, with each message once.
func Entries(c *checkpoint.Checkpoint) []Entry { return ConversationOf(c).Entries() }

func (c *Conversation) entries(outputs []string, isResult []bool) []Entry {
	messages, calls := c.Messages, make([]Entry, len(c.ToolCalls))
	for i, call := range c.ToolCalls {
		calls[i] = entryOf(call, outputs[i])
	}
	entries := make([]Entry, 0, len(messages)+len(calls))
	for i, message := range messages {
		for len(calls) > 0 && calls[0].At != 0 && calls[0].At < message.Timestamp {
			entries = append(entries, calls[0])
			calls = calls[1:]
		}
		if !isResult[i] {
			entries = append(entries, Entry{Role: roleOf(messages, i), At: message.Timestamp, Text: message.Text()})
		}
	}
	entries = append(entries, calls...)
	for i := range entries {
		entries[i].Number = i + 1
	}
	return entries
}

// roleOf gives the system a message in the person's name that asks nothing of the agent.
func roleOf(messages []checkpoint.Message, i int) string {
	m := messages[i]
	if m.Role == "user" && m.UUID != "" && (isForProgram(messages, i) || len(requestsIn(m.Text())) == 0) {
		return "system"
	}
	return m.Role
}

func entryOf(call checkpoint.ToolCall, output string) Entry {
	entry := Entry{Role: RoleTool, At: call.Timestamp, Tool: call.Name, Subject: call.Subject(), Text: output}
	if !call.Passed() {
		entry.Failed = call.Outcome == checkpoint.Failed
		entry.Outcome = call.Outcome
		entry.Excerpt = string(call.Excerpt)
	}
	if call.Outcome.ByPerson() && (call.Said != "" || call.Outcome == checkpoint.Declined) {
		// The rest is what the agent's program told its model.
		entry.Text = string(call.Said)
	}
	return entry
}

// EntrySelection picks entries: first by what they are, then by Tail, then by Offset and Limit. Zero values pick all.
type EntrySelection struct {
	Role string
	// Grep matches as text or as a regular expression, in any letter case.
	Grep                string
	Errors              bool
	Tail, Offset, Limit int
}

// EntryPage is some entries of a conversation.
type EntryPage struct {
	ID      string  `json:"id"`
	Entries []Entry `json:"entries"`
	// Total counts the entries that match, before any cut.
	Total int `json:"total"`
	// NextOffset is null on the last page.
	NextOffset checkpoint.Number `json:"next_offset"`
	// Truncated says that the recorder kept only part of the conversation.
	Truncated bool `json:"truncated"`
}

// Select returns the chosen part of a checkpoint's conversation.
func (s EntrySelection) Select(c *checkpoint.Checkpoint) EntryPage {
	needle := text.NewNeedle(s.Grep)
	// What does not compile is plain text.
	pattern, _ := regexp.Compile("(?im)" + s.Grep)
	entries := slices.DeleteFunc(Entries(c), func(e Entry) bool {
		hasRole := s.Role == "" || e.Role == s.Role || s.Role == "tool_result" && e.Role == RoleTool
		hasText := s.Grep == "" || slices.ContainsFunc([]string{e.Tool, e.Subject, e.Text, e.Excerpt}, func(text string) bool {
			return needle.In(text) || pattern != nil && text != "" && pattern.MatchString(text)
		})
		return !hasRole || !hasText || s.Errors && !e.Failed
	})
	page := EntryPage{ID: c.ID, Total: len(entries), Truncated: c.Transcript != nil && c.Transcript.Truncated}
	if s.Tail > 0 {
		entries = entries[max(len(entries)-s.Tail, 0):]
	}
	page.Entries = entries[min(s.Offset, len(entries)):]
	if s.Limit > 0 && len(page.Entries) > s.Limit {
		page.Entries = page.Entries[:s.Limit]
		page.NextOffset = checkpoint.Number(s.Offset + s.Limit)
	}
	return page
}

// Notes say why a page is empty, or less than all.
func (p EntryPage) Notes(c *checkpoint.Checkpoint) (notes []string) {
	switch {
	case c.IsMarker():
		notes = append(notes, "The transcript of "+p.ID+" was forgotten.")
	case c.Transcript == nil && len(c.ToolCalls) == 0:
		notes = append(notes, "No transcript was recorded in "+p.ID+".")
	case p.Total == 0:
		notes = append(notes, "No entry of "+p.ID+" matches.")
	case len(p.Entries) < p.Total:
		notes = append(notes, fmt.Sprintf("Showing %d of %d entries.", len(p.Entries), p.Total))
	}
	if p.Truncated {
		notes = append(notes, fmt.Sprintf("The recorder cut this transcript short (%.80s).",
			cmp.Or(c.Transcript.TruncationReason, "no reason given")))
	}
	return notes
}
