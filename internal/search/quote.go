package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"egg-checkpoint/internal/text"
)

// window is how many bytes apart words may be, and still count as close together.
const window = 160

// hit is a stretch of a passage that has some of the query's terms.
type hit struct {
	start, end int
	terms      uint64
}

// quoter finds the passage that fits a query best.
type quoter struct {
	*Ranking
	phrases []*text.Needle
	// beginnings has, for each term, letters that all forms of its word have. They spare most tokens the stemmer.
	beginnings []string
	termsIn    map[string]uint64
}

func newQuoter(r *Ranking) *quoter {
	q := &quoter{Ranking: r, termsIn: map[string]uint64{}}
	for _, s := range r.Query.Phrases {
		q.phrases = append(q.phrases, text.NewNeedle(s))
	}
	for _, term := range r.Query.stems {
		q.beginnings = append(q.beginnings, beginningOf(term))
	}
	return q
}

// beginningOf leaves out the letters that the stemmer may have put at the end of a term, as in "possibl" for "possibility".
func beginningOf(term string) string { return cmp.Or(strings.TrimRight(term, "eily"), term[:1]) }

// quote returns the best passage's match, and how well it fits, from 0 to 1. available are the terms that the passages have.
func (q *quoter) quote(passages []Passage, available uint64) (match Match, fit float64) {
	passages = slices.Clone(passages)
	slices.SortStableFunc(passages, func(a, b Passage) int { return cmp.Compare(fields[b.Field].quoteWeight, fields[a.Field].quoteWeight) })
	var best Passage
	var bestHits []hit
	fit = -1
	for _, passage := range passages {
		quoteWeight := fields[passage.Field].quoteWeight
		if fit >= quoteWeight*q.share(available) {
			break
		}
		from, to, found := q.quotableRange(passage.Text)
		if !found {
			continue
		}
		hits, value := q.bestWindow(q.hitsIn(passage.Text, from, to))
		if value*quoteWeight > fit {
			best = passage
			bestHits = hits
			fit = value * quoteWeight
		}
	}
	return Match{Field: best.Field.String(), Entry: best.Entry, Snippet: snippet(best.Text, bestHits)}, max(fit, 0)
}

// quotableRange returns the part of a text that may be quoted: all of it, or where the query's first phrase is.
func (q *quoter) quotableRange(text string) (from, to int, found bool) {
	if len(q.phrases) == 0 {
		return 0, len(text), true
	}
	if !q.phrases[0].In(text) {
		return 0, 0, false
	}
	rest, _ := q.phrases[0].Around(text, 0)
	from = len(text) - len(rest)
	return max(from-window/2, 0), from + len(q.Query.Phrases[0]) + window/2, true
}

// hitsIn returns the hits of a text that start between two offsets.
func (q *quoter) hitsIn(text string, from, to int) (hits []hit) {
	for at, token := range tokens(text) {
		switch {
		case at > to:
			return hits
		case at+len(token) < from:
		case isUnspaced(token):
			hits = append(hits, slices.DeleteFunc(q.unspacedHits(token, at), func(h hit) bool { return h.start < from || h.start > to })...)
		default:
			if terms := q.setOf(token); terms != 0 {
				hits = append(hits, hit{at, at + len(token), terms})
			}
		}
	}
	return hits
}

// unspacedHits looks at each character of a run with the next, since a run may be a whole paragraph.
func (q *quoter) unspacedHits(run string, offset int) (hits []hit) {
	if !slices.ContainsFunc(q.Query.stems, isUnspaced) {
		return nil
	}
	for start := 0; start < len(run); {
		middle := endOfCharacter(run, start)
		end := endOfCharacter(run, middle)
		alone := q.setOf(run[start:middle])
		if pair := q.setOf(run[start:end]) &^ alone &^ q.setOf(run[middle:end]); pair != 0 {
			hits = append(hits, hit{offset + start, offset + end, pair | alone})
		} else if alone != 0 {
			hits = append(hits, hit{offset + start, offset + middle, alone})
		}
		start = middle
	}
	return hits
}

// endOfCharacter takes a kana together with the mark that voices it, where that is written apart.
func endOfCharacter(s string, start int) int {
	end := text.SkipRunes(s, start, 1)
	if next, width := utf8.DecodeRuneInString(s[end:]); strings.ContainsRune(voicingMarks, next) {
		return end + width
	}
	return end
}

// setOf returns the set of the query's terms that a token has.
func (q *quoter) setOf(token string) uint64 {
	set, known := q.termsIn[token]
	if known {
		return set
	}
	if q.mayMatch(token) {
		for _, term := range termsOf(token) {
			if place := slices.Index(q.Query.stems, term); place >= 0 {
				set |= 1 << place
			}
		}
	}
	q.termsIn[strings.Clone(token)] = set
	return set
}

func (q *quoter) mayMatch(token string) bool {
	isASCII := utf8.RuneCountInString(token) == len(token)
	letters := strings.ToLower(strings.ReplaceAll(token, "_", ""))
	return !isASCII || slices.ContainsFunc(q.beginnings, func(beginning string) bool { return strings.Contains(letters, beginning) })
}

// bestWindow returns the hits that lie close together and have most of the query, and their value, from 0 to 1.
func (q *quoter) bestWindow(hits []hit) (best []hit, value float64) {
	for first := range hits {
		var terms uint64
		var matched int
		for last := first; last < len(hits) && (last == first || hits[last].end-hits[first].start <= window); last++ {
			if hits[last].terms&^terms == 0 {
				continue
			}
			terms |= hits[last].terms
			matched += hits[last].end - hits[last].start + 1
			_, whole := q.Query.wordsIn(terms)
			density := min(float64(matched)/float64(hits[last].end-hits[first].start), 1)
			// Part of an identifier is worth quoting only if no passage has all of it.
			if found := (0.9*q.share(whole) + 0.1*q.share(terms)) * (0.85 + 0.15*density); found > value {
				best = hits[first : last+1]
				value = found
			}
		}
	}
	return best, value
}
