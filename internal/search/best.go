package search

import (
	"cmp"
	"math"
	"slices"

	"egg-checkpoint/internal/text"
)

// Match says why a session was found.
type Match struct {
	// Score compares the sessions of one answer.
	Score float64 `json:"score"`
	// Field is the kind of text that Snippet is from. Entry is its number in the transcript, if it has one.
	Field string `json:"field"`
	Entry int    `json:"entry,omitzero"`
	// Snippet is one line, with the words that matched between OpenMark and CloseMark.
	Snippet string `json:"snippet"`
	// Missing lists the query's words that the checkpoint lacks.
	Missing []string `json:"missing_words,omitzero"`
}

// Result is a session's checkpoint, by its place among the documents.
type Result struct {
	Document int
	Match
}

const (
	// rerankedSessions is how many of the best sessions gain from having the words close together.
	// It is fixed, so that no limit changes the order.
	rerankedSessions = 20
	// proximityBonus is the most that they gain, as a share of their score.
	proximityBonus = 1.0
)

// Best reads the best sessions, and returns at most limit of them; 0 is all.
// total counts all that match, or is 0 if the rest were not read.
// read returns a document's passages. It may return none for a document that is known to lack one of the query's phrases.
func (r *Ranking) Best(limit int, read func(document int) ([]Passage, error)) (results []Result, total int, err error) {
	if limit == 0 || limit > len(r.Sessions) {
		limit = len(r.Sessions)
	}
	// One past the limit tells whether there are more.
	enough := max(limit+1, rerankedSessions)
	quoter := newQuoter(r)
	unread := r.Sessions
	for ; len(unread) > 0 && len(results) < enough; unread = unread[1:] {
		document, passages, err := quoter.firstWithPhrases(unread[0].Documents, read)
		if err != nil {
			return nil, 0, err
		}
		if passages == nil {
			continue
		}
		match, fit := quoter.quote(passages, r.terms[document])
		match.Score = unread[0].Score
		match.Missing = r.missing(document)
		if len(results) < rerankedSessions {
			match.Score *= 1 + proximityBonus*fit*fit
		}
		results = append(results, Result{document, match})
	}
	if len(unread) == 0 || len(r.Query.Phrases) == 0 {
		total = len(results) + len(unread)
	}
	slices.SortStableFunc(results, func(a, b Result) int { return cmp.Compare(b.Score, a.Score) })
	results = results[:min(len(results), limit)]
	for i := range results {
		results[i].Score = math.Round(results[i].Score*1000) / 1000
	}
	return results, total, nil
}

// firstWithPhrases returns the first of the documents that has all the phrases. There are no passages if none has.
func (q *quoter) firstWithPhrases(documents []int, read func(int) ([]Passage, error)) (int, []Passage, error) {
	for _, document := range documents {
		passages, err := read(document)
		passages = q.Query.among(passages)
		lacks := func(needle *text.Needle) bool {
			return !slices.ContainsFunc(passages, func(p Passage) bool { return needle.In(p.Text) })
		}
		if err != nil || !slices.ContainsFunc(q.phrases, lacks) {
			return document, passages, err
		}
	}
	return 0, nil, nil
}

func (r *Ranking) missing(document int) (words []string) {
	for i := range r.Query.words {
		if w := &r.Query.words[i]; !w.isIn(r.terms[document]) {
			words = append(words, w.text)
		}
	}
	return words
}
