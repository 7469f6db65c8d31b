package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/process"
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/capture/hooks"
	"egg-checkpoint/internal/settings"
)

// newHook is what the installed hooks run. It always exits 0: exit 2 would block the agent.
func newHook(a *app) *cobra.Command {
	var labels labelFlags
	var warms bool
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
	run := a.action(func(ctx context.Context, args []string) error { return runHook(ctx, a, &labels, warms, args) })
	command.Run = func(command *cobra.Command, args []string) { complain(run(command, args)) }
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		complain(err)
		return nil
	})
	labels.addFlags(command)
	command.Flags().BoolVar(&warms, "recall", false, "Fill the cache after the delivery")
	return command
}

func runHook(ctx context.Context, a *app, flags *labelFlags, warms bool, args []string) error {
	labels, err := flags.labels(a)
	if err != nil {
		return err
	}
	switch cmp.Or(args...) {
	case hooks.Recall:
		runRecall(ctx, a, labels)
		return nil
	case hooks.Warm:
		return runWarm(ctx, a)
	}
	_, err = record(a, func(recorder *capture.Recorder) (bool, error) {
		switch event := cmp.Or(args...); event {
		case hooks.PostCommit:
			return true, recorder.NoteCommit(ctx, labels)
		case hooks.SessionEnd:
			input, err := readHookInput(a.streams.In)
			if err != nil {
				return false, err
			}
			format, err := recorder.Formats.Named(checkpoint.ClaudeCode)
			if err != nil {
				return false, err
			}
			return true, recorder.NoteEnd(capture.Transcript{Path: settings.ExpandHome(input.Transcript), Format: format}, input.Folder, labels)
		default:
			return false, fmt.Errorf("unknown hook %.40q", event)
		}
	})
	if err == nil && warms {
		warmInBackground(a)
	} else if err == nil && a.settings.Background {
		flushInBackground()
	}
	return err
}

type hookInput struct {
	Transcript string `json:"transcript_path"`
	Folder     string `json:"cwd"`
}

// readHookInput waits neither for the end of the input nor for long.
func readHookInput(stdin io.Reader) (hookInput, error) {
	read := make(chan hookInput, 1)
	go func() {
		var input hookInput
		_ = json.NewDecoder(io.LimitReader(stdin, 1<<20)).Decode(&input)
		read <- input
	}()
	select {
	case input := <-read:
		if input.Transcript != "" {
			return input, nil
		}
	case <-time.After(time.Second):
	}
	return hookInput{}, errors.New("the hook got no JSON with a transcript_path")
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
