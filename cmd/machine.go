package cmd

import (
	"cmp"
	"context"
	"errors"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/agent/all"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/capture/hooks"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store/cache"
)

// machine is the ask.Machine of this process: its checkout, its variables and its spool.
type machine struct {
	*app
	store *access.Reader
}

func (m machine) Commit(ctx context.Context, name string) (string, error) {
	if m.settings.Demo {
		return "", errors.New("the demo has no checkout")
	}
	return config.CommitNamed(ctx, m.git(), m.settings, name)
}

// demoBranch stands for the branch that is checked out, since the demo has no checkout.
const demoBranch = "coupons"

// CurrentWork is the sandbox's own pipeline, or else its issue, or else the branch that is checked out.
func (m machine) CurrentWork(ctx context.Context) checkpoint.Filter {
	labels := m.environmentLabels()
	switch {
	case labels.Pipeline != "":
		return checkpoint.Filter{Pipeline: labels.Pipeline}
	case labels.Issue != 0:
		return checkpoint.Filter{Issue: labels.Issue}
	case m.settings.Demo:
		return checkpoint.Filter{Branch: demoBranch}
	}
	folder := cmp.Or(m.settings.RepoPath, ".")
	branch, err := m.git().Line(ctx, gitinfo.Call{Dir: folder, Args: []string{"branch", "--show-current"}})
	if err != nil || branch == "" {
		return checkpoint.Filter{}
	}
	return checkpoint.Filter{Branch: branch}
}

func (m machine) Repos(ctx context.Context) []string { return m.store.Repos(ctx) }

func (m machine) HistoryFolder() string {
	if root, lasts := m.store.CacheRoot(); lasts {
		return cache.HistoryFolder(root)
	}
	return ""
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

func (m machine) EachUndelivered(ctx context.Context, visit func(*checkpoint.Checkpoint) error) error {
	spool, _ := spoolOf(m.settings)
	recorder := &capture.Recorder{Opener: m.store.Opener, Spool: spool, Agents: all.Agents()}
	return recorder.Pending(ctx, visit)
}

func (m machine) Uncaptured(ctx context.Context) (missing []ask.Uncaptured) {
	spool, exists := spoolOf(m.settings)
	if !exists {
		return nil
	}
	recorder := &capture.Recorder{Opener: m.store.Opener, Spool: spool, Agents: all.Agents()}
	for _, name := range recorder.UnreadPrograms() {
		missing = append(missing, ask.Uncaptured{Program: name, Why: "`egg-checkpoint capture` could not read a transcript of " + name + " here"})
	}
	top, inCheckout := config.CheckoutTop(m.settings)
	for _, program := range hooks.Programs() {
		if inCheckout && checkHookRuns(ctx, recorder, program, top, recorder.LastCapture()) != nil {
			why := program.Name + " has worked here since its hook last ran; `egg-checkpoint capture` adds that work"
			missing = append(missing, ask.Uncaptured{Program: program.Name, Why: why})
		}
	}
	return missing
}
