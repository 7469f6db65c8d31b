package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// failuresShown bounds each list of failures and decisions.
const failuresShown = 10

// showFailures lists the person's decisions, then what was not seen to pass, then the other failures, briefly.
func showFailures(page *output.Page, d session.Digest) {
	showCorrections(page, d.Corrections)
	all := session.ByUrgency(d.Failures)
	open := slices.DeleteFunc(slices.Clone(all), func(f session.Failure) bool { return !f.IsOpen() })
	listFailures(page, "Not seen to pass", open)
	listFailures(page, "Failed along the way", all[len(open):])
}

func listFailures(page *output.Page, title string, listed []session.Failure) {
	if len(listed) > 0 {
		page.Heading(title)
	}
	for _, f := range listed[:min(len(listed), failuresShown)] {
		var notes []string
		if f.Count > 1 {
			notes = append(notes, fmt.Sprintf("%d times", f.Count))
		}
		style, excerpt := output.Red, f.Result
		if !f.IsOpen() {
			style = output.Dim
			excerpt = failure.Headline(excerpt)
		}
		if f.Fixed {
			notes = append(notes, "passed later")
		}
		if len(notes) > 0 {
			f.Subject += " (" + strings.Join(notes, ", ") + ")"
		}
		page.Field(output.In(style, "  "+text.Clip(f.Tool, 30)+"  "), output.S(inOneLine(f.Subject)))
		if excerpt != "" {
			page.Quote("    ", excerpt)
		}
	}
	moreInTranscript(page, len(listed)-failuresShown, "`transcript --errors` has them all")
}

func showCorrections(page *output.Page, corrections []session.Correction) {
	if len(corrections) > 0 {
		page.Heading("The person's decisions")
	}
	for _, correction := range corrections[max(len(corrections)-failuresShown, 0):] {
		what := strings.TrimSpace(correction.Tool + " " + text.Clip(correction.Subject, 100))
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
