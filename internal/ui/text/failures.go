package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/failures"
	"egg-checkpoint/output"
)

// failuresShown bounds each list of failures and decisions.
const failuresShown = 10

// showFailures lists the person's decisions, then what was not seen to pass, then the other failures, briefly.
func showFailures(page *output.Page, d digest.Digest) {
	showCorrections(page, d.Corrections)
	all := digest.ByUrgency(d.Failures)
	open := slices.DeleteFunc(slices.Clone(all), func(f digest.Failure) bool { return !f.IsOpen() })
	listFailures(page, "Not seen to pass", open)
	listFailures(page, "Failed along the way", all[len(open):])
}

func listFailures(page *output.Page, title string, listed []digest.Failure) {
	if len(listed) > 0 {
		page.Heading(title)
	}
	for _, failure := range listed[:min(len(listed), failuresShown)] {
		var notes []string
		if failure.Count > 1 {
			notes = append(notes, fmt.Sprintf("%d times", failure.Count))
		}
		style, excerpt := output.Red, failure.Result
		if !failure.IsOpen() {
			style = output.Dim
			excerpt = failures.Headline(excerpt)
		}
		if failure.Fixed {
			notes = append(notes, "passed later")
		}
		if len(notes) > 0 {
			failure.Subject += " (" + strings.Join(notes, ", ") + ")"
		}
		page.Field(output.In(style, "  "+digest.Clip(failure.Tool, 30)+"  "), output.S(strings.TrimSpace(failure.Subject)))
		if excerpt != "" {
			page.Quote("    ", excerpt)
		}
	}
	moreInTranscript(page, len(listed)-failuresShown, "`transcript --errors` has them all")
}

func showCorrections(page *output.Page, corrections []digest.Correction) {
	if len(corrections) > 0 {
		page.Heading("The person's decisions")
	}
	for _, correction := range corrections[max(len(corrections)-failuresShown, 0):] {
		what := strings.TrimSpace(correction.Tool + " " + digest.Clip(correction.Subject, 100))
		page.Field(output.In(output.Yellow, "  "+string(correction.Outcome)+"  "), output.S(cmp.Or(what, "the agent")))
		if correction.Said != "" {
			page.Quote("    ", correction.Said)
		}
	}
	moreInTranscript(page, len(corrections)-failuresShown, "earlier, in `transcript`")
}

func moreInTranscript(page *output.Page, count int, where string) {
	if count > 0 {
		page.Line(dim(fmt.Sprintf("  and %d more (%s)", count, where)))
	}
}
