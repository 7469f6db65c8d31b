package cmd

import (
	"context"
	"errors"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/query/reader"
	"egg-checkpoint/internal/store/locate"
)

// machine is the question.Machine of this process: its checkout, its variables and its spool.
type machine struct {
	*app
	store *reader.Reader
}

func (m machine) Commit(ctx context.Context, name string) (string, error) {
	if m.settings.Demo {
		return "", errors.New("the demo has no checkout")
	}
	return locate.Commit(ctx, m.git(), m.settings, name)
}

// CurrentWork is the sandbox's own pipeline, or else its issue.
func (m machine) CurrentWork(context.Context) checkpoint.Filter {
	labels := m.environmentLabels()
	if labels.Pipeline != "" {
		return checkpoint.Filter{Pipeline: labels.Pipeline}
	}
	return checkpoint.Filter{Issue: labels.Issue}
}

func (m machine) HasUndelivered() bool {
	spool, exists := spoolOf(m.settings)
	return exists && len(spool.Undelivered()) > 0
}

func (m machine) AwaitDelivery(ctx context.Context) bool {
	spool, _ := spoolOf(m.settings)
	// The delivery may make a store where there was none.
	defer m.store.LocateAgain()
	return m.settings.Background && spool.AwaitDelivery(ctx)
}
