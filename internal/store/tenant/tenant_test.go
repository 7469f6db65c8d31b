package tenant

import (
	"context"
	"testing"

	"egg-checkpoint/checkpoint"
)

func TestAScopeSeesOnlyItsRepositoriesInAnyLetterCase(t *testing.T) {
	shop := Scope{"acme/shop"}
	if !shop.Sees("Acme/Shop") || shop.Sees("acme/site") || shop.Sees("") || !(Scope{}).Sees("acme/site") {
		t.Error("a scope sees the wrong repositories")
	}
}

func TestAnIDThatAnotherRepositoryHoldsGetsOneAliasForGood(t *testing.T) {
	sent := &checkpoint.Header{ID: "ckpt-0123456789abcdef", Repo: "acme/shop"}
	holders := map[string]checkpoint.Label{}
	place := func() string {
		id, err := Scope{"acme/shop"}.Place(t.Context(), sent, func(_ context.Context, id string) (checkpoint.Label, bool, error) {
			repo, taken := holders[id]
			return repo, taken, nil
		})
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	if id := place(); id != sent.ID {
		t.Errorf("a free id became %s", id)
	}
	holders[sent.ID] = "acme/site"
	alias := place()
	if alias == sent.ID {
		t.Fatal("another repository's id was taken")
	}
	holders[alias] = sent.Repo
	delete(holders, sent.ID)
	if id := place(); id != alias {
		t.Errorf("a second delivery went to %s, and the first to %s", id, alias)
	}
}
