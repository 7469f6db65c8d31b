package cmd

import (
	"context"
	"path/filepath"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/capture/verify"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/review"
	"egg-checkpoint/internal/store/cache"
)

// runVerify answers an agent's stop. If anything goes wrong it prints no reply, which lets the agent stop.
func runVerify(ctx context.Context, a *app, hook *hookOptions) {
	reason, err := inTime(ctx, recallPatience, func(ctx context.Context) (string, error) { return reasonToGoOn(ctx, a, hook) })
	if reason != "" {
		err = agent.SendBack(a.streams.Out, reason)
	}
	if err != nil {
		a.streams.Warnf("egg-checkpoint verified nothing: %s", fault.Sentence(err))
	}
}

func reasonToGoOn(ctx context.Context, a *app, hook *hookOptions) (string, error) {
	input, err := hook.input()
	if input == nil {
		return "", err
	}
	path, err := input.Transcript()
	top, inCheckout := config.CheckoutTop(a.settings)
	if path == "" || !inCheckout || a.settings.CacheDir == "" {
		return "", err
	}
	opener := a.newOpener()
	defer opener.Close()
	recorder := &capture.Recorder{Opener: opener}
	verifier := verify.Verifier{
		Recent: func(since checkpoint.Time) (*checkpoint.Checkpoint, error) {
			return recorder.Recent(agent.Transcript{Path: path, Agent: hook.agent}, since)
		},
		Earlier: func(ctx context.Context) []review.Activity {
			return earlierActivities(ctx, access.NewReader(opener), top, input.Event().Session)
		},
		Checkout:   verify.Checkout{Git: a.git(), Top: top},
		MemoryFile: filepath.Join(cache.RecallFolder(a.settings.CacheDir), disk.NameFor(hook.program, path)+".verified"),
		Now:        checkpoint.At(a.now()),
	}
	return verifier.Answer(ctx, input.Stop())
}

// earlierActivities gives nothing if the store is slow or not at hand: the agent is then sent back without a command.
func earlierActivities(ctx context.Context, store *access.Reader, top, session string) []review.Activity {
	const mostSessions = 30
	activities, _ := inTime(ctx, recallPatience/4, func(ctx context.Context) ([]review.Activity, error) {
		past, found := pastAtHand(ctx, store, top, session)
		if !found {
			return nil, nil
		}
		return past.Activities(ctx, mostSessions)
	})
	return activities
}

// pastAtHand returns what can be had of the repository's other sessions without the network.
func pastAtHand(ctx context.Context, store *access.Reader, top, session string) (past ask.Past, found bool) {
	view := store.AtHand(ctx)
	if view == nil {
		return past, false
	}
	worktrees := agent.Worktrees(top)
	inWorktree := func(folder string) bool {
		found, _ := gitinfo.TopFolder(folder)
		return folder != "" && slices.Contains(worktrees, found)
	}
	return ask.Past{View: view, Repos: store.Repos(ctx), InCheckout: inWorktree, Session: session}, true
}
