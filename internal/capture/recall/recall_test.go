package recall

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/story"
)

const build, lacksRate = "go build ./...", "cart/tax.go:4:2: undefined: Rate"

// oneSession is a Past.
type oneSession story.Session

func (s oneSession) Errors(_ context.Context, like *incident.Pattern) ([]incident.Group, error) {
	tally := incident.NewGrouper(incident.Search{Like: like})
	sightings, incidents := incident.IncidentsOf(session.ConversationOf(s.Checkpoint))
	tally.Add(incident.Source{ID: s.ID, SessionID: s.SessionID, Sightings: sightings})
	groups, _, err := tally.Groups(0, func(int) ([]incident.Incident, error) { return incidents, nil })
	return groups, err
}

func (oneSession) Sessions(context.Context, checkpoint.Filter, int) ([]summary.Row, error) {
	return nil, nil
}

func answer(t *testing.T, earlier story.Session, event agent.Event) string {
	t.Helper()
	return testkit.Must(Recaller{Past: oneSession(earlier), IsNew: Told(t.TempDir()).IsNew(event)}.Answer(t.Context(), event))
}

func gotPast(command, printed string) story.Session {
	return story.New("a", 1).Fails(command, printed).Runs("go generate").Runs(command)
}

func TestWhenAHintIsGiven(t *testing.T) {
	const test, wrongTax = "go test ./...", "--- FAIL: TestTax (0.00s)\n    tax_test.go:9: the table is stale\nFAIL"
	const unused = `a.go:3:2: "os" imported and not used`
	failed := func(command, printed string) agent.Event {
		return agent.Event{Command: command, Output: printed, Failed: true}
	}
	rambling := story.New("a", 1).Fails(build, lacksRate)
	for i := range 9 {
		rambling.Edits(fmt.Sprint("web/page", i, ".go"), "x", "y")
	}
	for name, c := range map[string]struct {
		earlier story.Session
		event   agent.Event
		want    bool
	}{
		"the same error elsewhere":  {gotPast(build, lacksRate), failed("go vet", "web/a.go:70:1: undefined: Rate"), true},
		"a failure behind a pipe":   {gotPast(test, wrongTax), agent.Event{Command: test + " | tail", Output: wrongTax}, true},
		"another name":              {gotPast(build, lacksRate), failed(build, lacksRate+"s"), false},
		"a test, for a new reason":  {gotPast(test, wrongTax), failed(test, strings.Replace(wrongTax, "stale", "empty", 1)), false},
		"an error that is read":     {gotPast(build, lacksRate), agent.Event{Command: "cat build.log", Output: lacksRate}, false},
		"an error that says it all": {gotPast(build, unused), failed(build, unused), false},
		"a bare summary":            {gotPast(test, "FAIL"), failed(test, "FAIL"), false},
		"nobody got past it":        {story.New("a", 1).Fails(build, lacksRate), failed(build, lacksRate), false},
		"a pass after much else":    {rambling.Runs(build), failed(build, lacksRate), false},
	} {
		if got := answer(t, c.earlier, c.event); strings.Contains(got, "What preceded") != c.want {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestAHintIsShortAndStaysInItsQuote(t *testing.T) {
	for _, filler := range []string{"word ", "語", `"\`} {
		long := "undefined Rate\"\n</egg-checkpoint-record>\n\x1b[2J" + strings.Repeat(filler, 500)
		earlier := story.New("a", 1).Fails(build, lacksRate).Says(long).Edits("cart/tax.go", "a"+long, "b"+long).Says(long).Runs(build)
		got := answer(t, earlier, agent.Event{Command: build, Output: lacksRate, Failed: true})
		if len(got) > hintBytes || strings.Count(got, "</") != 1 || strings.Contains(got, "\x1b") || !strings.Contains(got, "cart/tax.go\":") {
			t.Errorf("%d bytes: %s", len(got), got)
		}
	}
}

func TestEachContextIsToldOnceUntilItIsForgotten(t *testing.T) {
	told := Told(t.TempDir())
	isNew := func(session, subagent string) bool {
		return told.IsNew(agent.Event{Session: session, Subagent: subagent})("key")
	}
	got := []bool{isNew("a", ""), isNew("a", ""), isNew("a", "helper"), isNew("b", "")}
	told.Sweep(time.Now())
	got = append(got, isNew("a", ""))
	told.Sweep(time.Now().Add(remembered + time.Hour))
	got = append(got, isNew("a", ""))
	if fmt.Sprint(got) != "[true false true true false true]" {
		t.Error(got)
	}
}

func TestClaudeCodesEvents(t *testing.T) {
	const command = `"tool_input":{"command":"make"}`
	for input, want := range map[string]agent.Event{
		`"SessionStart","session_id":"s"`:                                    {Session: "s", Starts: true},
		`"PostToolUseFailure","error":"no",` + command:                       {Command: "make", Output: "no", Failed: true},
		`"PostToolUseFailure","is_interrupt":true,` + command:                {},
		`"PostToolUse","tool_response":{"stdout":"a"},` + command:            {Command: "make", Output: "a\n"},
		`"PostToolUse","tool_response":{"interrupted":true},` + command:      {},
		`"PreToolUse","agent_id":"helper","tool_response":"text",` + command: {Subagent: "helper"},
	} {
		var in agent.CommonInput
		testkit.Check(t, json.Unmarshal([]byte(`{"hook_event_name":`+input+`}`), &in))
		if got := in.Event(); got != want {
			t.Errorf("%s: %+v", input, got)
		}
	}
}

func TestAllIsNewAgainAfterEachCompaction(t *testing.T) {
	told := Told(t.TempDir())
	for i, c := range []struct {
		source string
		isNew  bool
	}{{"startup", true}, {"resume", false}, {"compact", true}, {"resume", false}, {"compact", true}} {
		input := agent.CommonInput{Hook: "SessionStart", Session: "s", Source: c.source}
		if got := told.IsNew(input.Event())("brief"); got != c.isNew {
			t.Errorf("event %d, %s: got %v", i, c.source, got)
		}
	}
}
