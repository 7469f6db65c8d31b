package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/blame"
	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/query/question"
	"egg-checkpoint/output"
)

// Blame prints a file's lines, with a heading wherever the session changes.
func Blame(b *question.Blamed, zone *time.Location) output.Document[[]blame.Stretch] {
	return output.Document[[]blame.Stretch]{
		Value:   b.Stretches,
		Records: func() [][]string { return stretchRecords(b.Stretches) },
		Text: func(page *output.Page) {
			digits := len(strconv.Itoa(len(b.Text)))
			for i, stretch := range b.Stretches {
				if i == 0 || stretch.SessionID != b.Stretches[i-1].SessionID {
					page.Line(stretchHeading(page, stretch, zone)...)
				}
				for number := stretch.Start; number <= stretch.End; number++ {
					page.Line(dim(fmt.Sprintf("  %*d  ", digits, number)), code(b.Text[number-1]))
				}
			}
		},
	}
}

func code(line string) output.Span { return output.S(strings.ReplaceAll(line, "\t", "    ")) }

func stretchHeading(page *output.Page, s blame.Stretch, zone *time.Location) []output.Span {
	if s.SessionID == "" {
		return []output.Span{dim("no known session")}
	}
	spans := []output.Span{id(page, string(s.CheckpointID)), output.S("  " + s.At.In(zone).Format(time.DateOnly))}
	if s.Person != "" {
		spans = append(spans, output.S("  "+nameIn(s.Person)))
	}
	return append(spans, output.In(output.Bold, "  "+string(s.Title)))
}

// nameIn leaves the address out of a git identity.
func nameIn(person checkpoint.Label) string {
	name, _, _ := strings.Cut(string(person), " <")
	return name
}

func stretchRecords(stretches []blame.Stretch) [][]string {
	records := [][]string{{"start", "end", "session_id", "checkpoint_id", "commit_sha", "entry", "timestamp", "link", "person", "title"}}
	for _, s := range stretches {
		records = append(records, []string{
			strconv.Itoa(s.Start), strconv.Itoa(s.End), string(s.SessionID), string(s.CheckpointID), string(s.Commit),
			s.Entry.String(), s.At.String(), string(s.Link), string(s.Person), string(s.Title),
		})
	}
	return records
}

// toldStretch is the stretch of one line, with its story.
type toldStretch struct {
	blame.Stretch
	Story *blame.Story `json:"story"`
}

// Story tells how one line came to be.
func Story(b *question.Blamed, zone *time.Location) output.Document[[]toldStretch] {
	s := b.Stretches[0]
	return output.Document[[]toldStretch]{
		Value:   []toldStretch{{s, b.Story}},
		Records: func() [][]string { return stretchRecords(b.Stretches) },
		Text: func(page *output.Page) {
			page.Line(output.In(output.Bold, fmt.Sprintf("%s:%d  ", b.File, b.Line)), code(strings.TrimSpace(b.Text[b.Line-1])))
			field := func(label, value string) {
				if value != "" {
					page.Field(dim(fmt.Sprintf("%-9s", label)), output.S(value))
				}
			}
			field("Session", string(s.Title))
			field("Person", string(s.Person))
			if s.At != 0 {
				field("Written", s.At.In(zone).Format("2006-01-02 15:04 MST")+", "+linkWords[string(s.Link)])
			}
			field("Commit", shortSHA(s.Commit))
			if b.Story != nil {
				tellStory(page, b.Story, string(s.CheckpointID))
			}
		},
	}
}

func tellStory(page *output.Page, story *blame.Story, checkpointID string) {
	quote := func(title string, entries []conversation.Entry) {
		for i, entry := range entries {
			if i == 0 {
				page.Heading(title)
			} else {
				page.Gap()
			}
			page.Quote("  ", entry.Text)
		}
	}
	quote("Asked", story.Asked)
	quote("The agent said", story.Said)
	// The transcript opens a little before the edit.
	first := story.Edit.Number
	if len(story.Said) > 0 {
		first = max(story.Said[len(story.Said)-1].Number, first-5)
	}
	page.Heading("Read on", dim(fmt.Sprintf("  the edit is entry %d", story.Edit.Number)))
	page.Unwrapped(fmt.Sprintf("  egg-checkpoint transcript %s --offset %d --limit 20\n", id(page, checkpointID).Text, first-1))
}
