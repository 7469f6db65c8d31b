package synth

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Phrases are planted now and then, for searches to find.
var Phrases = []string{
	"connection reset by peer", "Segmentation fault", "Größe überschritten", "テストに失敗しました", "ΟΔΟΣ κλειστή", `said "try again"`, "done ✅",
}

// Prose makes text that compresses, and repeats its words, about as real messages do.
type Prose struct {
	random *rand.Rand
	corpus string
	mean   int
}

// NewProse makes messages of meanBytes on average.
func NewProse(random *rand.Rand, meanBytes int) *Prose {
	vocabulary := strings.Fields(
		"the a of to in is and it for that with not on this test file error value should order cart when from build call")
	for len(vocabulary) < 40_000 {
		var word []byte
		for range 2 + random.IntN(3) {
			word = append(word, "bcdfghjklmnprstvw"[random.IntN(17)], "aeiou"[random.IntN(5)])
			if random.IntN(4) == 0 {
				word = append(word, "nrst"[random.IntN(4)])
			}
		}
		vocabulary = append(vocabulary, string(word))
	}
	ranks := rand.NewZipf(random, 1.01, 3, uint64(len(vocabulary)-1))
	var corpus strings.Builder
	for corpus.Len() < meanBytes*20_000 {
		corpus.WriteString(vocabulary[ranks.Uint64()])
		if random.IntN(60) == 0 {
			corpus.WriteString(".\n")
		} else {
			corpus.WriteByte(' ')
		}
	}
	return &Prose{random, corpus.String(), meanBytes}
}

// Message returns text that no other message has. One in rarity ends with one of Phrases.
func (p *Prose) Message(rarity int) string {
	size := p.mean/4 + p.random.IntN(p.mean*3/2+1)
	text := strings.TrimSpace(p.corpus[p.random.IntN(len(p.corpus)-size):][:size])
	if p.random.IntN(rarity) == 0 {
		text += " " + Phrases[p.random.IntN(len(Phrases))]
	}
	return fmt.Sprintf("%s #%x", text, p.random.Uint64()>>24)
}
