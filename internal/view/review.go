package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/review"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// Review shows the verdict on a change, then its findings, commits and sessions.
func Review(answer *ask.Reviewed) output.Document[*ask.Reviewed] {
	return output.Document[*ask.Reviewed]{
		Value:   answer,
		Text:    func(page *output.Page) { showReview(page, answer) },
		Records: func() [][]string { return reviewRecords(answer) },
	}
}

// verdictWords has the headline of each verdict.
var verdictWords = map[review.Kind]string{
	review.Passed:    "Tests passed after the last edit",
	review.Failed:    "Tests are still failing",
	review.Stale:     "The last edit was not tested",
	review.NotRun:    "No tests were run",
	review.Unknown:   "The record cannot tell whether tests pass",
	review.NotNeeded: "Only prose changed, so no tests are needed",
}

func styleOf(kind review.Kind) output.Style {
	switch kind {
	case review.Passed:
		return output.Green
	case review.NotNeeded:
		return output.Dim
	case review.Failed, review.Claim, review.TestDisabled:
		return output.Red
	}
	return output.Yellow
}

func showReview(page *output.Page, answer *ask.Reviewed) {
	page.Line(output.In(output.Bold, answer.Change+"  "), output.In(styleOf(answer.Tests), verdictWords[answer.Tests]))
	page.Paragraph(reviewTotals(answer, somePeople(answer.People)))
	if run := answer.Run; run != nil && run.Outcome == checkpoint.Passed {
		page.Line(dim("Last pass  "), cited(page, run.Citation), output.S(hooksOf(run)+inOneLine(run.Command)))
	}
	showSome(page, "Findings", answer.Findings, 6, showFinding)
	showSome(page, "Commits, as tested when they were made", answer.Commits, 10, showReviewedCommit)
	showSome(page, "Sessions", answer.Sessions, 6, showReviewedSession)
	if at := slices.IndexFunc(answer.Findings, func(f review.Finding) bool { return f.Entry > 0 }); at >= 0 {
		first := answer.Findings[at]
		page.Gap()
		page.Line(dim(fmt.Sprintf("egg-checkpoint transcript %s --offset %d --limit 20", id(page, first.CheckpointID).Text, first.Entry-1)))
	}
}

// showSome lists the first few items in a terminal, and all in a pipe.
func showSome[T any](page *output.Page, title string, items []T, most int, show func(*output.Page, *T)) {
	if len(items) == 0 {
		return
	}
	if page.Width == 0 || len(items) == most+1 {
		most = len(items)
	}
	page.Heading(title)
	for i := range min(len(items), most) {
		show(page, &items[i])
	}
	moreInTranscript(page, len(items)-most, "a pipe gets them all")
}

func reviewTotals(answer *ask.Reviewed, people string) string {
	parts := []string{text.Plural(len(answer.Commits), "commit"), text.Plural(len(answer.SessionIDs), "session") + labelled(" by ", people)}
	if lines := answer.Lines; lines != nil && lines.Added > 0 {
		parts = append(parts, fmt.Sprintf("%d%% of %s traced to agents", 100*lines.ByAgents/lines.Added, text.Plural(lines.Added, "added line")))
	}
	if spent := text.Money(answer.Cost); answer.Cost > 0 && (answer.LowerBound || len(answer.Unpriced) > 0) {
		parts = append(parts, "at least "+spent)
	} else if answer.Cost > 0 {
		parts = append(parts, spent)
	}
	return join(parts...)
}

// cited is the checkpoint and the entry at which `transcript` shows something.
func cited(page *output.Page, at review.Citation) output.Span {
	if at.CheckpointID == "" {
		return output.S("")
	}
	return output.In(output.Cyan, id(page, at.CheckpointID).Text+labelled(" #", at.Entry.String())+"  ")
}

// kindWidth is that of the longest kind of finding, and the gap after it.
const kindWidth = len(review.HooksSkipped) + 2

