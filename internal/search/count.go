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
	// ofToken leads from a token's hash to its stretch of ofTokens, which has the numbers of its terms.
	// A number is a place in terms and in counts.
	ofToken  map[uint64]stretch
	ofTokens []int32
	numbers  map[string]int32
	terms    []string
	counts   []Counts
}

type stretch struct{ start, end int32 }

// rememberedTokens bounds a Counter's memory.
const rememberedTokens = 200_000

// Count passes each term of a checkpoint to each, once, and returns the checkpoint's length.
func (c *Counter) Count(passages []Passage, each func(term string, counts Counts)) (length Counts) {
	if c.ofToken == nil || len(c.ofToken)+len(c.terms) > 2*rememberedTokens {
		*c = Counter{ofToken: map[uint64]stretch{}, numbers: map[string]int32{}}
	}
	var met []int32
	count := func(number int32, tier Tier, repeats uint32) {
		if c.counts[number] == (Counts{}) {
			met = append(met, number)
		}
		c.counts[number][tier] += repeats
	}
	for _, passage := range passages {
		field := &fields[passage.Field]
		for _, token := range tokens(passage.Text) {
			for _, number := range c.numbersOf(token) {
				count(number, field.tier, field.repeats)
				if passage.Field == Prompt {
					count(c.numberOf(typedTerm(c.terms[number])), field.tier, field.repeats)
				}
				length[field.tier]++
			}
		}
	}
	for _, number := range met {
		each(c.terms[number], c.counts[number])
		c.counts[number] = Counts{}
	}
	return length
}

func (c *Counter) numbersOf(token string) []int32 {
	hash := xxhash.Sum64String(token)
	found, known := c.ofToken[hash]
	if !known {
		found = c.learn(token)
		c.ofToken[hash] = found
	}
	return c.ofTokens[found.start:found.end]
}

func (c *Counter) learn(token string) stretch {
	start := len(c.ofTokens)
	// A copy does not keep the whole checkpoint in memory.
	for _, term := range termsOf(strings.Clone(token)) {
		c.ofTokens = append(c.ofTokens, c.numberOf(term))
	}
	return stretch{int32(start), int32(len(c.ofTokens))}
}

func (c *Counter) numberOf(term string) int32 {
	number, known := c.numbers[term]
	if !known {
		number = int32(len(c.terms))
		c.numbers[term] = number
		c.terms = append(c.terms, term)
		c.counts = append(c.counts, Counts{})
	}
	return number
}

// typedTerm is a second term for one that the person typed. No word gives it, since it has a space.
func typedTerm(term string) string { return "user " + term }
