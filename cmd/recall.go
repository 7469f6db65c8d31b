package cmd

import (
	"context"
	"errors"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/capture/hooks"
	"egg-checkpoint/internal/capture/recall"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/summary"
)

// recallPatience is when a hook gives up, whatever it waits for: its input, a lock or a busy machine.
const recallPatience = 2 * time.Second

// runRecall answers one event of an agent's program. What goes wrong is said on standard error, which its model does not see.
func runRecall(ctx context.Context, a *app, labels agent.Labels, hook *hookOptions) {
	reply, err := inTime(ctx, recallPatience, func(ctx context.Context) ([]byte, error) {
		input, err := hook.input()
		if input == nil {
			return nil, err
		}
		text, err := recallFor(ctx, a, labels, input.Event())
		if text == "" {
			return nil, err
		}
		return input.Reply(text)
	})
	if len(reply) > 0 {
		_, err = a.streams.Out.Write(reply)
	}
	if err != nil {
		a.streams.Warnf("egg-checkpoint recalled nothing: %s", fault.Sentence(err))
	}
}

var errTooLong = errors.New("it took too long")

func inTime[T any](ctx context.Context, patience time.Duration, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, errTooLong
	}
}

// recallFor returns what to tell any agent at an event, or "".
func recallFor(ctx context.Context, a *app, labels agent.Labels, event agent.Event) (string, error) {
	top, inCheckout := config.CheckoutTop(a.settings)
	if !inCheckout || a.settings.CacheDir == "" || !recall.MayAnswer(event) {
		return "", nil
	}
	if event.Starts {
		defer warmInBackground(a)
	}
	opener := a.newOpener()
	defer opener.Close()
	store := access.NewReader(opener)
	past, found := pastAtHand(ctx, store, top, event.Session)
	if !found {
		return "", nil
	}
	recaller := recall.Recaller{
		Past:  past,
		IsNew: recall.Told(cache.RecallFolder(a.settings.CacheDir)).IsNew(event),
		Brief: func(work checkpoint.Filter, rows []summary.Row, maxBytes int) string {
			env := &ask.Env{Store: ask.From(past.View), Now: a.now().In(a.settings.Zone), Prices: a.prices, Machine: machine{a, store}}
			return ask.QuickBrief(ctx, env, work, rows, maxBytes)
		},
		Work: func() checkpoint.Filter {
			switch {
			case labels.Pipeline != "":
				return checkpoint.Filter{Pipeline: labels.Pipeline}
			case labels.Issue != 0:
				return checkpoint.Filter{Issue: labels.Issue}
			}
			return checkpoint.Filter{Branch: machine{a, store}.CurrentWork(ctx).Branch}
		},
	}
	return recaller.Answer(ctx, event)
}

// warmInBackground starts runWarm, since recall itself only reads the cache. If that cannot start, the next hook tries again.
func warmInBackground(a *app) {
	if !a.settings.Background {
		return
	}
	// It gets this hook's flags, which may name the store, and another event.
	words := slices.Clone(a.typed)
	for i, word := range words {
		if word == agent.Recall || word == agent.SessionEnd || word == hooks.PostCommit {
			words[i] = hooks.Warm
		}
	}
	startInBackground(words...)
}

// runWarm delivers what waits in the spool, and then fills the cache.
func runWarm(ctx context.Context, a *app) error {
	_, flushErr := record(a, func(recorder *capture.Recorder) (*capture.Report, error) { return recorder.Flush(ctx, false) })
	recall.Told(cache.RecallFolder(a.settings.CacheDir)).Sweep(a.now())
	_, err := read(a, func(store *access.Reader) (*ask.Synced, error) { return store.Sync(ctx) })
	return errors.Join(flushErr, err)
}

// prepareRecall fills the cache now, so that the next session has its hints.
func prepareRecall(ctx context.Context, a *app) {
	_, err := read(a, func(store *access.Reader) (*ask.Synced, error) { return store.Sync(ctx) })
	// A checkout without an origin has no store until its first session is recorded.
	if err != nil && !errors.Is(err, gitinfo.ErrNoOrigin) {
		a.streams.Warnf("the hooks know no earlier sessions until `egg-checkpoint sync` can fill the cache: %s", fault.Sentence(err))
	}
}
