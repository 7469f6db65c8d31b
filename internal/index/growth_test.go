package index_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/internal/review"
	"egg-checkpoint/internal/search"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/summary"

	"egg-checkpoint/internal/testkit/story"
)

// allocated is how many bytes some work allocates. Unlike time, that is the same on a busy machine.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// checkGrowth fails if eight times the input allocates over sixteen times as much.
func checkGrowth(t *testing.T, size int, prepare func(size int) (work func())) {
	t.Helper()
	// The first run compiles patterns.
	prepare(2)()
	small, large := allocated(prepare(size)), allocated(prepare(8*size))
	if large > 16*small {
		t.Errorf("eight times the input allocated %d times as much", large/small)
	}
}

func hasRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func analyse(stored *checkpoint.Checkpoint) {
	c := session.ConversationOf(stored)
	session.DigestOf(c)
	incident.IncidentsOf(c)
	search.PassagesOf(c, session.Title(c.Checkpoint))
	review.ActivityOf(c, blame.WorkOf(c))
}

func TestAnalysesGrowInStepWithTheCheckpoint(t *testing.T) {
	const printed = "error: no such file"
	for name, shape := range map[string]func(s story.Session, n int){
		"a long pipe": func(s story.Session, n int) { s.Fails("go test"+strings.Repeat("|a", n), printed) },
		"a heredoc": func(s story.Session, n int) {
			s.Fails("cat >a <<E\n"+strings.Repeat("echo $name is here\n", 10*n)+"E", printed)
		},
		"nesting": func(s story.Session, n int) {
			s.Fails("echo "+strings.Repeat("$(echo a ", n)+strings.Repeat(")", n)+" >a", printed)
		},
		"a long folder": func(s story.Session, n int) { s.Runs(strings.Repeat("cd folder; rm a;", 2*n)) },
		"tee": func(s story.Session, n int) {
			s.Runs("tee " + strings.Repeat("a ", n) + "<<E\n" + strings.Repeat("a line\n", n) + "E")
		},
		"a long path": func(s story.Session, n int) { s.Edits(strings.Repeat("/folder", 5*n), "a", "b") },
		"tests that never pass": func(s story.Session, n int) {
			for i := range n {
				s.Fails(fmt.Sprint("go test -run TestTotal", i), fmt.Sprint("--- FAIL: TestTotal", i))
				s.Runs(fmt.Sprintf("go test -run 'TestTax%d$'", i))
			}
		},
		"a pass long after its failures": func(s story.Session, n int) {
			for i := range 2 * n {
				s.Fails("make", printed).Says(fmt.Sprint("Try ", i))
			}
			s.Runs("make")
		},
		"a task with many echoes": func(s story.Session, n int) {
			s.Runs("make test").ToolCalls[0].Outcome = checkpoint.Passed
			for i := range n {
				s.ToolCalls[0].Echoed = append(s.ToolCalls[0].Echoed, fmt.Sprint("go test ./", i))
				s.Runs("make test")
			}
		},
		"one output for many calls": func(s story.Session, n int) {
			start := strings.Repeat("a", 50)
			whole := checkpoint.Label(start + strings.Repeat("\n"+strings.Repeat("A", 200), 2*n))
			s.Transcript.Messages = append(s.Transcript.Messages, checkpoint.Message{Role: "tool_result", Content: whole})
			for range n / 2 {
				s.Fails("make", start+"...")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "tests that never pass" && hasRaceDetector() {
				t.Skip("the race detector makes each match of a pattern allocate; package failure counts these comparisons instead")
			}
			checkGrowth(t, 60, func(size int) func() {
				s := story.New("a", 2)
				shape(s, size)
				return func() { analyse(s.Checkpoint) }
			})
		})
	}
}

func TestABriefGrowsInStepWithItsSessions(t *testing.T) {
	checkGrowth(t, 50, func(size int) func() {
		var rows []summary.Row
		for i := range size {
			s := story.New(fmt.Sprint(i), i)
			s.Branch = "main"
			s.Fails(fmt.Sprint("go test ./cart", i), "--- FAIL: TestTotal").Runs(fmt.Sprint("go test ./tax", i))
			rows = append(rows, summary.Row{Summary: summary.Of(s.Checkpoint), Digest: new(session.DigestOf(session.ConversationOf(s.Checkpoint)))})
		}
		return func() { summary.WriteBrief(rows, summary.BriefRequest{MaxBytes: 8000}) }
	})
}

func TestGroupsReadEachCheckpointOnce(t *testing.T) {
	s := story.New("a", 2).Fails("make", "error: one").Fails("make", "error: another")
	sightings, incidents := incident.IncidentsOf(session.ConversationOf(s.Checkpoint))
	tally, reads := incident.NewGrouper(incident.Search{}), 0
	tally.Add(incident.Source{Sightings: sightings})
	groups, _, err := tally.Groups(0, func(int) ([]incident.Incident, error) {
		reads++
		return incidents, nil
	})
	if err != nil || len(groups) != 2 || reads != 1 {
		t.Errorf("%d groups took %d reads: %v", len(groups), reads, err)
	}
}

func TestOnlyTheLatestFailuresKeepWhatPrecededTheirPass(t *testing.T) {
	s := story.New("a", 2)
	for range 2001 {
		s.Fails("make", "error: no such file")
	}
	s.Says("It needs the file.").Runs("make")
	_, incidents := incident.IncidentsOf(session.ConversationOf(s.Checkpoint))
	first, second := incidents[0], incidents[1]
	if len(first.Pass.Steps) != 0 || first.Pass.MoreSteps != 1 || !strings.Contains(first.Excerpt, "limit of 2000 failures") {
		t.Errorf("the first has %+v and %q", first.Pass, first.Excerpt)
	}
	if len(second.Pass.Steps) != 1 || strings.Contains(second.Excerpt, "limit") {
		t.Errorf("the second has %+v and %q", second.Pass, second.Excerpt)
	}
}
