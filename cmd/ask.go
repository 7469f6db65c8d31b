package cmd

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/cost"

	"egg-checkpoint/output"
)

// commandOf makes a question's command: its flags come from the declaration, and show prints its answer.
// The help that is given adds what is true only of the command line.
func commandOf[R ask.Request, A ask.Answer](
	a *app, q ask.Declaration[R, A], help cobra.Command, show func(context.Context, R, A) error,
) *cobra.Command {
	command, request := &help, q.Defaults()
	command.Use, command.Short, command.Long = q.Name, q.Summary, strings.TrimSpace(q.Detail+"\n"+help.Long)
	bound := bindParams(a, command, request.Params())
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		err := bound.read(args)
		if err != nil {
			return err
		}
		answer, err := withProgress(a, "Reading the store", func(opener *access.Opener) (A, error) {
			return q.Answer(ctx, a.envOf(opener), request)
		})
		if err != nil {
			return err
		}
		return show(ctx, request, answer)
	})
	return command
}

// envOf is what a question is answered with on this machine.
func (a *app) envOf(opener *access.Opener) *ask.Env {
	store := access.NewReader(opener)
	if a.settings.Background {
		store.InBackground = a.lookAtOriginInBackground
	}
	env := &ask.Env{Now: a.now().In(a.settings.Zone), Prices: a.prices, Strict: a.settings.Strict, Machine: machine{a, store}}
	env.Store = ask.WithPulls(store.Answer, env)
	return env
}

func (a *app) prices() (*cost.Prices, error) { return cost.LoadPrices(a.settings.Prices) }

var errStrict = fault.WithNext(errors.New("the answer is incomplete, and --strict is set"),
	"Fix what the warning names, or leave --strict out to see the rest.")

// respond prints an answer, and then its warnings and notes, where a terminal's reader will see them.
func respond[T any](ctx context.Context, a *app, meta *ask.Meta, document output.Document[T]) error {
	return a.deliver(meta, func() error { return output.Print(ctx, a.printer, document) })
}

// deliver gives out an answer, unless it is incomplete and --strict is set.
func (a *app) deliver(meta *ask.Meta, write func() error) error {
	err := errStrict
	if !a.settings.Strict || !meta.Incomplete() {
		err = write()
	}
	for _, warning := range meta.Warnings {
		if a.settings.Verbose {
			a.streams.Warnf("%s", warning.Message)
		} else {
			a.streams.Warnf("%s", warning.Short())
		}
	}
	if err != nil {
		return err
	}
	for _, note := range meta.Notes {
		a.streams.Notef("%s", note)
	}
	return nil
}
