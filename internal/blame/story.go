package blame

import (
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
)

// Story is the part of a conversation that led to an edit. Each text is cut to a few paragraphs.
type Story struct {
	// Asked has what the person last said before the edit. If that is only a few words, it starts with what they said before.
	Asked []session.Entry `json:"asked"`
	// Offered is what the agent had said before the last of those, if that is only a few words, such as "do 1 and 3".
	Offered *session.Entry `json:"offered,omitzero"`
	// Said has the agent's last words since then.
	Said []session.Entry `json:"said"`
	Edit session.Entry   `json:"edit"`
}

const (
	// shortRequest is the length under which a request, such as "yes, do that", leans on an earlier one.
	shortRequest = 60
	maxRequests  = 3
	// shortRemark is the same for the agent, whose "Now the tests:" says little.
	shortRemark = 120
	maxRemarks  = 2
	longestText = 900
)

// StoryOf tells what led to an entry of a checkpoint's conversation. It returns nil if there is no such entry.
func StoryOf(c *checkpoint.Checkpoint, number int) *Story {
	entries := session.Entries(c)
	if number < 1 || number > len(entries) {
		return nil
	}
	story := &Story{Edit: entries[number-1], Asked: []session.Entry{}, Said: []session.Entry{}}
	story.Edit.Text = ""
	for _, entry := range slices.Backward(entries[:number-1]) {
		switch {
		case entry.Role == "user" && wantsMore(story.Asked, shortRequest, maxRequests):
			entry.Text = session.LastRequest([]checkpoint.Message{{Role: entry.Role, Content: checkpoint.Label(entry.Text)}})
			story.Asked = prepend(story.Asked, entry)
		case entry.Role == "assistant" && len(story.Asked) == 0 && wantsMore(story.Said, shortRemark, maxRemarks):
			story.Said = prepend(story.Said, entry)
		case entry.Role == "assistant" && len(story.Asked) == 1 && len(story.Asked[0].Text) < shortRequest && story.Offered == nil:
			entry.Text = text.Clip(entry.Text, longestText)
			story.Offered = &entry
		}
	}
	return story
}

func wantsMore(found []session.Entry, brief, most int) bool {
	return len(found) == 0 || len(found) < most && len(found[0].Text) < brief
}

func prepend(entries []session.Entry, entry session.Entry) []session.Entry {
	entry.Text = text.Clip(entry.Text, longestText)
	if entry.Text == "" {
		return entries
	}
	return slices.Insert(entries, 0, entry)
}
