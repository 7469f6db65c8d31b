package text

import (
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/output"
)

func showFailures(page *output.Page, failures []digest.Failure) {
	const shown = 10
	if len(failures) == 0 {
		return
	}
	page.Heading("Failed tool calls")
	// What was never fixed matters most, so it must not be what is left out.
	failures = slices.Concat(
		slices.DeleteFunc(slices.Clone(failures), func(f digest.Failure) bool { return f.Fixed }),
		slices.DeleteFunc(slices.Clone(failures), func(f digest.Failure) bool { return !f.Fixed }))
	for _, failure := range failures[:min(len(failures), shown)] {
		var notes []string
		if failure.Count > 1 {
			notes = append(notes, fmt.Sprintf("%d times", failure.Count))
		}
		if failure.Fixed {
			notes = append(notes, "passed later")
		}
		if len(notes) > 0 {
			failure.Subject += " (" + strings.Join(notes, ", ") + ")"
		}
		page.Field(output.In(output.Red, "  "+digest.Clip(failure.Tool, 30)+"  "), output.S(failure.Subject))
		if failure.Result != "" {
			page.Quote("    ", failure.Result)
		}
	}
	leftOut(page, len(failures)-shown)
}
