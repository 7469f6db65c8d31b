package cmd

import (
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/internal/access"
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
	recorder := &capture.Recorder{Opener: opener, Agents: all.Agents()}
	survey := recorder.Survey(ctx)
	top, _ := config.CheckoutTop(a.settings)
	for _, program := range hooks.Programs() {
		found, state := survey[program.Name], program.Check(top)
		summary := fmt.Sprintf("%s in %s; %s", text.Plural(found.Sessions, "session"), found.Searched, describeHooks(state))
		problem := state.Problem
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
			d.AddProblem(program.Name, access.StepWarning, fault.WithNext(errors.New(summary), "`egg-checkpoint capture --dry-run` names each."))
		case found.Sessions == 0 && !program.IsPresent(top):
			d.Add(program.Name, access.StepSkipped, "not found: nothing is in %s", found.Searched)
		default:
			d.Add(program.Name, access.StepOK, "%s", summary)
		}
	}
}

func describeHooks(state hooks.State) string {
	switch {
	case state.Path == "":
		return "no hooks"
	case state.Recalls:
		return "hooks with recall in " + state.Path
	}
	return "hook in " + state.Path
}
