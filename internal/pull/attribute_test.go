package pull

import (
	"fmt"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/session"
)

// on is a stretch that begins at an hour of a made-up calendar.
func on(branch string, from checkpoint.Time) Stretch {
	return Stretch{From: from * hour, Branch: branch}
}

func (s Stretch) writing(lines ...Line) Stretch {
	s.Edited, s.Lines = true, lines
	return s
}

func (s Stretch) committing(sha, subject string) Stretch {
	s.Commits = []session.Commit{{SHA: sha, Subject: subject, At: s.From}}
	return s
}

func (s Stretch) opening(number checkpoint.Number, repo string) Stretch {
	s.Openings = []Opening{{PullLink: checkpoint.PullLink{Number: number, Repo: repo, At: s.From}}}
	return s
}

func trailsOf(runs [][]Stretch) (trails []Trail) {
	for i, run := range runs {
		last := run[len(run)-1].From
		trails = append(trails, Trail{Session: fmt.Sprint(i), Repo: "acme/shop", Checkpoints: []checkpoint.Time{last}, Stretches: run})
	}
	return trails
}

// arrival is a landing of one commit, which was written at one hour and landed at another.
type arrival struct {
	Landing
	subject         string
	written, landed checkpoint.Time
	lines           []Line
}

func homeWith(arrivals []arrival) Home {
	home := Home{Repos: []string{"acme/shop"}, History: &History{Branch: "main"}}
	for i, a := range arrivals {
		a.SHA, a.Within, a.Begun, a.At = fmt.Sprintf("%07d", i), -1, a.written*hour, a.landed*hour
		home.History.Landings = append(home.History.Landings, a.Landing)
		home.History.Commits = append(home.History.Commits, Commit{a.SHA, a.subject, a.Begun, a.At, i})
		home.Diffs = append(home.Diffs, diffOf(a.SHA, a.lines...))
	}
	return home
}

// verdicts has each stretch's number, with + for merged, - for unmerged and ? for neither.
func verdicts(trails []Trail, home Home) string {
	attribution := Attribute(trails, home)
	var runs []string
	for _, trail := range trails {
		var words []string
		for _, p := range attribution.sessions[trail.Session] {
			words = append(words, p.number().String()+map[string]string{"merged": "+", "unmerged": "-", "": "?"}[p.merge])
		}
		runs = append(runs, strings.Join(words, " "))
	}
	return strings.Join(runs, " | ")
}

