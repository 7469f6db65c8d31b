package summary

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
)

func hour(n int) checkpoint.Time { return checkpoint.At(time.Date(2026, 3, 2, n, 0, 0, 0, time.UTC)) }

// row is a checkpoint of a person's session, with the hours at which its run started and it was made.
func row(session string, start, made int, gist session.Digest) Row {
	r := Row{Run: &RunTotals{Role: checkpoint.UnknownAgent, StartedAt: hour(start)}, Digest: &gist}
	r.ID, r.SessionID, r.CreatedAt = fmt.Sprint(session, made), session, hour(made)
	r.AgentType, r.Branch, r.Person, r.MessageCount = checkpoint.UnknownAgent, "main", "Sam <sam@example.com>", 1
	return r
}

func TestARestartIsANewRunAndAnEndOutlastsACommitOfItsInstant(t *testing.T) {
	ended, commit := row("a", 1, 3, session.Digest{}), row("a", 1, 3, session.Digest{})
	ended.Status, commit.ID, commit.CommitSHA = checkpoint.StatusFailed, "commit", "c0ffee"
	runs := Runs([]Row{row("a", 4, 5, session.Digest{}), ended, commit, row("a", 1, 2, session.Digest{})})
	if len(runs) != 2 || !runs[0].Unfinished() || runs[0].Seconds != 7200 || len(runs[0].Commits) != 1 || runs[1].LastID != "a5" {
		t.Errorf("got %+v", runs)
	}
}

func TestAStubAtTheEndOfARunHidesNothing(t *testing.T) {
	full, stub := row("a", 1, 2, session.Digest{Task: "Add refunds"}), row("a", 1, 3, session.Digest{})
	full.Title, full.Run.Usage, stub.MessageCount = "Refunds", []checkpoint.ModelTokens{{Model: "m"}}, 0
	rows := []Row{stub, full}
	if last := LastRows(rows); len(last) != 1 || last[0].ID != "a3" || last[0].Title != "Refunds" || len(last[0].Run.Usage) != 1 {
		t.Errorf("got %+v", last)
	}
	if gist, id := Runs(rows)[0].LatestDigest(); gist.Task != "Add refunds" || id != "a2" {
		t.Errorf("got %q from %s", gist.Task, id)
	}
}

func TestPeoplesSessionsShareALaneByTheDayOfTheZone(t *testing.T) {
	inPipeline := row("c", 10, 11, session.Digest{})
	inPipeline.Pipeline = "issue-7"
	runs := Runs([]Row{row("a", 9, 90, session.Digest{}), row("b", 20, 21, session.Digest{}), inPipeline})
	for zone, want := range map[*time.Location]string{
		time.UTC:                    "[2026-03-02:2 issue-7:1]",
		time.FixedZone("", 9*60*60): "[2026-03-02:1 issue-7:1 2026-03-03:1]",
	} {
		var got []string
		for _, lane := range Lanes(runs, zone) {
			got = append(got, fmt.Sprintf("%s%s:%d", lane.Day, lane.Pipeline, len(lane.Runs)))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	if day := Lanes(runs, time.UTC)[0]; day.End != hour(24) || day.Position(hour(90)) != 1 {
		t.Errorf("a session that was resumed days later stretches its day to %s", day.End)
	}
}

func TestAFileIsSharedByDifferentSessionsOfOneRepository(t *testing.T) {
	changed := func(id string, start int, repo checkpoint.Label, files ...string) Row {
		r := row(id, start, start+1, session.Digest{Changed: files})
		r.Repo = repo
		return r
	}
	shared := SharedFiles(Runs([]Row{
		changed("a", 1, "acme/shop", "both.go", "restarted.go", "/tmp/plan.md", "README.md"), changed("a", 3, "acme/shop", "restarted.go"),
		changed("b", 5, "acme/shop", "both.go", "/tmp/plan.md"), changed("c", 7, "acme/site", "README.md"),
	}))
	if len(shared) != 1 || shared[0].Path != "both.go" || !slices.Equal(shared[0].Names, []string{"Sam in a", "Sam in b"}) {
		t.Errorf("got %+v", shared)
	}
}

func TestOnlyALaterPassOnTheSameBranchSettlesAFailure(t *testing.T) {
	run := func(id string, at int, branch checkpoint.Label, passes bool) Row {
		call := checkpoint.ToolCall{Name: "Bash", Parameters: []byte(`{"command":"make check"}`), Success: &passes, Timestamp: hour(at)}
		r := row(id, at, at, session.DigestOf(session.ConversationOf(&checkpoint.Checkpoint{ToolCalls: []checkpoint.ToolCall{call}})))
		r.Branch = branch
		return r
	}
	for name, c := range map[string]struct {
		pass Row
		open int
	}{
		"later":             {run("b", 6, "main", true), 0},
		"earlier":           {run("b", 4, "main", true), 1},
		"on another branch": {run("b", 6, "other", true), 1},
	} {
		open := slices.Concat(Unfixed(Runs([]Row{run("a", 5, "main", false), c.pass}))...)
		if len(open) != c.open {
			t.Errorf("%s: got %+v", name, open)
		}
	}
}
