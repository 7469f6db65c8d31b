package search

import (
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Counts has a number for each tier: how often a term stands in a checkpoint, or how many words that has.
type Counts [TierCount]uint32

// Counter counts the terms of checkpoints. It remembers the tokens that it has met, since stemming is most of the work.
// The zero value is ready to use. It is not safe for concurrent use.
type Counter struct {
	// numbers leads from a token's hash to its place in tokens.
	numbers map[uint64]int32
	// recent is in front of numbers. A few tokens make up most of any text.
	recent *[1 << 14]recentToken
	tokens []token
	// places leads from a term to its place in terms. ofTokens has the places of each token's terms.
	places   map[string]int32
	terms    []term
	ofTokens []int32
}

type recentToken struct {
	hash   uint64
	number int32
}

// token has its stretch of ofTokens, and how often it stands in the field that is being counted.
type token struct{ start, end, count int32 }

type term struct {
	text   string
	counts Counts
}

// rememberedTokens bounds a Counter's memory.
const rememberedTokens = 200_000

// Count passes each term of a checkpoint to each, once, and returns the checkpoint's length.
func (c *Counter) Count(passages []Passage, each func(term string, counts Counts)) (length Counts) {
	if c.numbers == nil || len(c.tokens)+len(c.terms) > 2*rememberedTokens {
		*c = Counter{numbers: map[uint64]int32{}, recent: new([1 << 14]recentToken), places: map[string]int32{}}
	}
	var met []int32
	for field := range FieldCount {
		tier, repeats := fields[field].tier, fields[field].repeats
		count := func(place int32, times uint32) {
			if c.terms[place].counts == (Counts{}) {
				met = append(met, place)
			}
			c.terms[place].counts[tier] += times * repeats
		}
		for _, number := range c.countTokens(passages, field) {
			found := &c.tokens[number]
			for _, place := range c.ofTokens[found.start:found.end] {
				count(place, uint32(found.count))
				if field == Prompt {
					count(c.placeOf(typedTerm(c.terms[place].text)), uint32(found.count))
				}
				length[tier] += uint32(found.count)
			}
			found.count = 0
		}
	}
	for _, place := range met {
		each(c.terms[place].text, c.terms[place].counts)
		c.terms[place].counts = Counts{}
	}
	return length
}

// countTokens counts the tokens of one field's passages, and returns the numbers of those that it met.
func (c *Counter) countTokens(passages []Passage, field Field) (met []int32) {
	for i := range passages {
		if passages[i].Field != field {
			continue
		}
		for _, text := range tokens(passages[i].Text) {
			number := c.numberOf(text)
			if c.tokens[number].count++; c.tokens[number].count == 1 {
				met = append(met, number)
			}
		}
	}
	return met
}

func (c *Counter) numberOf(text string) int32 {
	hash := xxhash.Sum64String(text)
	recent := &c.recent[hash%uint64(len(c.recent))]
	if recent.hash != hash || hash == 0 {
		number, known := c.numbers[hash]
		if !known {
			number = c.learn(text)
			c.numbers[hash] = number
		}
		*recent = recentToken{hash, number}
	}
	return recent.number
}

func (c *Counter) learn(text string) (number int32) {
	start := len(c.ofTokens)
	// A copy does not keep the whole checkpoint in memory.
	for _, term := range termsOf(strings.Clone(text)) {
		c.ofTokens = append(c.ofTokens, c.placeOf(term))
	}
	c.tokens = append(c.tokens, token{start: int32(start), end: int32(len(c.ofTokens))})
	return int32(len(c.tokens) - 1)
}

func (c *Counter) placeOf(text string) int32 {
	place, known := c.places[text]
	if !known {
		place = int32(len(c.terms))
		c.places[text], c.terms = place, append(c.terms, term{text: text})
	}
	return place
}

// typedTerm is a second term for one that the person typed. No word gives it, since it has a space.
func typedTerm(term string) string { return "user " + term }
