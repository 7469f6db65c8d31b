package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// Blame lists the sessions that wrote a file, and then prints its lines, each beside its session's checkpoint.
func Blame(b *ask.Blamed, zone *time.Location) output.Document[[]blame.Stretch] {
	return output.Document[[]blame.Stretch]{
		Value:   b.Stretches,
		Records: func() [][]string { return stretchRecords(b.Stretches) },
		Text: func(page *output.Page) {
			width := listWriters(page, b.Stretches, zone)
			digits := len(strconv.Itoa(len(b.Text)))
			for _, stretch := range b.Stretches {
				gutter := dim("-")
				if stretch.SessionID != "" {
					gutter = id(page, string(stretch.CheckpointID))
				}
				gutter.Text = fmt.Sprintf("%-*s", width, gutter.Text)
				for number := stretch.Start; number <= stretch.End; number++ {
					page.Line(gutter, dim(fmt.Sprintf("  %*d  ", digits, number)), code(b.Text[number-1]))
				}
			}
		},
	}
}

func code(line string) output.Span { return output.S(strings.ReplaceAll(line, "\t", "    ")) }

// listWriters prints a line for each checkpoint, the one with the most lines first. It returns the width of their ids.
func listWriters(page *output.Page, stretches []blame.Stretch, zone *time.Location) (width int) {
	var writers []blame.Stretch
	lines := map[checkpoint.Label]int{}
	for _, s := range stretches {
		if lines[s.CheckpointID] == 0 && s.SessionID != "" {
			writers, width = append(writers, s), max(width, len(id(page, string(s.CheckpointID)).Text))
		}
		lines[s.CheckpointID] += s.End - s.Start + 1
	}
	if len(writers) == 0 {
		return 1
	}
	slices.SortStableFunc(writers, func(a, b blame.Stretch) int { return lines[b.CheckpointID] - lines[a.CheckpointID] })
	countWidth := len(text.Plural(max(lines[""], lines[writers[0].CheckpointID]), "line"))
	count := func(of checkpoint.Label) output.Span {
		return dim(fmt.Sprintf("  %*s  ", countWidth, text.Plural(lines[of], "line")))
	}
	for _, s := range writers {
		about := strings.TrimSpace(s.At.In(zone).Format(time.DateOnly) + "  " + nameIn(s.Person))
		page.Line(id(page, string(s.CheckpointID)), count(s.CheckpointID), output.S(about), output.In(output.Bold, "  "+string(s.Title)))
	}
	if lines[""] > 0 {
		page.Line(dim(fmt.Sprintf("%-*s", width, "-")), count(""), dim("no known session"))
	}
	page.Gap()
	return width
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
	Story   *blame.Story `json:"story"`
	Subject string       `json:"commit_subject,omitzero"`
	Reason  string       `json:"commit_message,omitzero"`
}

// Story tells how one line came to be.
func Story(b *ask.Blamed, zone *time.Location) output.Document[[]toldStretch] {
	s := b.Stretches[0]
	return output.Document[[]toldStretch]{
		Value:   []toldStretch{{s, b.Story, b.Subject, b.Reason}},
		Records: func() [][]string { return stretchRecords(b.Stretches) },
		Text: func(page *output.Page) {
			page.Line(output.In(output.Bold, fmt.Sprintf("%s:%d  ", b.File, b.Line)), code(strings.TrimSpace(b.Text[b.Line-1])))
			field := func(label, value string) {
				if value != "" {
					page.Field(dim(fmt.Sprintf("%-9s", label)), output.S(value))
				}
			}
			field("Title", string(s.Title))
			field("Session", string(s.SessionID))
			field("Person", string(s.Person))
			if s.At != 0 {
				field("Written", s.At.In(zone).Format("2006-01-02 15:04 MST")+", "+linkWords[string(s.Link)])
			}
			field("Commit", strings.TrimSpace(shortSHA(s.Commit)+"  "+b.Subject))
			if b.Reason != "" {
				page.Heading("The commit says")
				page.Quote("  ", b.Reason)
			}
			if b.Story != nil {
				tellStory(page, b.Story, string(s.CheckpointID))
			}
		},
	}
}

// storyPart is one quote of a story, under its heading.
type storyPart struct {
	heading string
	session.Entry
}

// partsOf returns a story's quotes in the order in which they were said.
func partsOf(story *blame.Story) (parts []storyPart) {
	add := func(heading string, entry *session.Entry) {
		if entry != nil {
			parts = append(parts, storyPart{heading, *entry})
		}
	}
	for i := range story.Asked {
		add("Asked", &story.Asked[i])
	}
	add("The agent offered", story.Offered)
	for i := range story.Said {
		add("The agent said", &story.Said[i])
	}
	if story.BySubagent {
		add("The subagent's task", story.Task)
	} else {
		add("A program's task", story.Task)
	}
	add("The agent reported", story.Reported)
	slices.SortStableFunc(parts, func(a, b storyPart) int { return a.Number - b.Number })
	if plan := story.Plan; plan != nil {
		at := slices.IndexFunc(append(parts, storyPart{Entry: session.Entry{At: plan.At}}), func(p storyPart) bool { return p.At >= plan.At })
		parts = slices.Insert(parts, at, storyPart{"The accepted plan", session.Entry{Text: plan.Text}})
	}
	return parts
}

func tellStory(page *output.Page, story *blame.Story, checkpointID string) {
	heading := ""
	for _, part := range partsOf(story) {
		if part.heading == heading {
			page.Gap()
		} else {
			page.Heading(part.heading)
		}
		heading = part.heading
		page.Quote("  ", part.Text)
	}
	if story.BySubagent && story.Task == nil {
		page.Heading("A subagent made the edit", dim("  its task is not known"))
	}
	// The transcript opens a little before the edit.
	first := max(story.Edit.Number-5, 1)
	if len(story.Said) > 0 {
		first = max(story.Said[len(story.Said)-1].Number, first)
	}
	page.Heading("Read on", dim(fmt.Sprintf("  the edit is entry %d", story.Edit.Number)))
	page.Unwrapped(fmt.Sprintf("  egg-checkpoint transcript %s --offset %d --limit 20\n", id(page, checkpointID).Text, first-1))
}
