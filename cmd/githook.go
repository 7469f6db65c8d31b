package cmd

import (
	"context"

	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/capture/hooks"
	"egg-checkpoint/internal/config"
)

// diagnoseGitHook adds a step only where the hook was installed.
func diagnoseGitHook(ctx context.Context, a *app, d *access.Diagnosis) {
	top, found := config.CheckoutTop(a.settings)
	if !found || a.settings.Demo {
		return
	}
	path, problem := hooks.CheckGit(ctx, a.git(), top)
	if problem != nil {
		d.AddProblem("git_hook", access.StepWarning, problem)
	} else if path != "" {
		d.Add("git_hook", access.StepOK, "%s", path)
	}
}

func adviseOnGitHook(a *app, change hooks.Change) {
	if change.Outcome == hooks.Unavailable {
		a.streams.Warnf("the git hook cannot be installed: %s. %s", change.Why, hooks.Advice(change))
	} else if advice := hooks.Advice(change); advice != "" {
		a.streams.Notef("%s", advice)
	}
}
