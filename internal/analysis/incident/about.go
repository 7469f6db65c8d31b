package incident

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
)

// About returns the same pass with at most so many steps: those that have the most to do with an error, in their order.
func (p *Pass) About(errorText string, most int) *Pass {
	order, weights := make([]int, len(p.Steps)), make([]float64, len(p.Steps))
	for i, step := range p.Steps {
		// Of two that are alike, the one that came sooner after the failure is kept.
		order[i], weights[i] = i, step.bearing(errorText)+headStarts[step.Kind]-float64(i)/float64(storedSteps)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	order = order[:min(len(order), most)]
	slices.Sort(order)
	about := *p
	about.Steps, about.MoreSteps = make([]Step, len(order)), p.MoreSteps+len(p.Steps)-len(order)
	for i, step := range order {
		about.Steps[i] = p.Steps[step]
	}
	return &about
}

// headStarts put a command first, since it can be run again as it is, and words last, since most only announce the next step.
var headStarts = map[string]float64{Ran: 1, Edited: 0.5}

// Clarity is how plainly the steps tell what got past an error. It is 1 for a single edit.
// It grows with the step that has the most to do with the error, and shrinks with the number of things that were done.
func (p *Pass) Clarity(errorText string) float64 {
	closest, actions, transfers := 0.0, p.MoreSteps, 2.0
	for _, step := range p.Steps {
		closest = max(closest, step.bearing(errorText))
		if step.Kind != Said {
			actions++
		}
		if step.Kind == Edited {
			transfers = 1
		}
	}
	return transfers * (1 + closest) / math.Sqrt(float64(max(actions, 1)))
}

// bearing is how much a step has to do with an error: 1 for each of the error's longer words that it has, up to 3,
// and 1 more for an edit of a file that the error names.
func (s Step) bearing(errorText string) float64 {
	const mostWords = 3
	text := s.Text
	if s.Kind == Edited {
		text = s.Removed + " " + s.Added
	}
	own, shared := longWords(text), 0
	for _, word := range longWords(errorText) {
		if shared < mostWords && slices.Contains(own, word) {
			shared++
		}
	}
	if s.Kind == Edited && strings.Contains(errorText, path.Base(s.Text)) {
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
