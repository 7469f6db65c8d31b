package incident

import (
	"bytes"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
)

// differenceOf returns the words that only a failed call has, and those that only its pass has.
// Both are empty if the pass only leaves out whole steps, or if the two share too little for that to help.
func differenceOf(failed, passed *checkpoint.ToolCall) (removed, added string) {
	if !failed.IsCommand() || !passed.IsCommand() {
		return "", ""
	}
	if leftSandbox(passed) && !leftSandbox(failed) {
		return "", "(outside the sandbox)"
	}
	if failed.Subject() == passed.Subject() {
		return "", ""
	}
	before, after := failure.ChangedWords(failed.Subject(), passed.Subject(), string(failed.Excerpt))
	removed, added = strings.Join(before, " "), strings.Join(after, " ")
	if len(removed) <= changeLength && len(added) <= changeLength {
		return removed, added
	}
	skipped := sharedStart(removed, added)
	return shortened(removed, skipped), shortened(added, skipped)
}

// sandboxParameters are those by which agents ask to run a command without their sandbox.
var sandboxParameters = []string{`"require_escalated"`, `"dangerouslyDisableSandbox":true`, `"dangerouslyDisableSandbox": true`}

func leftSandbox(call *checkpoint.ToolCall) bool {
	return slices.ContainsFunc(sandboxParameters, func(parameter string) bool { return bytes.Contains(call.Parameters, []byte(parameter)) })
}
