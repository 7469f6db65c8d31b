package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/testkit/story"
)

// rules returns some lines of code that are like no others.
func rules(name string, count int) (code string) {
	for i := range count {
		code += fmt.Sprintf("func %s%d(order Order) int { return order.Cents * ratesOf%[1]s[%[2]d] / 100 }\n", name, i)
	}
	return code
}

// committed reviews a commit that a person made on a day of March, and that adds some code to tax/rate.go.
func committed(code string, authored, amended int, played ...story.Session) Review {
	day := func(number int) time.Time { return time.Date(2026, 3, number, 12, 0, 0, 0, time.UTC) }
	diff := &blame.Commit{SHA: "c0ffee1234", Subject: "Add rates", Authored: day(authored), Committed: day(amended)}
	origin := &blame.Origin{SHA: diff.SHA, Authored: diff.Authored, Committed: diff.Committed, Names: []string{"tax/rate.go"}}
	change := blame.Change{Origin: origin}
	for line := range strings.Lines(code) {
		change.Lines = append(change.Lines, blame.Line{Text: strings.TrimSpace(line), Origin: change.Origin})
	}
	diff.Changes = []blame.Change{change}
	var writers []blame.SessionWork
	var sessions []Session
	for _, s := range played {
		work := blame.SessionWorkOf(s.Checkpoint)
		writers = append(writers, work)
		sessions = append(sessions, Session{Session: work.Session, Activity: ActivityOf(session.ConversationOf(s.Checkpoint), work.Work)})
	}
	return NewTimeline(sessions).Judge(Change{Commits: []Commit{Trace(diff, change.Origin.Names, writers)}})
}

func TestAFewLinesFromOtherWorkDoNotBringItsFailuresAlong(t *testing.T) {
	own, borrowed := rules("Rate", 20), rules("Round", 3)
	for branch, want := range map[string]Kind{"refunds": Passed, "coupons": Failed} {
		onBranch := func(s story.Session) { s.Branch = "refunds" }
		if branch == "coupons" {
			onBranch = func(story.Session) {}
		}
		other := play("other", 1, onBranch, changes("tax/rate.go", "", borrowed), fails)
		coder := play("coder", 2, changes("tax/rate.go", "", own), runs("go test ./cart", "ok  \tshop/cart\t0.01s"))
		got := committed(own+borrowed, 2, 2, coder, other)
		if got.Tests != want || slices.Contains(got.Commits[0].SessionIDs, "other") != (want == Failed) || *got.Lines != (Lines{23, 23}) {
			t.Errorf("on %s: %s by %v with %+v, want %s", branch, got.Tests, got.Commits[0].SessionIDs, got.Lines, want)
		}
	}
}

func TestAnAmendedCommitIsJudgedAsOfItsAmend(t *testing.T) {
	first, second := rules("Rate", 5), rules("Round", 5)
	coder := play("coder", 1, changes("tax/rate.go", "", first), passes)
	for want, after := range map[Kind][]step{Stale: nil, Passed: {passes}} {
		amender := play("amender", 2, append([]step{changes("tax/rate.go", "", second)}, after...)...)
		if got := committed(first+second, 1, 3, coder, amender); got.Commits[0].Tests != want {
			t.Errorf("%s, want %s", got.Commits[0].Tests, want)
		}
	}
}

func TestAnEditInTheSecondOfACommitComesAfterIt(t *testing.T) {
	code := rules("Rate", 5)
	coder := play("coder", 1, changes("tax/rate.go", "", code), passes,
		runs(`git commit -am "Add rates"`, "[coupons c0ffee1] Add rates"), edits("tax/rate.go"))
	noon := checkpoint.At(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))
	coder.ToolCalls[2].Timestamp, coder.ToolCalls[3].Timestamp = noon+2e5, noon+8e5
	coder.Files[1].Timestamp, coder.CreatedAt = noon+8e5, noon+9e5
	if got := committed(code, 1, 1, coder); got.Commits[0].Tests != Passed || got.Tests != Passed || !got.EditedSince {
		t.Errorf("the commit is %s and the change %s; edited since: %t", got.Commits[0].Tests, got.Tests, got.EditedSince)
	}
}