func TestEachStretchCountsForOnePullRequestAtMost(t *testing.T) {
	const subject = "Charge the tax on each order"
	for name, c := range map[string]struct {
		runs     [][]Stretch
		arrivals []arrival
		want     string
	}{
		"a branch is that of a pull request until the merge": {
			[][]Stretch{{on("fix", 1)}, {on("fix", 6)}, {on("fix", 20)}},
			[]arrival{{Landing{Number: 12, Branch: "fix"}, "", 2, 5, nil}, {Landing{Number: 13, Branch: "fix"}, "", 7, 9, nil}},
			"12+ | 13+ | ?",
		},
		"a name that was used months before is another branch": {
			[][]Stretch{{on("fix", 1).writing(2)}}, []arrival{{Landing{Number: 12, Branch: "fix"}, "", 2000, 2001, nil}}, "-",
		},
		"without a merge, a branch passes on when the next is begun": {
			[][]Stretch{{on("fix", 1).opening(12, "")}, {on("fix", 2)}, {on("fix", 3), on("fix", 4).opening(13, "")}, {on("fix", 5)}},
			nil, "12- | 12- | 13- 13- | 13-",
		},
		"work before the branch belongs to it, but not before a mere look at one": {
			[][]Stretch{{on("main", 1), on("main", 2).writing(), on("tax", 3).opening(12, "")}, {on("main", 4), on("tax", 5)}},
			nil, "12- 12- 12- | ? 12-",
		},
		"a commit on another branch stays there": {
			[][]Stretch{{on("try", 1).committing("abcdef0", ""), on("tax", 2).opening(12, "")}}, nil, "- 12-",
		},
		"the lines of a squash tell its branch": {
			[][]Stretch{{on("tax", 1)}, {on("tax", 2).writing(2, 4)}}, []arrival{{Landing{Number: 12}, "", 9, 9, []Line{2, 4}}}, "12+ | 12+",
		},
		"so does a subject that it lists": {
			[][]Stretch{{on("tax", 2).committing("", subject)}, {on("try", 2).committing("", "Fix lint")}},
			[]arrival{{Landing{Number: 12, Squashed: []string{subject, "Fix lint"}}, "", 9, 9, nil}}, "12+ | -",
		},
		"a rebase is a merge, and frees the branch": {
			[][]Stretch{{on("tax", 1).committing("abcdef0", subject), on("tax", 2).opening(12, "")}, {on("tax", 20).writing(2)}},
			[]arrival{{Landing{}, subject, 1, 9, nil}}, "12+ 12+ | -",
		},
		"what a branch had rebased in before is not its next pull request's": {
			[][]Stretch{{on("next", 1).writing(2)}, {on("next", 9).writing(4).opening(12, "")}},
			[]arrival{{Landing{}, "", 1, 5, []Line{2}}}, "+ | 12-",
		},
		"a commit that was reworded is known by its time and its lines": {
			[][]Stretch{{on("main", 1).writing(2, 4, 6), on("tax", 2).committing("abcdef0", subject).opening(12, "")}},
			[]arrival{{Landing{}, "Other words", 2, 9, []Line{2, 4, 6}}}, "12+ 12+",
		},
		"a merge by hand keeps the number": {
			[][]Stretch{{on("tax", 1).opening(12, "")}}, []arrival{{Landing{Branch: "tax"}, "", 1, 9, nil}}, "12+",
		},
		"on the default branch, each turn has its own fate": {
			[][]Stretch{{on("main", 1).writing(2, 4, 6), on("main", 2), on("main", 3).writing(8), on("main", 4)}},
			[]arrival{{Landing{}, "", 5, 5, []Line{8}}}, "- + + +",
		},
		"lines that were there first, or that somebody removed days later, are not the session's": {
			[][]Stretch{{on("main", 5).writing(2)}, {on("main", 5).writing(Line(4).removed())}},
			[]arrival{{Landing{Number: 1}, "", 1, 1, []Line{2}}, {Landing{Number: 2}, "", 200, 200, []Line{Line(4).removed()}}}, "- | -",
		},
		"another repository's number is not ours": {
			[][]Stretch{{on("tax", 1).opening(7, "other/ledger")}}, []arrival{{Landing{Number: 7, Branch: "ours"}, "", 1, 2, nil}}, "?",
		},
		"a merge confirms the repository's former name": {
			[][]Stretch{{on("tax", 1).opening(7, "acme/store")}, {on("vat", 3).opening(8, "acme/store")}},
			[]arrival{{Landing{Number: 7, Branch: "tax"}, "", 1, 2, nil}}, "7+ | 8-",
		},
	} {
		if got := verdicts(trailsOf(c.runs), homeWith(c.arrivals)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheCheckoutsHistoryIsNotThatOfAnotherRepository(t *testing.T) {
	trails := trailsOf([][]Stretch{{on("fix", 1)}, {on("fix", 1)}})
	trails[1].Repo = "acme/site"
	if got := verdicts(trails, homeWith([]arrival{{Landing{Number: 12, Branch: "fix"}, "", 1, 5, nil}})); got != "12+ | ?" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyTheCheckpointsThatHoldItsWorkAreAPullRequests(t *testing.T) {
	trails := trailsOf([][]Stretch{{on("a", 1).opening(1, ""), on("b", 3).opening(2, ""), on("c", 7).opening(3, "")}})
	trails[0].Checkpoints = []checkpoint.Time{2 * hour, 4 * hour, 8 * hour, 9 * hour}
	sent := WorkOf(Attribute(trails, Home{}).WithNumber(2)).String()
	work, err := checkpoint.ParseWork(sent)
	filter, got := checkpoint.Filter{PR: 2, Work: work}, ""
	for _, at := range trails[0].Checkpoints {
		got += fmt.Sprint(filter.Match(&checkpoint.Header{SessionID: "0", AgentType: checkpoint.UnknownAgent, CreatedAt: at}, ""), " ")
	}
	if got != "false true true false " || err != nil {
		t.Errorf("got %s from %q: %v", got, sent, err)
	}
}

func TestAChangeCostsWhatLedToItsCommits(t *testing.T) {
	trails := trailsOf([][]Stretch{{
		on("tax", 1).committing("aaaaaaa", "First"), on("tax", 2), on("tax", 3).committing("bbbbbbb", "Second"), on("tax", 4).writing(2),
	}})
	change := Change{Commits: []*blame.Commit{{SHA: "bbbbbbb123"}}}
	got := ""
	for _, span := range change.Spans(trails)["0"] {
		got += fmt.Sprintf("%d %t, ", span.From/hour, span.LeftOut)
	}
	if got != "1 true, 2 false, 4 true, " {
		t.Errorf("got %s", got)
	}
}

func TestAForgottenRunsNumberDoesNotTakeTheWorkOfOtherPullRequests(t *testing.T) {
	c := checkpointOf("refunds")
	c.PR, c.Usage = 13, &checkpoint.Usage{}
	for i, branch := range []string{"main", "tax", "main", "refunds"} {
		c.Usage.Responses = append(c.Usage.Responses, checkpoint.Response{At: checkpoint.Time(i+1) * hour, Branch: branch})
	}
	home := homeWith([]arrival{{Landing{Number: 12, Branch: "tax"}, "", 2, 9, nil}})
	for want, c := range map[string]*checkpoint.Checkpoint{"13- 13- 13- 13-": c, "? 12+ 13- 13-": c.Marker(200 * hour)} {
		if got := verdicts([]Trail{TrailOf(c)}, home); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
