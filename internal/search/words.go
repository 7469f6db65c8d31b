package search

import (
	"math/bits"
	"slices"
	"strings"
)

// word is what was typed between two spaces. An identifier or a path has several terms.
// Its sets have a bit for each place in the query's Terms.
type word struct {
	text string
	// A text has the word if it has as many of its parts as it needs.
	parts uint64
	needs int
	// joined has its identifiers in one piece. They raise a score, and one alone is enough if it is all of the word.
	joined       uint64
	isIdentifier bool
	required     bool
}

func (w *word) isIn(terms uint64) bool {
	return bits.OnesCount64(terms&w.parts) >= w.needs || w.isIdentifier && terms&w.joined != 0
}

// addWord reports whether there was room for all of the word.
func (q *Query) addWord(text string, required bool) (fits bool) {
	var parts, joined []string
	tokenCount := 0
	for _, token := range tokens(text) {
		tokenCount++
		if isUnspaced(token) {
			parts = charactersOf(token)
			if len(parts) > 1 {
				parts = pairsOf(parts)
			}
			continue
		}
		pieces := partsOf(token)
		parts = append(parts, stems(pieces)...)
		if len(pieces) > 1 {
			joined = append(joined, stem(strings.Join(pieces, "")))
		}
	}
	if len(parts) == 0 {
		return true
	}
	if len(q.words) == maxWords {
		return false
	}
	w := word{text: text, isIdentifier: tokenCount == 1, required: required}
	w.parts, fits = q.addTerms(parts)
	w.joined, _ = q.addTerms(joined)
	w.needs = bits.OnesCount64(w.parts)
	if isUnspaced(text) && !required {
		// The run may be a whole sentence, and the pairs that span two of its words need not be there.
		w.needs = min(w.needs, max(2, (w.needs+2)/3))
	}
	isRepeat := slices.ContainsFunc(q.words, func(other word) bool { return other.parts == w.parts })
	if w.parts != 0 && !isRepeat {
		q.words = append(q.words, w)
	}
	return fits
}

// addTerms returns the set of the terms, and whether there was room for all.
func (q *Query) addTerms(terms []string) (set uint64, fits bool) {
	for _, term := range terms {
		place := slices.Index(q.Terms, term)
		if place < 0 && len(q.Terms) == maxTerms {
			return set, false
		}
		if place < 0 {
			place = len(q.Terms)
			q.Terms = append(q.Terms, term)
		}
		set |= 1 << place
	}
	return set, true
}

// wordsIn returns the set of the query's words that a text with these terms has, and the terms that belong to them.
func (q *Query) wordsIn(terms uint64) (words uint32, counted uint64) {
	for i := range q.words {
		if w := &q.words[i]; w.isIn(terms) {
			words |= 1 << i
			counted |= terms & (w.parts | w.joined)
		}
	}
	return words, counted
}
