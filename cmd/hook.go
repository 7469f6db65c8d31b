package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/process"
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/capture/hooks"
	"egg-checkpoint/internal/capture/hooks/dialect"
	"egg-checkpoint/internal/store/locate"
)

type hookOptions struct {
	labelFlags
	warms           bool
	program, onlyIn string
}

// newHook is what the installed hooks run. It always exits 0: exit 2 would block the agent.
func newHook(a *app) *cobra.Command {
	var options hookOptions
	command := &cobra.Command{
		Use:    "hook " + hooks.SessionEnd + "|" + hooks.PostCommit + "|" + hooks.Recall,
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
	command.Flags().StringVar(&options.program, hooks.ProgramFlag, checkpoint.ClaudeCode, "The agent's `PROGRAM` that runs the hook")
	command.Flags().StringVar(&options.onlyIn, hooks.OnlyInFlag, "", "Do nothing outside the checkout at `PATH` and its worktrees")
	return command
}

func (o *hookOptions) run(ctx context.Context, a *app, event string) error {
	labels, err := o.labels(a)
	if err != nil {
		return err
	}
	switch event {
	case hooks.Recall:
		runRecall(ctx, a, labels, o)
		return nil
	case hooks.Warm:
		return runWarm(ctx, a)
	case hooks.PostCommit:
		_, err = record(a, func(recorder *capture.Recorder) (bool, error) { return true, recorder.NoteCommit(ctx, labels) })
	case hooks.SessionEnd:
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

// message returns the hook's input, or nil if that is of another repository or program.
func (o *hookOptions) message(a *app) (*dialect.Message, error) {
	message, err := dialect.Read(o.program, a.streams.In)
	if err != nil {
		return nil, err
	}
	top, _ := gitinfo.TopFolder(cmp.Or(message.Folder, "."))
	if message.IsForeign() || o.onlyIn != "" && o.onlyIn != locate.MainCheckout(top) {
		return nil, nil
	}
	return message, nil
}

func (o *hookOptions) noteEnd(ctx context.Context, a *app, labels capture.Labels) error {
	message, err := inTime(ctx, time.Second, func(context.Context) (*dialect.Message, error) { return o.message(a) })
	if errors.Is(err, errTooLong) {
		return errors.New("the hook got no JSON with a transcript_path")
	}
	if message == nil {
		return cmp.Or(err, capture.ErrNoSession)
	}
	path, err := message.Transcript()
	if path == "" {
		return cmp.Or(err, capture.ErrNoSession)
	}
	_, err = record(a, func(recorder *capture.Recorder) (capture.Extent, error) {
		format, err := recorder.Formats.Named(o.program)
		if err != nil {
			return capture.Extent{}, err
		}
		transcript := capture.Transcript{Path: path, Format: format}
		if !message.Ends() {
			return recorder.NotePause(transcript, message.Project(), labels)
		}
		return capture.Extent{}, recorder.NoteEnd(transcript, message.Project(), labels)
	})
	return err
}

// flushInBackground leaves the note for the next flush if it cannot start.
// The child has none of our streams, or whoever waits for them would wait for it too.
func flushInBackground() {
	if self, err := os.Executable(); err == nil {
		flush := exec.Command(self, "capture", "flush", "--skip-refused")
		process.Detach(flush)
		_ = flush.Start()
	}
}
