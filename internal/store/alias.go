package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
)

// A store has room for each id once. When a repository outside the sender's scope holds an id, the checkpoint is stored
// under an alias, and its own scope goes on seeing it under the id that it sent.

// aliasDigits start every alias, so that a reader need open only those files to learn their first ids.
const aliasDigits = "a11a5000"

const deliveredAsKey = "delivered_as"

func isAlias(id string) bool { return strings.HasPrefix(id, "ckpt-"+aliasDigits) }

// alias returns one of the ids that can stand for a repository's checkpoint. There are many, since any may be taken too.
func alias(sent *checkpoint.Header, attempt int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", strings.ToLower(string(sent.Repo)), sent.ID, attempt))
	return fmt.Sprintf("ckpt-%s%x", aliasDigits, sum[:4])
}

// idKeys are the keys of a checkpoint that an alias changes.
type idKeys struct {
	ID          string `json:"id"`
	DeliveredAs string `json:"delivered_as,omitzero"`
}

func (a Addition) aliased(id string) Addition {
	content, keys := a.Content, idKeys{id, a.Summary.ID}
	a.Summary.ID, a.StoredSummary = id, nil
	a.Content = func() ([]byte, error) {
		sent, err := content()
		if err != nil {
			return nil, err
		}
		return layout.Overwrite(sent, keys)
	}
	return a
}

// register knows which repository holds each id, in a store and among the additions that have been placed.
type register struct {
	tx      Tx
	holders map[string]checkpoint.Label
	asked   map[string]bool
}

// newRegister looks up together the ids that placing nearly always needs.
func newRegister(ctx context.Context, tx Tx, additions []Addition) (*register, error) {
	r := &register{tx, map[string]checkpoint.Label{}, map[string]bool{}}
	var likely []string
	for i := range additions {
		if sent := &additions[i].Summary.Header; additions[i].Scope.Limited() {
			likely = append(likely, sent.ID, alias(sent, 0))
		}
	}
	return r, r.lookUp(ctx, likely)
}

func (r *register) lookUp(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	found, err := r.tx.Holders(ctx, ids)
	for _, id := range ids {
		r.asked[id] = true
	}
	maps.Copy(r.holders, found)
	return err
}

func (r *register) holder(ctx context.Context, id string) (repo checkpoint.Label, taken bool, err error) {
	if !r.asked[id] {
		err = r.lookUp(ctx, []string{id})
	}
	repo, taken = r.holders[id]
	return repo, taken, err
}

// place returns the id under which an addition is stored, or is to be.
func (r *register) place(ctx context.Context, addition *Addition) (id string, err error) {
	sent := &addition.Summary.Header
	id = sent.ID
	if addition.Scope.Limited() {
		id, err = r.idWithin(ctx, addition.Scope, sent)
	}
	if _, taken := r.holders[id]; !taken {
		r.holders[id] = sent.Repo
	}
	return id, err
}

func (r *register) idWithin(ctx context.Context, scope Scope, sent *checkpoint.Header) (string, error) {
	holder, taken, err := r.holder(ctx, sent.ID)
	// An id that looks like an alias is never stored as it is, or sending one would tell whether it is in use.
	usable := !isAlias(sent.ID) && (!taken || scope.Sees(holder))
	if err != nil || usable && taken {
		return sent.ID, err
	}
	// Even a free id may have an alias already, from a time when it was taken.
	for attempt := 0; ; attempt++ {
		id := alias(sent, attempt)
		holder, taken, err := r.holder(ctx, id)
		switch {
		case err != nil:
			return "", err
		case !taken && usable:
			return sent.ID, nil
		case !taken || scope.Sees(holder):
			return id, nil
		}
	}
}
