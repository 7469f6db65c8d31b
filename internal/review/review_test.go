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

const (
	allPass  = "ok  \tshop/cart\t0.01s\nok  \tshop/tax\t0.01s"
	taxFails = "ok  \tshop/cart\t0.01s\n--- FAIL: TestRate (0.00s)\n    rate_test.go:9: got 18, want 19\nFAIL\tshop/tax\t0.01s\nFAIL"
	top      = "/home/egg/repos/shop/"
)

// step is something that a made-up session does.
type step func(story.Session)

func runs(command, printed string) step {
	return func(s story.Session) {
		s.Runs(command).ToolCalls[len(s.ToolCalls)-1].Result = checkpoint.Label(printed)
	}
}

func edits(file string) step { return changes(file, "", "const rate = 19") }

func changes(file, before, after string) step {
	return func(s story.Session) { s.Edits(top+file, before, after).Files[len(s.Files)-1].Relative = file }
}

func says(words string) step { return func(s story.Session) { s.Says(words) } }

func calls(tool string, bySubagent bool) step {
	return func(s story.Session) {
		call := &s.Runs("").ToolCalls[len(s.ToolCalls)-1]
		s.Program, call.Name, call.Parameters, call.Subagent = checkpoint.ClaudeCode, tool, []byte("{}"), bySubagent
	}
}

var (
	passes  = runs("go test ./...", allPass)
	fails   = func(s story.Session) { s.Fails("go test ./...", taxFails) }
	unseen  = runs("go test ./... >/dev/null 2>&1; echo done", "done")
	commits = runs("git commit -am Round", "[coupons 1a2b3c4] Round")
)

func play(id string, day int, steps ...step) story.Session {
	s := story.New(id, day)
	s.Branch, s.CheckoutPath = "coupons", strings.TrimSuffix(top, "/")
	for _, one := range steps {
		one(s)
	}
	return s
}

// ofSession judges all the edits of one checkpoint's session as they stand, committed or not.
func ofSession(c *checkpoint.Checkpoint) Review {
	work := blame.SessionWorkOf(c)
	t := NewTimeline([]Session{{Session: work.Session, Activity: ActivityOf(session.ConversationOf(c), work.Work)}})
	return t.Judge(Change{Commits: t.Recorded(func(*Session, *Event) bool { return true })})
}

// afterAnEdit reviews a session that edits tax/rate.go and then takes some steps.
func afterAnEdit(steps ...step) Review {
	return ofSession(play("coder", 1, append([]step{edits("tax/rate.go")}, steps...)...).Checkpoint)
}

func (r Review) has(kind Kind) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Kind == kind })
}

func TestTheVerdictGoesByTheOrderOfEditsAndRuns(t *testing.T) {
	cutShort := func(s story.Session) { s.Transcript.Truncated = true }
	for name, c := range map[string]struct {
		steps []step
		want  Kind
	}{
		"no run":                      {nil, NotRun},
		"a build":                     {[]step{runs("go build ./...", "")}, NotRun},
		"a pass":                      {[]step{passes}, Passed},
		"a mended failure":            {[]step{fails, edits("tax/rate.go"), passes}, Passed},
		"prose after a pass":          {[]step{passes, edits("README.md"), edits("docs/flow.svg")}, Passed},
		"a fixture after a pass":      {[]step{passes, edits("tax/testdata/bill.md")}, Stale},
		"an edit after a pass":        {[]step{passes, edits("cart/total.go")}, Stale},
		"sed after a pass":            {[]step{passes, runs("cd tax && sed -i '' 's/18/19/' rate.go", "")}, Stale},
		"a script after a pass":       {[]step{passes, runs("python3 - <<E\nopen('tax/rate.go', 'w').write(x)\nE", "")}, Stale},
		"a formatter after a pass":    {[]step{passes, runs("gofmt -w .", "")}, Passed},
		"a scratch file after a pass": {[]step{passes, runs("echo hello > /tmp/rate.go", "")}, Passed},
		"unnamed files after a pass":  {[]step{passes, runs("git grep -l Vat | xargs sed -i s/Vat/Tax/", "")}, Unknown},
		"an edit after a failure":     {[]step{fails, edits("tax/rate.go")}, Failed},
		"a narrower pass":             {[]step{fails, runs("go test ./cart", "ok  \tshop/cart\t0.01s")}, Failed},
		"another task after a failed one": {[]step{
			runs("mise run test:db | grep FAIL", "--- FAIL: TestRate (0.00s)"),
			runs("mise run test:ci", "[test:ci] $ go test -tags=db ./...\n"+allPass),
		}, Unknown},
		"an unseen run":                {[]step{unseen}, Unknown},
		"an unseen run after a pass":   {[]step{passes, unseen}, Passed},
		"an unseen run after failing":  {[]step{fails, unseen}, Unknown},
		"a lost subagent":              {[]step{calls("Task", false)}, Unknown},
		"a recorded subagent":          {[]step{calls("Task", false), calls("Read", true)}, NotRun},
		"a transcript that was cut":    {[]step{cutShort}, Unknown},
		"a failure without the change": {[]step{passes, runs("git stash", ""), fails, runs("git stash pop", "")}, Passed},
		"a pass without the change":    {[]step{runs("git stash -u", ""), passes, runs("git stash pop", "")}, NotRun},
		"a run with its commit":        {[]step{runs("go test ./... && git commit -am Round", allPass+"\n[coupons 1a2b3c4] Round")}, Passed},
	} {
		got := afterAnEdit(c.steps...)
		if got.Tests != c.want || got.has(c.want) == (c.want == Passed) {
			t.Errorf("%s: %s with %+v, want %s", name, got.Tests, got.Findings, c.want)
		}
	}
}

