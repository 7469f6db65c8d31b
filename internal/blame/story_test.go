package blame

import (
	"testing"

	"egg-checkpoint/checkpoint"
)

func TestAShortRequestComesWithWhatItAnswers(t *testing.T) {
	const task = "Work out what the auditors want done about the tax, and tell me the options."
	c := &checkpoint.Checkpoint{Transcript: &checkpoint.Transcript{}, ToolCalls: []checkpoint.ToolCall{change(10, "tax.go", "", tax)}}
	for i, said := range [][2]string{
		{"user", "Hello"}, {"user", task}, {"assistant", "Looking."}, {"assistant", "1. Round. 2. Drop."}, {"user", "do 1"}, {"assistant", "Rounding."},
	} {
		message := checkpoint.Message{Role: said[0], Content: checkpoint.Label(said[1]), Timestamp: checkpoint.At(minute(i))}
		c.Transcript.Messages = append(c.Transcript.Messages, message)
	}
	story := StoryOf(c, WorkOf(c).Edits[0].Entry)
	if len(story.Asked) != 2 || story.Asked[0].Text != task || story.Asked[1].Text != "do 1" {
		t.Errorf("asked %+v", story.Asked)
	}
	if story.Offered.Text != "1. Round. 2. Drop." || len(story.Said) != 1 || story.Said[0].Text != "Rounding." {
		t.Errorf("offered %+v, said %+v", story.Offered, story.Said)
	}
	if StoryOf(c, 8) != nil {
		t.Error("an entry past the end has a story")
	}
}
