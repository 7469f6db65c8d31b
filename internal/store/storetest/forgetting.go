package storetest

import (
	"fmt"
	"maps"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/testkit"
)

func forgets(s subject) {
	secret := begin("secret", 0).says("apricot")
	s.add(nil, secret, secret.says("bramble"), begin("kept", 10).says("cinnamon"))
	s.expectShown(nil, "apricot bramble cinnamon", 300)
	expect(s, "replaced", s.forget(ofSession("secret")), 2)
	expect(s, "replaced the second time", s.forget(ofSession("secret")), 0)

	// The session goes on, and later the agent trims the start of its transcript.
	later := secret.says("bramble", "damson")
	s.add(nil, secret, later)
	s.expectShown(nil, "cinnamon", 400)
	later.messages, later.responses = later.messages[1:], later.responses[1:]
	s.add(nil, later)
	s.expectStored("cinnamon")
}

func forgetsInForks(s subject) {
	secret := begin("secret", 0).says("apricot", "apricot")
	fork := secret.forkedAs("fork", 10).says("bramble")
	s.add(nil, secret)
	s.add(nil, fork)
	expect(s, "replaced", s.forget(ofSession("secret")), 2)
	s.expectStored("bramble")
	s.add(nil, fork.says("cinnamon"), secret.forkedAs("later fork", 20).says("damson"))
	s.expectStored("bramble cinnamon damson")
	s.expectShown(nil, "bramble cinnamon damson", 500)
}

func forgetsOnlyTheFork(s subject) {
	origin := begin("origin", 0).says("apricot", "apricot")
	s.add(nil, origin)
	s.add(nil, origin.forkedAs("fork", 10).says("bramble"))
	expect(s, "replaced", s.forget(ofSession("fork")), 1)
	s.add(nil, origin.says("cinnamon"))
	s.expectShown(nil, "apricot cinnamon", 400)
}

func forgetsUnderANewName(s subject) {
	secret := begin("secret", 0).says("apricot")
	s.add(nil, secret, secret.in("acme/store").says("bramble"))
	s.forget(ask.ForgetRequest{Filter: checkpoint.Filter{Session: "secret"}, OwnRepos: []string{"acme/store"}})
	s.add(nil, secret.in("other/name").says("bramble", "cinnamon"))
	s.expectStored("")
}

func sparesOtherRuns(s subject) {
	earlier, secret, later := begin("s", 0).says("apricot"), begin("s", 100).says("bramble"), begin("s", 200).says("cinnamon")
	s.add(nil, earlier, secret)
	expect(s, "replaced", s.forget(ask.ForgetRequest{Filter: checkpoint.Filter{Session: "s", Since: minute(100)}}), 1)
	s.add(nil, earlier.says("damson"), later, later.says("cinnamon", "cinnamon"))
	s.expectShown(nil, "apricot cinnamon damson", 600)
	duringLater := ask.ForgetRequest{Filter: checkpoint.Filter{Since: minute(200)}, Before: minute(202)}
	expect(s, "replaced of a run that went on", s.forget(duringLater), 0)
}

func conceals(s subject) {
	secret := begin("secret", 0).says("apricot", "apricot")
	s.add(nil, secret)
	s.forget(ofSession("secret"))
	s.addCarelessly(secret.says("bramble"), begin("kept", 10).says("cinnamon"))
	s.expectShown(nil, "cinnamon", 400)
	s.addCarelessly(secret.forkedAs("fork", 20).says("damson"))
	s.expectStored("apricot bramble cinnamon damson")
	s.expectShown(nil, "cinnamon damson", 700)
	s.expectShown(shop, "cinnamon damson", 700)

	expect(s, "replaced the second time", s.forget(ofSession("secret")), 2)
	s.expectStored("cinnamon damson")
}

func forgetsManySessions(s subject) {
	sessions := make([]session, 2*min(s.store.SessionsAtOnce(), 25)+1)
	for i := range sessions {
		sessions[i] = begin(fmt.Sprint("s", i), i).says("apricot")
	}
	s.add(nil, append(sessions, begin("recent", 200).says("bramble"))...)
	expect(s, "replaced", s.forget(ask.ForgetRequest{Before: minute(100)}), len(sessions))
	s.expectStored("bramble")
}

// copyTo returns the report's counts.
func (s subject) copyTo(to subject) string {
	s.Helper()
	report, err := store.Copy(s.Context(), s.store, to.store, 0, func(int, int) {})
	testkit.Check(s, err)
	const counts = "%d copied, %d present, %d forgotten, %d problems"
	return fmt.Sprintf(counts, report.Copied, report.Present, report.Forgotten, len(report.Problems))
}

func copies(from, to subject) {
	earlier, secret, other := begin("s", 0).says("apricot"), begin("s", 100).says("bramble"), begin("other", 200).says("cinnamon")
	from.add(nil, earlier, secret, other)
	expect(from, "the first copy", from.copyTo(to), "3 copied, 0 present, 0 forgotten, 0 problems")
	expect(from, "the copy has the same files and summaries", maps.Equal(to.exported(), from.exported()), true)

	// Each store forgets a run that the other has more of, and each gives one id to another checkpoint.
	ours, theirs := begin("ours", 300).says("apricot"), begin("theirs", 400).says("damson")
	theirs.checkpointID = ours.checkpoint().ID
	to.add(nil, secret.says("bramble"), theirs)
	from.add(nil, other.says("cinnamon"), ours)
	from.forget(ask.ForgetRequest{Filter: checkpoint.Filter{Session: "s", Since: minute(100)}})
	to.forget(ofSession("other"))
	expect(from, "the second copy", from.copyTo(to), "0 copied, 1 present, 3 forgotten, 1 problems")
	to.expectStored("apricot damson")
	to.expectShown(nil, "apricot damson", 600)
	to.expectSound()
}