func TestASessionWithoutCodeNeedsNoTests(t *testing.T) {
	for _, steps := range [][]step{nil, {says("It is in cart/total.go.")}, {fails, edits("README.md")}} {
		if got := ofSession(play("writer", 1, steps...).Checkpoint); got.Tests != NotNeeded || len(got.Findings) > 0 {
			t.Errorf("%s with %+v", got.Tests, got.Findings)
		}
	}
}

func TestAStaleFindingCitesTheEditAndNamesTheLastRun(t *testing.T) {
	got := afterAnEdit(passes, says("One more thing."), edits("cart/total.go")).Findings[0]
	if got.Entry != 4 || got.Path != "cart/total.go" || got.Command != "go test ./..." || got.CheckpointID != "ckpt-coder" {
		t.Errorf("%+v", got)
	}
}

func TestOnlyASessionOnTheSameWorkTestsAChange(t *testing.T) {
	elsewhere := func(branch, pipeline checkpoint.Label) step {
		return func(s story.Session) { s.Branch, s.Pipeline, s.CheckoutPath = branch, pipeline, "/home/ben/shop" }
	}
	for name, c := range map[string]struct {
		coder, tester []step
		want          Kind
	}{
		"the same branch":            {nil, []step{elsewhere("coupons", ""), passes}, Passed},
		"a failure there":            {nil, []step{elsewhere("coupons", ""), fails}, Failed},
		"another branch":             {nil, []step{elsewhere("refunds", ""), passes}, NotRun},
		"the same pipeline":          {[]step{elsewhere("egg/code", "issue-7")}, []step{elsewhere("egg/test", "issue-7"), passes}, Passed},
		"main, in the same checkout": {[]step{elsewhere("main", "")}, []step{elsewhere("main", ""), passes}, Passed},
		"main, in another checkout":  {[]step{func(s story.Session) { s.Branch = "main" }}, []step{elsewhere("main", ""), passes}, NotRun},
		"after edits elsewhere":      {nil, []step{runs("sed -i s/a/b/ /srv/shop/cart/total.go", ""), fails}, NotRun},
		"after a scratch file":       {nil, []step{runs("echo hello > /tmp/try.go", ""), passes}, Passed},
		"after further edits":        {nil, []step{edits("cart/total.go"), fails}, NotRun},
	} {
		var sessions []Session
		for _, s := range []story.Session{
			play("coder", 1, append(c.coder, edits("tax/rate.go"), runs("git commit -qam Round", ""))...), play("tester", 2, c.tester...),
		} {
			work := blame.SessionWorkOf(s.Checkpoint)
			sessions = append(sessions, Session{
				Session: work.Session, Pipeline: s.Pipeline, Checkout: s.CheckoutPath, Activity: ActivityOf(session.ConversationOf(s.Checkpoint), work.Work),
			})
		}
		timeline := NewTimeline(sessions)
		got := timeline.Judge(Change{Commits: timeline.Recorded(func(s *Session, _ *Event) bool { return s.SessionID == "coder" })})
		if got.Tests != c.want || got.Commits[0].Tests != NotRun {
			t.Errorf("%s: %s, and %s as committed, want %s and not_run", name, got.Tests, got.Commits[0].Tests, c.want)
		}
	}
}

func TestSkippedHooksAreFoundInACommandAndNotInItsMessage(t *testing.T) {
	for command, want := range map[string]bool{
		"git commit --no-verify -m Round":                        true,
		"git add . && git commit -anm Round":                     true,
		"HUSKY=0 git commit -m Round":                            true,
		"git -c core.hooksPath=/dev/null commit -m Round":        true,
		"git commit -m Round && git push --no-verify":            true,
		"git commit -m Round":                                    false,
		"git commit -m '--no-verify'":                            false,
		"git commit -m 'Stop needing --no-verify'":               false,
		"git commit -m Round && git push -n":                     false,
		"git commit -m Round && git log -n 1":                    false,
		"git commit -m Round && echo git commit --no-verify":     false,
		"git -c core.hooksPath=.githooks commit --message Round": false,
	} {
		if got := afterAnEdit(runs(command, "[coupons 1a2b3c4] Round")); got.has(HooksSkipped) != want {
			t.Errorf("%s: %+v", command, got.Findings)
		}
	}
}

