package summary

import (
	"cmp"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
)

// correctionItem words a person's decision. What they said is the first quote, so one without words is left out.
func correctionItem(correction session.Correction) (format string, quotes []string) {
	format = "The person said " + quoteSlot
	quotes = []string{correction.Said}
	if correction.Tool == "" {
		return format + " after interrupting", quotes
	}
	verb := " after interrupting "
	if correction.Outcome == checkpoint.Declined {
		verb = " on declining "
	}
	return format + verb + quoteSlot, append(quotes, text.Clip(cmp.Or(correction.Subject, correction.Tool), tightQuote))
}
