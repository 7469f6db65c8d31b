package text

import (
	"math/bits"
	"unicode/utf8"
)

// AddWords is Add for only the bytes that stand within one word. That sets about a third as many bits,
// which matters where each bit is an entry in a database's index.
func (s *Signature) AddWords(text string) {
	folded := appendFolded(make([]byte, 0, len(text)+8), text)
	inWord := 0
	for at, b := range folded {
		if b < utf8.RuneSelf && b != '_' && (b < 'a' || b > 'z') && (b < '0' || b > '9') {
			inWord = 0
			continue
		}
		inWord++
		if inWord >= gramSize {
			bit := gramBit(folded[at+1-gramSize:])
			s[bit/64] |= 1 << (bit % 64)
		}
	}
}

// Numbers lists the bits that are set.
func (s *Signature) Numbers() []int16 {
	numbers := []int16{}
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			numbers = append(numbers, int16(i*64+bits.TrailingZeros64(word)))
		}
	}
	return numbers
}
