package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/snapshot"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// Show tells what one checkpoint's agent was asked, how it ended, what it changed and what it cost.
// spent is the run's total up to the checkpoint.
func Show(shown *ask.Found, spent cost.Line, snapshots []snapshot.Snapshot, zone *time.Location) output.Document[json.RawMessage] {
	c := shown.Checkpoint
	return output.Document[json.RawMessage]{
		Value:   shown.JSON,
		Records: func() [][]string { return summaryRecords([]summary.Row{{Summary: summary.Of(c)}}, "") },
		Text: func(page *output.Page) {
			showHeader(page, c, spent, zone)
			conversation := session.ConversationOf(c)
			showDigest(page, session.DigestOf(conversation), conversation.Messages)
			if len(snapshots) > 0 {
				page.Heading("Snapshots on this machine")
			}
			for _, s := range snapshots {
				page.Field(output.In(output.Cyan, "  "+s.ID+"  "), output.S(s.Target+", "+s.Reason))
			}
			if c.Transcript == nil && !c.IsMarker() {
				page.Gap()
				page.Line(dim("No transcript was recorded."))
			}
		},
	}
}

func showHeader(page *output.Page, c *checkpoint.Checkpoint, spent cost.Line, zone *time.Location) {
	field := func(label string, value output.Span) {
		if value.Text != "" {
			page.Field(dim(fmt.Sprintf("%-9s", label)), value)
		}
	}
	page.Line(output.In(output.Bold, c.ID))
	about := summary.Of(c)
	if summary.IsPersonal(&about.Header) {
		field("Title", output.S(string(about.Title)))
	}
	field("Person", output.S(string(about.Person)))
	field("Agent", output.S(join(cmp.Or(knownRole(c.Role()), string(about.Program)), labelled("phase ", string(c.Phase)),
		string(c.Session.Model))))
	if stop := ask.StopOf(c); stop != "" {
		field("Ended", output.In(output.Yellow, "unfinished, stopped "+string(stop)))
	} else if c.Status != "" {
		field("Ended", status(string(c.Status)))
	} else if c.Trigger == checkpoint.TriggerCommit {
		field("Ended", output.S("not yet, at this commit"))
	}
	field("Commit", output.S(string(c.CommitSHA)))
	field("Work", output.S(join(labelled("pipeline ", string(c.Pipeline)), labelled("issue ", c.Issue.String()),
		labelled("PR ", c.PR.String()))))
	field("Where", output.S(join(string(c.Repo), labelled("branch ", string(c.Branch)))))
	field("Session", output.S(c.SessionID))
	created := c.CreatedAt.In(zone)
	at := created.Format("2006-01-02 15:04:05 MST")
	if started := c.Session.StartedAt; started != 0 && started <= c.CreatedAt {
		at += ", " + text.Age(created.Sub(started.In(zone))) + " into the run"
	}
	field("When", output.S(at))
	if c.Usage == nil {
		field("Cost", output.S("no usage was recorded"))
		return
	}
	remarks := []string{PricedAs(spent) + " for the run up to here"}
	if spent.ByAgent > 0 {
		remarks = append(remarks, text.Money(spent.ByAgent)+" of it by the agent's own figure")
	}
	if spent.LowerBound && spent.Cost > 0 {
		remarks = append(remarks, "a lower bound")
	}
	field("Cost", output.S(join(remarks...)))
	field("Tokens", output.S(fmt.Sprintf("%s in, %s out, %s cache read, %s cache write",
		rough(spent.Input), rough(spent.Output), rough(spent.CacheRead), rough(spent.CacheWrite))))
}

// PricedAs spells a cost, with a "~" if some of it is the agent's own figure, and a "+" if it leaves something out.
func PricedAs(line cost.Line) string {
	switch {
	case line.Cost == 0 && len(line.Unpriced) > 0:
		return "unpriced"
	case line.Cost == 0 && line.LowerBound:
		return "unknown"
	}
	amount := text.Money(line.Cost)
	if line.ByAgent > 0 {
		amount = "~" + amount
	}
	if line.LeavesOut() {
		amount += "+"
	}
	return amount
}

const longestRequest = 700

// taskHeadings keep what others wrote from passing for the person's words.
var taskHeadings = map[session.Author]string{
	session.ByPerson: "Asked", session.ByAgent: "The plan that was accepted", session.ByProgram: "The task, from a program",
}

func showDigest(page *output.Page, gist session.Digest, messages []checkpoint.Message) {
	quotes := func(title string, texts ...string) {
		if len(texts) > 0 && texts[0] != "" {
			page.Heading(title)
			for _, text := range texts {
				page.Quote("  ", text)
			}
		}
	}
	first := session.FirstRequest(messages)
	quotes(taskHeadings[first.Author], gist.Task)
	for _, request := range slices.Backward(session.Prompts(messages, 0)) {
		if request.Text == first.Text {
			break
		} else if session.SaysSomething(request.Text) {
			quotes("Last asked", text.Clip(request.Text, longestRequest))
			break
		}
	}
	quotes("Last word", gist.LastWord)
	quotes("The transcript was cut short", gist.Truncated)
	quotes("Open errors", gist.Errors...)
	showChanged(page, gist.Changed)
	showFailures(page, gist)
}

func leftOut(page *output.Page, count int) {
	if count > 0 {
		page.Line(dim(fmt.Sprintf("  and %d more (--json has them all)", count)))
	}
}