func showFinding(page *output.Page, finding *review.Finding) {
	indent := strings.Repeat(" ", 2+kindWidth)
	page.Field(output.In(styleOf(finding.Kind), fmt.Sprintf("  %-*s", kindWidth, finding.Kind)), output.S(finding.Message))
	subject := join(labelled("commit ", shortSHA(checkpoint.Label(finding.CommitSHA))), finding.Path)
	subject = cmp.Or(subject, inOneLine(finding.Command))
	if finding.CheckpointID+subject != "" {
		page.Line(output.S(indent), cited(page, finding.Citation), output.S(subject))
	}
	if quoted := cmp.Or(finding.Said, failure.Headline(finding.Excerpt)); quoted != "" {
		page.Line(dim(indent+"> "), output.S(quoted))
	}
	if finding.Kind != review.Failed || len(finding.Tests) > 1 {
		if tests := someOf(finding.Tests, func(test string) string { return test }); tests != "" {
			page.Line(dim(indent+"failed: "), output.S(tests))
		}
	}
	if len(finding.MetBefore) > 0 {
		sessions := someOf(finding.MetBefore, func(session string) string { return shortSession(page, session) })
		page.Line(dim(indent + metBefore(finding) + ": " + sessions))
	}
}

func metBefore(finding *review.Finding) string {
	return text.Plural(len(finding.MetBefore), "other session") + " met this before the change began"
}

// shortSession is whole in a pipe, and for an id that a person chose.
func shortSession(page *output.Page, session string) string {
	const start = 8
	if page.Width == 0 || len(session) < checkpoint.LongSessionID || strings.Trim(session[:start], "0123456789abcdef") != "" {
		return session
	}
	return session[:start]
}

// someOf spells the first few names, and counts the rest.
func someOf(names []string, spell func(string) string) string {
	const named = 3
	var spelled []string
	for _, name := range names[:min(len(names), named)] {
		spelled = append(spelled, spell(name))
	}
	if more := len(names) - named; more > 0 {
		spelled = append(spelled, fmt.Sprintf("and %d more", more))
	}
	return join(spelled...)
}

func showReviewedCommit(page *output.Page, commit *review.CommitReview) {
	verdict := output.In(styleOf(commit.Tests), fmt.Sprintf("%-*s", len(review.NotNeeded), commit.Tests))
	sha, subject := output.S(fmt.Sprintf("  %-7s  ", shortSHA(commit.SHA))), output.S(labelled("  ", string(commit.Subject)))
	if len(commit.SessionIDs) == 0 {
		page.Line(sha, verdict, dim("  (no session)"), subject)
		return
	}
	if subject.Text == "" {
		verdict.Text = string(commit.Tests)
	}
	page.Line(sha, verdict, subject)
}

func showReviewedSession(page *output.Page, session *review.Participant) {
	who := cmp.Or(knownRole(session.Role), checkpoint.PersonName(session.Person))
	if session.Tested && !session.Wrote {
		who = join(who, "only tested")
	}
	asked := cmp.Or(string(session.Title), session.Asked)
	page.Line(output.S("  "), id(page, session.CheckpointID), dim(labelled("  ", who)), output.S("  "+asked))
}

func reviewRecords(answer *ask.Reviewed) [][]string {
	records := [][]string{{"kind", "message", "command", "tests", "path", "commit_sha", "checkpoint_id", "entry", "met_before"}}
	for _, f := range answer.Findings {
		records = append(records, []string{
			string(f.Kind), f.Message, f.Command, strings.Join(f.Tests, "; "), f.Path, f.CommitSHA, f.CheckpointID, f.Entry.String(),
			strings.Join(f.MetBefore, "; "),
		})
	}
	return records
}

// hooksOf goes before a command of git's, which runs tests only through its hooks.
func hooksOf(run *review.TestRun) string {
	if strings.HasPrefix(run.Command, "git ") {
		return "the hooks of "
	}
	return ""
}
