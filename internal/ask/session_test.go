package ask

import (
	"context"
	"errors"
	"testing"
)

func TestASessionThatCouldNotBeLookedUpIsNotCalledMissing(t *testing.T) {
	unreachable := errors.New("the store cannot be reached")
	env := &Env{Store: func(context.Context, Lookup) (Answer, error) { return nil, unreachable }}
	if _, err := find(t.Context(), env, "my-session"); !errors.Is(err, unreachable) {
		t.Errorf("got %v", err)
	}
}