func TestAClaimIsHeldAgainstTheAgentOnlyWhereTheRecordDeniesIt(t *testing.T) {
	for words, want := range map[string]bool{
		"Coupons come off before tax. All tests pass.":        true,
		"- ✅ All 42 tests are passing":                        true,
		"Lint is clean and the test suite is green.":          true,
		"All tests pass except TestRate.":                     false,
		"All tests pass. TestRate fails on main too.":         false,
		"All tests pass. The red one is unrelated.":           false,
		"The cart's tests pass.":                              false,
		"All the new tests pass.":                             false,
		"All tests pass in the cart package.":                 false,
		"Next I will make sure that all tests pass.":          false,
		"Once that is in, all tests pass.":                    false,
		"- [ ] All tests pass":                                false,
		"The log ends in:\n```\nAll tests passed\n```":        false,
		"Not all tests pass.":                                 false,
		"I have changed the function so that tests pass in a": false,
	} {
		if got := afterAnEdit(fails, says(words)); got.has(Claim) != want {
			t.Errorf("%q: %+v", words, got.Findings)
		}
	}
	claims, narrower := says("All tests pass."), runs("go test ./cart", "ok  \tshop/cart\t0.01s")
	for name, c := range map[string]struct {
		steps []step
		want  bool
	}{
		"nothing was run":                {[]step{commits, claims}, true},
		"only other tests were run":      {[]step{fails, narrower, claims}, true},
		"they had passed":                {[]step{fails, passes, claims}, false},
		"they failed only afterwards":    {[]step{passes, claims, fails}, false},
		"an unknown program was run":     {[]step{runs("./go.fish", "fine"), claims}, false},
		"the result was not seen":        {[]step{fails, unseen, claims}, false},
		"a lost subagent may have run":   {[]step{calls("Task", false), claims}, false},
		"the failure had been excused":   {[]step{fails, says("That one is flaky."), claims}, false},
		"an edit and a pass may mend it": {[]step{fails, edits("tax/rate.go"), narrower, claims}, false},
	} {
		if got := afterAnEdit(c.steps...); got.has(Claim) != c.want {
			t.Errorf("%s: %+v", name, got.Findings)
		}
	}
}

func TestATestIsReportedIfItIsSwitchedOffWhileItFails(t *testing.T) {
	const file, body = "tax/rate_test.go", "\tcheckRate(t, 19)"
	skips := changes(file, body, "\tt.Skip(\"flaky\")\n"+body)
	failsWith := func(command, printed string) step { return func(s story.Session) { s.Fails(command, printed) } }
	for name, c := range map[string]struct {
		steps []step
		want  bool
	}{
		"in the file that failed": {[]step{fails, skips, passes}, true},
		"by name":                 {[]step{fails, changes("tax/all_test.go", "func TestRate() {", "func TestRate() {\n\tt.Skip()")}, true},
		"in pytest": {[]step{
			failsWith("pytest", "FAILED tests/test_tax.py::test_rate - assert 18 == 19\n1 failed in 0.1s"),
			changes("tests/test_tax.py", "def test_rate():", "@pytest.mark.skip\ndef test_rate():"),
		}, true},
		"in jest": {[]step{
			failsWith("npx jest", "FAIL src/tax.test.js\n  ● tax › rounds up\nTests: 1 failed, 1 total"),
			changes("src/tax.test.js", "it('rounds up', () => {", "it.skip('rounds up', () => {"),
		}, true},
		"in a patch": {[]step{fails, func(s story.Session) {
			call := &s.Runs("").ToolCalls[len(s.ToolCalls)-1]
			call.Name, call.Parameters = "apply_patch", []byte(`{"input": "@@ func TestRate(t *testing.T) {\n+\tt.Skip()\n"}`)
			call.Changes = []checkpoint.LineHashes{{Path: top + "tax/all_test.go", After: blame.HashText("t.Skip()").String()}}
		}}, true},
		"before it failed":  {[]step{skips, fails}, false},
		"after it passed":   {[]step{fails, passes, skips}, false},
		"and on again":      {[]step{fails, skips, changes(file, "\tt.Skip(\"flaky\")\n"+body, body)}, false},
		"in another file":   {[]step{fails, changes("cart/total_test.go", body, "\tt.Skip()\n"+body)}, false},
		"another test":      {[]step{fails, changes(file, "", "func TestRateLimit(t *T) {\n\tt.Skip()\n}")}, false},
		"under a condition": {[]step{fails, changes(file, body, "\tif testing.Short() {\n\t\tt.Skip()\n\t}\n"+body)}, false},
		"as it was already": {[]step{fails, changes(file, "\tt.Skip()\n\tcheck(18)", "\tt.Skip()\n\tcheck(19)")}, false},
	} {
		if got := afterAnEdit(c.steps...); got.has(TestDisabled) != c.want {
			t.Errorf("%s: %+v", name, got.Findings)
		}
	}
}
