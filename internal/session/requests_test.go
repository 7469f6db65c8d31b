package session

import (
	"slices"
	"testing"

	"egg-checkpoint/checkpoint"
)

func TestWhoWroteARequest(t *testing.T) {
	const footer = "\n\nIf you need specific details from before exiting plan mode, read a.jsonl"
	for message, want := range map[string][]Prompt{
		"Tool loaded.":                                nil,
		"Tool loaded. Now use it.":                    {{Text: "Tool loaded. Now use it."}},
		"Operation stopped by hook: try again":        nil,
		"You are wrong.\n\n# Task\nLook again.":       {{Text: "You are wrong.\n\n# Task\nLook again."}},
		`"Fix \"total\""`:                             {{Text: `Fix "total"`}},
		`"total" or "sum"`:                            {{Text: `"total" or "sum"`}},
		"Implement the following plan:\n# A" + footer: {{Text: "# A", Author: ByAgent}},
		"Implement the following plan:\n# A" + footer + "\n\nUser feedback on this plan: No tests.": {
			{Text: "# A", Author: ByAgent}, {Text: "No tests."},
		},
		"# Context\n\nYou are Sample, an agent.\n\n# User Request\n\nFix it.": {{Text: "Fix it."}},
		"<!-- job 1 -->\nYou are a worker.\n\nTask:\nFix it.":                 {{Text: "Fix it.", Author: ByProgram}},
	} {
		if got := Requests([]checkpoint.Message{{Role: "user", Content: checkpoint.Label(message), UUID: "u"}}, 0); !slices.Equal(got, want) {
			t.Errorf("%q gives %+v", message, got)
		}
	}
}

func TestThePointerWithANotificationIsTheSystems(t *testing.T) {
	c := &checkpoint.Checkpoint{Transcript: &checkpoint.Transcript{Messages: []checkpoint.Message{
		{Role: "system", Content: "<task-notification>a</task-notification>", UUID: "a", Timestamp: 1},
		{Role: "user", Content: "The rest is at: /tmp/a.output", UUID: "b", Timestamp: 1},
		{Role: "user", Content: "Read this: /tmp/notes.md", UUID: "c", Timestamp: 2},
	}}}
	if got := Prompts(c.Transcript.Messages, 0); len(got) != 1 || got[0].At != 2 {
		t.Errorf("the person typed %+v", got)
	}
	if entries := Entries(c); entries[1].Role != "system" || entries[2].Role != "user" {
		t.Errorf("got the entries %+v", entries)
	}
}

func TestTheProgramsWordsAtADeclinedQuestionAreNotThePersons(t *testing.T) {
	call := checkpoint.ToolCall{Name: "AskUserQuestion", Outcome: checkpoint.Declined, Said: "The user wants to clarify these questions. Ask."}
	c := &checkpoint.Checkpoint{ToolCalls: []checkpoint.ToolCall{call}}
	if said, entry := ConversationOf(c).ToolCalls[0].Said, Entries(c)[0]; said != "" || entry.Text != "" {
		t.Errorf("the person said %q, and the entry has %q", said, entry.Text)
	}
}
