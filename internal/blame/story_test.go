package blame

import (
	"fmt"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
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
	story := StoryOf(c, WorkOf(session.ConversationOf(c)).Edits[0].Entry, Topic{file: "tax.go"})
	if len(story.Asked) != 2 || story.Asked[0].Text != task || story.Asked[1].Text != "do 1" {
		t.Errorf("asked %+v", story.Asked)
	}
	if story.Offered.Text != "1. Round. 2. Drop." || len(story.Said) != 1 || story.Said[0].Text != "Rounding." {
		t.Errorf("offered %+v, said %+v", story.Offered, story.Said)
	}
	if StoryOf(c, 8, Topic{}) != nil {
		t.Error("an entry past the end has a story")
	}
}

// storyAfter tells the story of an edit to tax.go at minute 10, which some messages and calls stand around.
func storyAfter(edit checkpoint.ToolCall, calls []checkpoint.ToolCall, messages ...checkpoint.Message) *Story {
	c := &checkpoint.Checkpoint{Transcript: &checkpoint.Transcript{Messages: messages}, ToolCalls: append(calls, edit)}
	c.Files = []checkpoint.FileOperation{{Path: "tax.go", Operation: "edit", Timestamp: edit.Timestamp}}
	return StoryOf(c, WorkOf(session.ConversationOf(c)).Edits[0].Entry, TopicOf("tax.go", []string{"func Tax(cents int, country string)"}, 1))
}

func saidAt(at int, role, said string) checkpoint.Message {
	return checkpoint.Message{Role: role, Content: checkpoint.Label(said), Timestamp: checkpoint.At(minute(at)), UUID: "u"}
}

func TestAGoAheadLeadsToWhatThePlanSaysOfTheLine(t *testing.T) {
	plan := "My plan, for the auditors:\n" + strings.Repeat("- Tidy something else.\n", 80) + "- In tax.go, round for each country."
	accepted := []checkpoint.Message{saidAt(1, "assistant", plan), saidAt(2, "user", "go ahead")}
	story := storyAfter(change(10, "tax.go", "", tax), nil, append(accepted, saidAt(11, "assistant", strings.Repeat("It rounds. ", 20)))...)
	if story.Plan == nil || story.Offered != nil || story.Reported == nil {
		t.Fatalf("got %+v", story)
	}
	if got := story.Plan.Text; !strings.HasPrefix(got, "My plan, for the auditors") || !strings.HasSuffix(got, "round for each country.") {
		t.Errorf("the plan is %q", got)
	}
	accepted[0].Content = "My plan:\n1. Menu\n2. Footer\n3. Logo"
	other := saidAt(10, "user", "Now for something else: the auditors want the amounts rounded half up.")
	edit := change(12, "tax.go", "", tax)
	c := &checkpoint.Checkpoint{Transcript: &checkpoint.Transcript{Messages: append(accepted, other)}, ToolCalls: []checkpoint.ToolCall{edit}}
	c.Files = []checkpoint.FileOperation{{Path: "menu.js", Operation: "edit", Timestamp: checkpoint.At(minute(3))}}
	if story := StoryOf(c, 4, Topic{file: "tax.go"}); story.Plan != nil {
		t.Errorf("an edit for a later request has the plan %+v", story.Plan)
	}
}

func TestADelegatedEditHasItsOwnSubagentsTask(t *testing.T) {
	edit := change(10, "tax.go", "", tax)
	edit.Subagent = true
	for _, c := range []struct {
		tasks []string
		// firstEnds is the minute of the first subagent's report.
		firstEnds int
		want      string
	}{
		{[]string{"Read tax.go", "Round half up"}, 4, "Round half up"},
		{[]string{"Round in tax.go", "Fix the menu"}, 20, "Round in tax.go"},
		{[]string{"Round half up", "Fix the menu"}, 20, ""},
	} {
		var calls []checkpoint.ToolCall
		for i, task := range c.tasks {
			calls = append(calls, checkpoint.ToolCall{
				Name: "Agent", Parameters: fmt.Appendf(nil, `{"prompt":%q}`, task), Result: checkpoint.Label(fmt.Sprint("Report ", i)),
				Timestamp: checkpoint.At(minute(i + 1)),
			})
		}
		story := storyAfter(edit, calls, saidAt(0, "user", "Continue."), saidAt(c.firstEnds, "tool_result", "Report 0"))
		if got := story.Task; !story.BySubagent || (got == nil) != (c.want == "") || got != nil && got.Text != c.want {
			t.Errorf("%q: got the task %+v", c.tasks, got)
		}
	}
}

func TestLinesThatWereWrittenAgainHaveTheStoryOfTheFirstTime(t *testing.T) {
	lines := committed(30, "tax.go", tax)
	again := sessionNamed("a", change(10, "tax.go", "", tax), change(20, "tax.go", "", tax))
	other := sessionNamed("a", change(10, "tax.go", "", refund), change(20, "tax.go", "", tax))
	if first, only := FirstWriting(lines, []SessionWork{again}, 2), FirstWriting(lines, []SessionWork{other}, 2); first != 1 || only != 2 {
		t.Errorf("got the entries %d and %d", first, only)
	}
}
