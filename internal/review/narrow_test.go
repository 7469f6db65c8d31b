package review

import (
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/testkit/story"
)

const oneOK = "ok  \tshop/cart\t0.01s"

var (
	commitsQuietly = runs("git commit -qam Round", "")
	passesByName   = runs("go test -run TestSmoke ./...", allPass)
)

// ofSessions judges all the edits and commits of some sessions.
func ofSessions(played ...story.Session) Review {
	var sessions []Session
	for _, s := range played {
		work := blame.SessionWorkOf(s.Checkpoint)
		activity := ActivityOf(session.ConversationOf(s.Checkpoint), work.Work)
		sessions = append(sessions, Session{Session: work.Session, Pipeline: s.Pipeline, Checkout: s.CheckoutPath, Activity: activity})
	}
	t := NewTimeline(sessions)
	return t.Judge(Change{Commits: t.Recorded(func(*Session, *Event) bool { return true })})
}

func (r Review) lists(id string) bool {
	return slices.ContainsFunc(r.Sessions, func(p Participant) bool { return p.SessionID == id })
}

func TestANarrowRunVouchesOnlyForItsOwnSessionsCode(t *testing.T) {
	for command, counts := range map[string]bool{
		"go test ./...":                        true,
		"go test ./tax":                        true,
		"go test ./cart/... ./src/tax/...":     true,
		"go test example.com/shop/src/tax":     true,
		"cd src && go test ./...":              true,
		"cd src/cart && go test ../tax":        true,
		"go test -run TestA ./tax; make test":  true,
		"cd src/cart && mise run test":         true,
		"pytest tests/":                        true,
		"cargo test -p tax":                    true,
		"go test -v -run TestSmoke ./...":      false,
		"go test ./tax -run TestRate":          false,
		"go test ./cart/... ./taxi/...":        false,
		"go vet ./... && go test ./cart":       false,
		"cd src/cart && go test ./...":         false,
		"cd web && npm test":                   false,
		"pytest tests/test_cart.py::test_adds": false,
		"pytest -k cart":                       false,
		"cargo test -p cart":                   false,
		"cargo test rounds_up":                 false,
	} {
		printed := oneOK
		if strings.HasPrefix(command, "pytest") {
			printed = "3 passed in 0.1s"
		}
		edit, run := edits("src/tax/rate.go"), runs(command, printed)
		got := ofSessions(play("coder", 1, edit, commitsQuietly), play("other", 2, run))
		if (got.Tests == Passed) != counts || got.lists("other") != counts {
			t.Errorf("%s: %s with %+v", command, got.Tests, got.Sessions)
		}
		if own := ofSessions(play("coder", 1, edit, run, commitsQuietly)); own.Tests != Passed {
			t.Errorf("%s, by the coder: %s", command, own.Tests)
		}
	}
}

func TestANarrowRunLeavesTheVerdictToOtherEvidence(t *testing.T) {
	inPipeline := func(s story.Session) { s.Pipeline = "issue-7" }
	first, second := edits("tax/rate.go"), edits("cart/total.go")
	for name, c := range map[string]struct {
		coder, other []step
		want         Kind
		isListed     bool
	}{
		"an earlier pass":          {[]step{first, passes}, []step{passesByName}, Passed, false},
		"a stale pass":             {[]step{passes, first}, []step{passesByName}, Stale, false},
		"a failure that it clears": {[]step{first, passes, fails}, []step{runs("go test -run TestRate ./...", allPass)}, Passed, false},
		"its own failure":          {[]step{first, passes}, []step{runs("go test -run TestRate ./...", taxFails)}, Failed, true},
		"a pipeline's tester":      {[]step{inPipeline, first}, []step{inPipeline, passesByName}, Passed, true},
		"an untested first author": {[]step{first}, []step{second, passesByName}, Unknown, true},
		"a tested first author":    {[]step{first, passesByName}, []step{second, passesByName}, Passed, true},
	} {
		got := ofSessions(play("coder", 1, append(c.coder, commitsQuietly)...), play("other", 2, c.other...))
		if got.Tests != c.want || got.lists("other") != c.isListed {
			t.Errorf("%s: %s with %+v, want %s", name, got.Tests, got.Sessions, c.want)
		}
	}
}

func TestANarrowRunDoesNotVouchForAPersonsLines(t *testing.T) {
	own := rules("Rate", 10)
	for want, run := range map[Kind]step{Unknown: passesByName, Passed: passes} {
		coder := play("coder", 1, changes("tax/rate.go", "", own))
		later := play("later", 3, run)
		later.SessionID = coder.SessionID
		if got := committed(own+rules("Round", 10), 2, 2, coder, later); got.Tests != want {
			t.Errorf("%s, want %s", got.Tests, want)
		}
	}
}

func TestALineOrTwoFromEarlierWorkDoNotPutASessionBehindAChange(t *testing.T) {
	own, common := rules("Rate", 20), rules(strings.Repeat("RoundHalfUp", 4), 2)
	coder := play("coder", 2, changes("tax/rate.go", "", own), passes)
	for day, want := range map[int]bool{1: false, 3: true} {
		got := committed(own+common, 4, 4, coder, play("other", day, changes("tax/rate.go", "", common)))
		if got.lists("other") != want || (got.Tests == Stale) != want {
			t.Errorf("on day %d: %s with %+v", day, got.Tests, got.Sessions)
		}
	}
}

func TestARunIsInTheFolderWhereAnEarlierCallLeftTheShell(t *testing.T) {
	inClaudeCode := func(s story.Session) { s.Program = checkpoint.ClaudeCode }
	for earlier, want := range map[string]Kind{
		"cd " + top + "e2e && ls":      NotRun,
		"cd e2e":                       NotRun,
		"cd tax":                       Passed,
		"cd " + top:                    Passed,
		"(cd e2e && ls)":               Passed,
		"cd e2e && ls && cd ..":        Passed,
		"cd /srv/elsewhere/e2e && pwd": Passed,
	} {
		other := play("other", 2, inClaudeCode, runs(earlier, ""), runs("ls", ""), passes)
		if got := ofSessions(play("coder", 1, edits("tax/rate.go"), commitsQuietly), other); got.Tests != want {
			t.Errorf("after %s: %s, want %s", earlier, got.Tests, want)
		}
	}
}

func TestGitBashsSpellingOfAFolderIsKnown(t *testing.T) {
	onWindows := func(s story.Session) { s.Program, s.CheckoutPath = checkpoint.ClaudeCode, `D:\shop` }
	knownByAFile := func(s story.Session) {
		s.CheckoutPath, s.Files = "", []checkpoint.FileOperation{{Path: `D:\shop\go.mod`, Relative: "go.mod", Operation: "read"}}
	}
	for _, steps := range [][]step{
		{onWindows, runs("cd /d/shop/e2e && ls", ""), passes},
		{onWindows, knownByAFile, runs("cd /d/shop/e2e && ls", ""), passes},
		{onWindows, runs("cd /d/shop/e2e && go test ./...", allPass)},
	} {
		if got := ofSessions(play("coder", 1, edits("tax/rate.go"), commitsQuietly), play("other", 2, steps...)); got.Tests != NotRun {
			t.Errorf("%s by %+v", got.Tests, got.Run)
		}
	}
}
