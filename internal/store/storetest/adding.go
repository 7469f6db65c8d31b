package storetest

import (
	"errors"
	"fmt"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/testkit"
)

var shop, site = store.Scope{"acme/shop"}, store.Scope{"acme/site"}

func addsOnce(s subject) {
	first := begin("one", 0).says("apricot")
	second, other := first.says("bramble"), begin("other", 10).says("cinnamon")
	expect(s, "what is added, oldest first", fmt.Sprint(s.add(nil, second, first, second)),
		fmt.Sprint([]string{first.checkpoint().ID, second.checkpoint().ID}))
	expect(s, "what is added again", len(s.add(nil, first)), 0)

	impostor := begin("impostor", 20).says("damson")
	impostor.checkpointID = first.checkpoint().ID
	expect(s, "what is added beside a taken id", fmt.Sprint(s.add(nil, impostor, other)), fmt.Sprint([]string{other.checkpoint().ID}))
	s.expectShown(nil, "apricot bramble cinnamon", 300)
}

func allOrNothing(s subject) {
	s.add(nil, begin("kept", 0).says("apricot"))
	sessions := []session{begin("first", 10).says("bramble"), begin("second", 20).says("cinnamon")}
	additions, gone := additionsOf(nil, sessions), errors.New("the file is gone")
	additions[1].Content = func() ([]byte, error) { return nil, gone }
	if added, err := store.Add(s.Context(), s.store, additions); !errors.Is(err, gone) || len(added) > 0 {
		s.Errorf("got %v, %v", added, err)
	}
	s.expectShown(nil, "apricot", 100)
	expect(s, "what the next try adds", len(s.add(nil, sessions...)), 2)
}

func forkCountsOnce(s subject) {
	origin := begin("origin", 0).says("apricot", "apricot")
	fork := origin.forkedAs("fork", 10).says("bramble")
	s.add(nil, origin)
	s.add(nil, fork)
	s.add(nil, origin.says("apricot"), fork.says("bramble"))
	s.expectShown(nil, "apricot bramble", 500)

	// These two have waited in a spool, and arrive together.
	origin = begin("waiting", 100).says("cinnamon", "cinnamon")
	s.add(nil, origin, origin.forkedAs("its fork", 110).says("damson"))
	s.expectShown(nil, "apricot bramble cinnamon damson", 800)
}

func scopes(s subject) {
	s.add(nil, begin("a", 0).in("Acme/Shop").says("apricot"), begin("b", 10).in("acme/shop-private").says("bramble", "bramble"),
		begin("c", 20).in("").says("cinnamon"), begin("d", 30).in("acme/site").says("damson"))
	s.expectShown(shop, "apricot", 100)
	s.expectShown(store.Scope{"acme/shop-private"}, "bramble", 200)
	s.expectShown(store.Scope{"acme/shop", "acme/site"}, "apricot damson", 200)
	s.expectShown(store.Scope{"acme/shop", ""}, "apricot cinnamon", 200)
	s.read(shop, func(view store.View) {
		others := ask.Selection{Filter: checkpoint.Filter{Repo: "acme/site"}}
		expect(s, "another repository's rows", len(testkit.Must(ask.From(view).List(s.Context(), ask.ListLookup{Selection: others})).Rows), 0)
		expect(s, "its spend", len(testkit.Must(ask.From(view).Spend(s.Context(), ask.SpendLookup{Selection: others})).Groups), 0)
	})
}

func oneIDInTwoScopes(s subject) {
	ours, theirs := begin("s", 0).says("apricot"), begin("s", 0).in("acme/site").says("bramble", "bramble")
	theirs.checkpointID = ours.checkpoint().ID
	s.add(shop, ours)
	expect(s, "what the second scope adds", fmt.Sprint(s.add(site, theirs)), "["+theirs.checkpointID+"]")
	expect(s, "what it adds again", len(s.add(site, theirs)), 0)
	s.expectShown(shop, "apricot", 100)
	s.expectShown(site, "bramble", 200)
	s.expectShown(nil, "apricot bramble", 300)
}

// The two scopes send the same session ids, starts and message ids.
func markersStayInScope(s subject) {
	ours, theirs := begin("s", 0).says("apricot"), begin("s", 0).in("acme/site").says("bramble")
	s.add(shop, ours)
	s.add(site, theirs.says("bramble"))
	s.add(shop, ours.forkedAs("fork", 10).says("cinnamon"))
	s.expectShown(shop, "apricot cinnamon", 200)

	s.forget(ask.ForgetRequest{Filter: checkpoint.Filter{Session: "s", Repo: "acme/site"}})
	s.add(shop, ours.says("damson"))
	s.expectStored("apricot cinnamon damson")
	s.expectShown(nil, "apricot cinnamon damson", 500)
	s.read(shop, func(view store.View) {
		expect(s, "the markers that it is told of", testkit.Must(view.About(s.Context(), nil)).Markers, 0)
	})
}

func joins(s subject) {
	both, secret := begin("both", 0).says("apricot"), begin("secret", 10).says("damson")
	s.add(nil, both, secret)
	s.forget(ofSession("secret"))
	fork := secret.forkedAs("fork", 15).says("bramble")
	second := loose(both, both.says("bramble"), begin("own", 20).says("cinnamon"), secret.says("damson"), fork)
	s.read(nil, func(view store.View) {
		joined := testkit.Must(store.Join(s.Context(), view, store.Private(second), "another"))
		// No store has seen the fork beside its origin, so its one copy is counted again.
		s.expectIn(joined, "apricot bramble cinnamon", 700)
		list := testkit.Must(ask.From(joined).List(s.Context(), ask.ListLookup{Selection: ask.Selection{Limit: 2}}))
		expect(s, "the newest and the total", fmt.Sprintf("%s %s %d", list.Rows[0].SessionID, list.Rows[1].SessionID, list.Total), "own fork 6")
	})
}
