package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/all"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/capture"
	"egg-checkpoint/internal/capture/hooks"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/text"
)

// diagnosePrograms adds a step for each agent's program: its sessions of this checkout, and its hooks.
func diagnosePrograms(ctx context.Context, a *app, d *access.Diagnosis) {
	if a.settings.Demo {
		return
	}
	opener := a.newOpener()
	defer opener.Close()
	spool, _ := spoolOf(a.settings)
	recorder := &capture.Recorder{Opener: opener, Spool: spool, Agents: all.Agents()}
	survey := recorder.Survey(ctx)
	top, _ := config.CheckoutTop(a.settings)
	for _, program := range hooks.Programs() {
		found, state := survey[program.Name], program.Check(top)
		summary := fmt.Sprintf("%s in %s; %s", text.Plural(found.Sessions, "session"), found.Searched, describeHooks(state))
		problem := cmp.Or(state.Problem, found.Problem, checkHookRuns(ctx, recorder, program, top, time.Time{}))
		if state.Path != "" && !program.InCheckout && !recorder.HasHooks(ctx, top, program.Written(top)) {
			problem = fault.WithNext(errors.New("that is for a repository that was at this path before, and does nothing here"),
				"Run `egg-checkpoint capture install`.")
		}
		if len(found.Unreadable) > 0 {
			summary += fmt.Sprintf("; %s cannot be read (%v)", text.Plural(len(found.Unreadable), "file"), found.Unreadable[0].Unreadable)
		}
		switch {
		case problem != nil:
			d.AddProblem(program.Name, access.StepWarning, fmt.Errorf("%s; %w", summary, problem))
		case len(found.Unreadable) > 0:
			d.AddProblem(program.Name, access.StepWarning, fault.WithNext(errors.New(summary),
				"`egg-checkpoint capture --dry-run` names each. If its format has changed, upgrade egg-checkpoint."))
		case found.Sessions == 0 && !program.IsPresent(top):
			d.Add(program.Name, access.StepSkipped, "not found: nothing is in %s", found.Searched)
		default:
			d.Add(program.Name, access.StepOK, "%s", summary)
		}
	}
}

// checkHookRuns is nil for a program that has no hooks for the checkout. Work from before since does not count.
func checkHookRuns(ctx context.Context, recorder *capture.Recorder, program hooks.Program, top string, since time.Time) error {
	named, err := recorder.Agents.Named(program.Name)
	if err != nil || program.Check(top).Path == "" {
		return err
	}
	if installed := agent.LastWritten(program.File(top)); installed.After(since) {
		since = installed
	}
	return recorder.CheckHookRuns(ctx, named, since)
}

func describeHooks(state hooks.State) string {
	switch {
	case state.Path == "":
		return "no hooks"
	case state.Recalls && state.Verifies:
		return "hooks with recall and verify in " + state.Path
	case state.Verifies:
		return "hooks with verify in " + state.Path
	case state.Recalls:
		return "hooks with recall in " + state.Path
	}
	return "hook in " + state.Path
}
