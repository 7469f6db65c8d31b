package question

import (
	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
)

// BriefSubject completes an empty filter with the sandbox's own pipeline, or else its issue.
func BriefSubject(filter checkpoint.Filter, labels func() checkpoint.Filter) (checkpoint.Filter, error) {
	if filter != (checkpoint.Filter{}) {
		return filter, nil
	}
	switch sandbox := labels(); {
	case sandbox.Pipeline != "":
		return checkpoint.Filter{Pipeline: sandbox.Pipeline}, nil
	case sandbox.Issue != 0:
		return checkpoint.Filter{Issue: sandbox.Issue}, nil
	}
	return filter, fault.Usagef("a brief needs --pipeline, --issue or another filter, as EGG_PIPELINE_ID is not set")
}
