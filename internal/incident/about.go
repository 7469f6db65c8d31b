package incident

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
)

// About returns the same pass with at most so many actions: those that have the most to do with an error, in their order.
func (p *Pass) About(errorText string, most int) *Pass {
	order := make([]int, len(p.Steps))
	weights := make([]float64, len(p.Steps))
	for i, action := range p.Steps {
		// Of two that are alike, the one that came sooner after the failure is kept.
		order[i] = i
		weights[i] = action.overlap(errorText) + kindWeights[action.Kind] - float64(i)/float64(storedActions)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	order = order[:min(len(order), most)]
	slices.Sort(order)
	about := *p
	about.Steps = make([]Action, len(order))
	about.MoreSteps = p.MoreSteps + len(p.Steps) - len(order)
	for i, action := range order {
		about.Steps[i] = p.Steps[action]
	}
	return &about
}

// kindWeights put a command first, since it can be run again as it is, and words last, since most only announce the next action.
var kindWeights = map[string]float64{Ran: 1, Edited: 0.5}

// Clarity is how plainly the actions tell what got past an error. It is 1 for a single edit.
// It grows with the action that has the most to do with the error, and shrinks with the number of things that were done.
func (p *Pass) Clarity(errorText string) float64 {
	// A command can be run again as it is, so a pass without edits counts double.
	weight := 2.0
	closest := 0.0
	for _, action := range p.Steps {
		closest = max(closest, action.overlap(errorText))
		if action.Kind == Edited {
			weight = 1
		}
	}
	return weight * (1 + closest) / math.Sqrt(float64(p.length()))
}

// overlap is how much an action has to do with an error: 1 for each of the error's longer words that it has, up to 3,
// and 1 more for an edit of a file that the error names.
func (a Action) overlap(errorText string) float64 {
	const maxWords = 3
	text := a.Text
	if a.Kind == Edited {
		text = a.Removed + " " + a.Added
	}
	own := longWords(text)
	shared := 0
	for _, word := range longWords(errorText) {
		if shared < maxWords && slices.Contains(own, word) {
			shared++
		}
	}
	if a.Kind == Edited && strings.Contains(errorText, path.Base(a.Text)) {
		shared++
	}
	return float64(shared)
}

// commonWords are in errors and in talk about them alike.
var commonWords = strings.Fields("error errors failed should which there their would could lint")

// longWords returns the distinct words of five letters or more, in lower case. It skips paths, whose folders say little.
func longWords(text string) (words []string) {
	for field := range strings.FieldsSeq(strings.ToLower(text)) {
		field = field[strings.LastIndexByte(field, '/')+1:]
		for word := range strings.FieldsFuncSeq(field, func(r rune) bool { return !isInWord(r) && r != '_' }) {
			if len(word) >= 5 && !slices.Contains(commonWords, word) && !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	return words
}
