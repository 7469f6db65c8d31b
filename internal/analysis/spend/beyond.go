package spend

import (
	"slices"

	"egg-checkpoint/checkpoint"
)

// Beyond returns a checkpoint's usage without what its run had used by an earlier checkpoint, given that one's totals and time.
func Beyond(c *checkpoint.Checkpoint, stored []checkpoint.ModelTokens, at checkpoint.Time) *checkpoint.Usage {
	usage := &checkpoint.Usage{UnreadLines: c.Usage.UnreadLines, Unrecorded: c.Usage.Unrecorded}
	if len(c.Responses()) == 0 {
		usage.ByModel = excess(c.TokensByModel(), stored)
		usage.Tokens = Sum(usage.ByModel)
		return usage
	}
	var earlier []checkpoint.ModelTokens
	var later []checkpoint.Response
	for _, r := range c.Responses() {
		if !r.Copied && r.At > at {
			later = append(later, r)
		} else if !r.Copied {
			earlier = addByModel(earlier, r.ModelTokens)
		}
	}
	// The earlier responses may have come to more since, as when the last of them was still being written.
	for _, part := range excess(earlier, stored) {
		if part.Tokens != (checkpoint.Tokens{}) {
			late := checkpoint.Response{At: min(at, c.CreatedAt), Branch: string(c.Branch), ModelTokens: part, Summed: true}
			usage.Responses = append(usage.Responses, late)
		}
	}
	usage.Responses = append(usage.Responses, later...)
	for _, r := range usage.Responses {
		usage.ByModel = addByModel(usage.ByModel, r.ModelTokens)
	}
	usage.Tokens = Sum(usage.ByModel)
	return usage
}

func addByModel(sums []checkpoint.ModelTokens, part checkpoint.ModelTokens) []checkpoint.ModelTokens {
	i := slices.IndexFunc(sums, func(sum checkpoint.ModelTokens) bool { return sum.Model == part.Model })
	if i < 0 {
		return append(sums, part)
	}
	sums[i].Tokens = sums[i].Plus(part.Tokens)
	return sums
}
