package redact

import (
	"iter"
	"math/bits"
	"strings"
	"sync"
)

// followers has, for each letter from a to z, the letters that usually follow it in English words and in names in code.
var followers = letterSets(
	"bcdfgiklmnprstuvwxy", "aeijlorsuy", "acehiklorstuy", "abdefgilnorsuy", "abcdefghiklmnopqrstuvwxy", "adefilorstuy",
	"aeghilnorsu", "aeimortu", "abcdefglmnoprstvxz", "aeosuw", "aegins", "adefilopstuvy", "abeilmopstuy",
	"abcdefgiklmnoprstuvy", "abcdefgiklmnoprstuvw", "aehikloprstuy", "lu", "abcdefgiklmnoprstuvwy", "acefhiklmnoprstuwy",
	"acdefhilmoprstuwxy", "abcdefgilmnoprst", "aeio", "aehinors", "aceipt", "imnopst", "aei",
)

// letterSets gives each list of letters as a number, with a bit for each letter.
func letterSets(lists ...string) (sets [32]uint32) {
	for i, list := range lists {
		for _, letter := range list {
			sets[i+1] |= 1 << (letter & 31)
		}
	}
	return sets
}

// looksRandom reports whether a value, or a long part of it, was drawn by chance rather than written by a person.
// Entropy cannot tell: a name in code has as many different letters as a key of its length.
func looksRandom(value string) bool {
	if isIrregular(value) {
		return true
	}
	for start := 0; start < len(value); start++ {
		end := alphanumeric.end(value, start)
		if end-start >= 16 && isIrregular(value[start:end]) {
			return true
		}
		start = end
	}
	return false
}

// isIrregular reports whether a third of the neighbouring letters and digits are pairs that words seldom have.
func isIrregular(value string) bool {
	pairs, odd := 0, 0
	for i := 1; i < len(value); i++ {
		counts, isOdd := weighPair(value, i)
		pairs, odd = pairs+int(counts), odd+int(isOdd)
	}
	return odd >= 4 && 3*odd >= pairs
}

// mayHoldToken reports whether a word has three odd pairs close together. Few names and paths have, and every token has.
func mayHoldToken(word string) bool {
	var lastSixteen uint16
	odd := oddPairs()
	for i := 1; i < len(word); i++ {
		isOdd := uint16(odd[word[i-1]&127][word[i]&127])
		if isOdd == 0 {
			lastSixteen <<= 1
			continue
		}
		_, isOdd = weighPair(word, i)
		lastSixteen = lastSixteen<<1 | isOdd
		if bits.OnesCount16(lastSixteen) >= 3 {
			return true
		}
	}
	return false
}

// oddPairs has 1 for the pairs of ASCII that may be odd, depending on what follows them.
var oddPairs = sync.OnceValue(func() (odd *[128][128]uint8) {
	odd = new([128][128]uint8)
	for _, a := range []byte(lettersAndDigits) {
		for _, b := range []byte(lettersAndDigits) {
			_, isOdd := weighPair(string([]byte{a, b}), 1)
			odd[a][b] = uint8(isOdd)
		}
	}
	return odd
})

// weighPair tells, as 0 or 1, whether the pair of bytes that ends at a place counts, and whether it is odd.
func weighPair(text string, at int) (counts, isOdd uint16) {
	a, b := text[at-1], text[at]
	switch {
	case !alphanumeric[a] || !alphanumeric[b] || isDigit(a) && isDigit(b):
		return 0, 0
	case isDigit(a) || isDigit(b):
		return 1, 1
	case isLower(a) && isUpper(b):
		if at+2 < len(text) && isLower(text[at+1]) && isLower(text[at+2]) {
			return 1, 0
		}
		return 1, 1
	}
	return 1, uint16(^followers[a&31] >> (b & 31) & 1)
}

// wordsOf yields the words of a name in any style, such as APIKey2 or api_key_2, without its digits.
func wordsOf(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start := 0; start < len(name); {
			if !isLetter(name[start]) {
				start++
				continue
			}
			end := start + 1
			for end < len(name) && isLetter(name[end]) && !startsWord(name, end) {
				end++
			}
			if !yield(strings.ToLower(name[start:end])) {
				return
			}
			start = end
		}
	}
}

// startsWord reports whether a capital that follows a letter starts a new word.
func startsWord(name string, at int) bool {
	return isUpper(name[at]) && (isLower(name[at-1]) || at+1 < len(name) && isLower(name[at+1]))
}
