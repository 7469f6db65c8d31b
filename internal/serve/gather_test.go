package serve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"egg-checkpoint/internal/store"
)

// slowStore takes a second for each write, and refuses any that has the id "secret".
type slowStore struct {
	stored []string
	writes int
	isDown bool
}

func (s *slowStore) write(additions []store.Addition) (added []string, err error) {
	time.Sleep(time.Second)
	s.writes++
	if s.isDown {
		return nil, errors.New("down")
	}
	for _, addition := range additions {
		id := addition.Summary.ID
		if id == "secret" {
			return nil, errors.New("refused")
		}
		if !slices.Contains(s.stored, id) {
			added = append(added, id)
		}
	}
	s.stored = append(s.stored, added...)
	return added, nil
}

// deliverInTurn sends each id a millisecond after the last, and returns what each sender was told.
// The sender of "impatient" hangs up before the first write ends.
func (s *slowStore) deliverInTurn(t *testing.T, ids ...string) string {
	outcomes := make([]string, len(ids))
	synctest.Test(t, func(t *testing.T) {
		var running sync.WaitGroup
		g := &gatherer{write: s.write, background: &running}
		for i, id := range ids {
			running.Go(func() {
				patience := time.Hour
				if id == "impatient" {
					patience = time.Second / 2
				}
				ctx, cancel := context.WithTimeoutCause(t.Context(), patience, errors.New("gone"))
				defer cancel()
				additions := make([]store.Addition, 1)
				additions[0].Summary.ID = id
				added, err := g.add(ctx, additions)
				outcomes[i] = fmt.Sprint(added)
				if err != nil {
					outcomes[i] = err.Error()
				}
			})
			time.Sleep(time.Millisecond)
		}
		running.Wait()
	})
	return strings.Join(outcomes, " ")
}

func TestDeliveriesShareWritesAndEachHasItsOwnOutcome(t *testing.T) {
	for _, c := range []struct {
		sent, told, stored string
		writes             int
		isDown             bool
	}{
		{sent: "a b c d e", told: "[a] [b] [c] [d] [e]", stored: "a b c d e", writes: 2},
		{sent: "a b b a", told: "[a] [b] [] []", stored: "a b", writes: 3},
		{sent: "a b secret c d", told: "[a] [b] refused [c] [d]", stored: "a b c d", writes: 8},
		{sent: "a impatient b", told: "[a] gone [b]", stored: "a b", writes: 2},
		{sent: "impatient a", told: "gone [a]", stored: "impatient a", writes: 2},
		{sent: "a b c d e", told: "down down down down down", writes: 3, isDown: true},
	} {
		store := &slowStore{isDown: c.isDown}
		told := store.deliverInTurn(t, strings.Fields(c.sent)...)
		if told != c.told || strings.Join(store.stored, " ") != c.stored || store.writes != c.writes {
			t.Errorf("%s: the senders were told %s, and the store is %+v", c.sent, told, store)
		}
	}
}
