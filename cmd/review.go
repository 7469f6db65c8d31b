package cmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/review"
	"egg-checkpoint/internal/view"
	"egg-checkpoint/output"
)

// gatedReview is a review's request with the option that only the command has.
type gatedReview struct {
	ask.ReviewRequest
	failOn []string
}

func (r *gatedReview) Params() []param.Param {
	return append(r.ReviewRequest.Params(), param.AnyOf(&r.failOn, "fail_on", "Exit 3 on a finding of these kinds", review.FindingKinds()))
}

func newReview(a *app) *cobra.Command {
	gated := ask.Declaration[*gatedReview, *ask.Reviewed]{
		Description: ask.Review.Description,
		Defaults:    func() *gatedReview { return &gatedReview{} },
		Answer: func(ctx context.Context, env *ask.Env, r *gatedReview) (*ask.Reviewed, error) {
			return ask.Review.Answer(ctx, env, &r.ReviewRequest)
		},
	}
	return commandOf(a, gated, cobra.Command{
		Long: "It also reports skipped hooks, disabled tests and false claims of a pass.\n" +
			"--format markdown prints a comment that is safe on a public pull request.",
		Example: `egg-checkpoint --demo review coupons
egg-checkpoint --demo review --pr 58 --format markdown
egg-checkpoint review origin/main..HEAD --fail-on failed,stale,not_run`,
		Args: func(command *cobra.Command, args []string) error { return takes()(command, args[min(len(args), 1):]) },
	}, func(ctx context.Context, request *gatedReview, answer *ask.Reviewed) error {
		err := a.deliver(&answer.Meta, func() error {
			if a.printer.Format == output.Markdown {
				return a.streams.Write(view.ReviewComment(answer))
			}
			return output.Print(ctx, a.printer, view.Review(answer))
		})
		found := slices.DeleteFunc(request.failOn, func(kind string) bool {
			return !slices.ContainsFunc(answer.Findings, func(f review.Finding) bool { return string(f.Kind) == kind })
		})
		if err == nil && len(found) > 0 {
			return exitError{exitFinding, fmt.Errorf("the review has findings that --fail-on names: %s", strings.Join(found, ", "))}
		}
		return err
	})
}
