package search

import (
	"cmp"
	"math"
	"slices"
)

// Document is a checkpoint, as the ranking needs it.
type Document struct {
	// Session is the same for the checkpoints of one session. Sessions are numbered from 0, without gaps.
	Session int
	Length  Counts
}

// Posting says how often a term stands in the document at some place.
type Posting struct {
	Document int32
	Counts   Counts
}

// Ranking has the sessions that match a query, best first.
type Ranking struct {
	Query    *Query
	Sessions []Candidate
	// rarities has the weight of each of the query's terms.
	rarities []float64
	// terms has, for each document, the set of the query's terms that count for it.
	terms []uint64
}

// Candidate is a session that has some of a query's words.
type Candidate struct {
	// Documents are the places of its checkpoints that match, with the one to show first.
	Documents []int
	Score     float64
}

// Rank scores sessions by BM25, tier by tier. documents are newest first, and postings has a list for each of the query's Terms.
// Every statistic comes from these documents, so what else a store holds changes no score.
func Rank(q *Query, documents []Document, postings [][]Posting) *Ranking {
	sessionCount := 0
	for _, document := range documents {
		sessionCount = max(sessionCount, document.Session+1)
	}
	terms := make([]uint64, len(documents))
	for term, list := range postings {
		for _, posting := range list {
			terms[posting.Document] |= 1 << term
		}
	}
	words := make([]uint32, len(documents))
	for d := range documents {
		words[d], terms[d] = q.wordsIn(terms[d])
	}

	ranking := &Ranking{Query: q, terms: terms}
	scores := make([]float64, len(documents))
	usual := usualLength(documents, sessionCount)
	for term, list := range postings {
		rarity := rarityOf(list, documents, sessionCount)
		ranking.rarities = append(ranking.rarities, rarity[said])
		for _, posting := range list {
			if d := posting.Document; terms[d]&(1<<term) != 0 {
				scores[d] += termScore(posting.Counts, documents[d].Length, &usual, &rarity)
			}
		}
	}
	required := q.requiredWords()
	bySession := make([]Candidate, sessionCount)
	for d, document := range documents {
		if words[d] != 0 && words[d]&required == required {
			scores[d] *= ranking.share(terms[d])
			bySession[document.Session].Documents = append(bySession[document.Session].Documents, d)
		}
	}
	ranking.Sessions = slices.DeleteFunc(bySession, func(c Candidate) bool { return c.Documents == nil })
	for i := range ranking.Sessions {
		ranking.Sessions[i].choose(scores, words)
	}
	slices.SortFunc(ranking.Sessions, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), a.Documents[0]-b.Documents[0])
	})
	return ranking
}

func (q *Query) requiredWords() (set uint32) {
	for i := range q.words {
		if q.words[i].required {
			set |= 1 << i
		}
	}
	return set
}

// choose gives a session the score of its best checkpoint.
// It shows the newest that has the same words, which also tells what came of them.
func (c *Candidate) choose(scores []float64, words []uint32) {
	best := slices.MaxFunc(c.Documents, func(a, b int) int { return cmp.Compare(scores[a], scores[b]) })
	at := slices.IndexFunc(c.Documents, func(d int) bool { return words[d]&words[best] == words[best] })
	shown := c.Documents[at]
	copy(c.Documents[1:], c.Documents[:at])
	c.Documents[0], c.Score = shown, scores[best]
}

// share is how much of the query a set of terms is, from 0 to 1. Rare terms count for more.
func (r *Ranking) share(terms uint64) float64 {
	var has, all float64
	for term, rarity := range r.rarities {
		all += rarity
		if terms&(1<<term) != 0 {
			has += rarity
		}
	}
	return has / all
}

// usualLength is the mean length of a session, taken at its longest checkpoint.
func usualLength(documents []Document, sessionCount int) (usual [TierCount]float64) {
	longest := make([]Counts, sessionCount)
	for _, document := range documents {
		for tier, length := range document.Length {
			longest[document.Session][tier] = max(longest[document.Session][tier], length)
		}
	}
	for _, lengths := range longest {
		for tier, length := range lengths {
			usual[tier] += float64(length) / float64(sessionCount)
		}
	}
	return usual
}

// rarityOf is BM25's inverse document frequency, over sessions. A word that tools print everywhere may still be rarely said.
func rarityOf(postings []Posting, documents []Document, sessionCount int) (rarity [TierCount]float64) {
	saidIn := make([]bool, sessionCount)
	anywhereIn := make([]bool, sessionCount)
	for _, posting := range postings {
		session := documents[posting.Document].Session
		anywhereIn[session] = true
		saidIn[session] = saidIn[session] || posting.Counts[headline]+posting.Counts[said] > 0
	}
	inverse := func(has []bool) float64 {
		count := 0.0
		for _, found := range has {
			if found {
				count++
			}
		}
		return math.Log(1 + (float64(sessionCount)-count+0.5)/(count+0.5))
	}
	rarity[said] = inverse(saidIn)
	rarity[printed] = inverse(anywhereIn)
	rarity[headline] = rarity[said]
	return rarity
}

func termScore(counts, length Counts, usual, rarity *[TierCount]float64) (score float64) {
	for t, tier := range tiers {
		if count := float64(counts[t]); count > 0 {
			damping := tier.saturation * (1 - tier.lengthEffect + tier.lengthEffect*float64(length[t])/usual[t])
			score += tier.weight * rarity[t] * count * (tier.saturation + 1) / (count + damping)
		}
	}
	return score
}
