package store

import (
	"errors"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

func TestAnUnreadableCheckpointTakesNoEarlierRunWithIt(t *testing.T) {
	damaged := &Record{}
	damaged.Header, damaged.Problem = checkpoint.Header{SessionID: "s", Program: "codex", CreatedAt: 100}, errors.New("it is cut short")
	forgotten := testkit.Must(NewForgotten([]*Record{damaged}))
	for endedAt, isTaken := range map[checkpoint.Time]bool{20: false, 120: true} {
		c := &checkpoint.Checkpoint{Header: damaged.Header, Session: checkpoint.Session{StartedAt: 10}}
		c.CreatedAt = endedAt
		if marker := testkit.Must(forgotten.Apply(c, nil, 1000)); (marker != nil) != isTaken {
			t.Errorf("of the run from 10 to %d, the marker is %v", endedAt, marker)
		}
	}
}
