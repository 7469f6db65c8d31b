package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/all"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/capture/hooks"
	"egg-checkpoint/internal/config"
)

type hookOptions struct {
	labelFlags
	warms           bool
	program, onlyIn string
	agent           agent.Agent
	// input reads the hook's message at its first use.
	input func() (agent.HookInput, error)
}

// newHook is what the installed hooks run. It always exits 0: exit 2 would block the agent.
func newHook(a *app) *cobra.Command {
	var options hookOptions
	command := &cobra.Command{
		Use:    "hook " + strings.Join([]string{agent.SessionStart, agent.SessionEnd, hooks.PostCommit, agent.Recall, agent.Verify}, "|"),
		Short:  "Note an event in the spool",
		Hidden: true,
	}
	complain := func(err error) {
		if err != nil && !errors.Is(err, capture.ErrNoSession) {
			a.streams.Warnf("egg-checkpoint recorded nothing: %s", fault.Sentence(err))
		}
	}
	run := a.action(func(ctx context.Context, args []string) error { return options.run(ctx, a, cmp.Or(args...)) })
	command.Run = func(command *cobra.Command, args []string) { complain(run(command, args)) }
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		complain(err)
		return nil
	})
	options.addFlags(command)
	command.Flags().BoolVar(&options.warms, "recall", false, "Fill the cache after the delivery")
	command.Flags().StringVar(&options.program, hooks.ProgramFlag, all.Agents()[0].Name(), "The agent's `PROGRAM` that runs the hook")
	command.Flags().StringVar(&options.onlyIn, hooks.OnlyInFlag, "", "Do nothing outside the checkout at `PATH` and its worktrees")
	return command
}

func (o *hookOptions) run(ctx context.Context, a *app, event string) error {
	labels, err := o.labels(a)
	if err != nil {
		return err
	}
	o.agent, err = all.Agents().Named(o.program)
	if err != nil {
		return err
	}
	o.input = sync.OnceValues(func() (agent.HookInput, error) { return o.readMessage(ctx, a) })
	switch event {
	case agent.SessionStart:
		return o.noteStart(ctx, a, labels)
	case agent.Recall:
		runRecall(ctx, a, labels, o)
		// What is wrong with the input has been said.
		if message, _ := o.messageInTime(ctx); message != nil && message.Event().Starts && !o.agent.Hooks().EachTurn {
			_ = o.noteStart(ctx, a, labels)
		}
		return nil
	case agent.Verify:
		runVerify(ctx, a, o)
		return nil
	case hooks.Warm:
		return runWarm(ctx, a)
	case hooks.PostCommit:
		_, err = record(a, func(recorder *capture.Recorder) (bool, error) { return true, recorder.NoteCommit(ctx, labels) })
	case agent.SessionEnd:
		err = o.noteEnd(ctx, a, labels)
	default:
		err = fmt.Errorf("unknown hook %.40q", event)
	}
	if err == nil && o.warms {
		warmInBackground(a)
	} else if err == nil && a.settings.Background {
		flushInBackground()
	}
	return err
}

// readMessage returns the hook's input, or nil if that is of another repository or program.
func (o *hookOptions) readMessage(ctx context.Context, a *app) (agent.HookInput, error) {
	message, err := o.agent.Hooks().ReadInput(a.streams.In)
	if err != nil || message.IsForeign() || o.onlyIn != "" && !o.isFor(ctx, a, message.Folder()) {
		return nil, err
	}
	return message, nil
}

// isFor reports whether a hook in the user's own settings was installed for the repository around a folder.
func (o *hookOptions) isFor(ctx context.Context, a *app, folder string) bool {
	top, _ := gitinfo.TopFolder(cmp.Or(folder, "."))
	if o.onlyIn != config.MainCheckout(top) {
		shared := a.git().CommonDir(ctx, top)
		if shared == "" || shared != a.git().CommonDir(ctx, o.onlyIn) {
			return false
		}
	}
	programs, err := programsNamed([]string{o.program})
	if err != nil {
		return false
	}
	opener := a.newOpener()
	defer opener.Close()
	recorder := &capture.Recorder{Opener: opener}
	if !recorder.HasHooks(ctx, o.onlyIn, programs[0].Written(o.onlyIn)) {
		return false
	}
	if _, isRecorded := recorder.HookedRepository(ctx, o.onlyIn); !isRecorded {
		// Without the record, the next hook decides in the same way.
		_ = recorder.KeepHooked(ctx, o.onlyIn, true)
	}
	return true
}

func (o *hookOptions) messageInTime(ctx context.Context) (agent.HookInput, error) {
	message, err := inTime(ctx, time.Second, func(context.Context) (agent.HookInput, error) { return o.input() })
	if errors.Is(err, errTooLong) {
		return nil, errors.New("the hook got no JSON with a transcript_path")
	}
	return message, err
}

// noter is given a hook's message, and the transcript that it is about.
type noter func(*capture.Recorder, agent.HookInput, agent.Transcript) error

func (o *hookOptions) withSession(ctx context.Context, a *app, note noter) error {
	message, err := o.messageInTime(ctx)
	if message == nil {
		return cmp.Or(err, capture.ErrNoSession)
	}
	path, err := message.Transcript()
	if err != nil {
		return fmt.Errorf("%w of %s", err, o.program)
	}
	if path == "" {
		return capture.ErrNoSession
	}
	_, err = record(a, func(recorder *capture.Recorder) (bool, error) {
		return true, note(recorder, message, agent.Transcript{Path: path, Agent: o.agent})
	})
	return err
}

func (o *hookOptions) noteStart(ctx context.Context, a *app, labels agent.Labels) error {
	return o.withSession(ctx, a, func(recorder *capture.Recorder, message agent.HookInput, transcript agent.Transcript) error {
		othersWait, err := recorder.NoteStart(ctx, transcript, message.Folder(), labels)
		if othersWait && a.settings.Background {
			flushInBackground()
		}
		return err
	})
}

func (o *hookOptions) noteEnd(ctx context.Context, a *app, labels agent.Labels) error {
	return o.withSession(ctx, a, func(recorder *capture.Recorder, message agent.HookInput, transcript agent.Transcript) error {
		if !o.agent.Hooks().EachTurn {
			return recorder.NoteEnd(ctx, transcript, message.Folder(), labels)
		}
		_, err := recorder.NotePause(ctx, transcript, message.Folder(), labels)
		return err
	})
}

func flushInBackground() {
	startInBackground("capture", "flush", "--skip-refused")
}
