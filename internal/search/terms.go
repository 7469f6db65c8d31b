// Package search finds sessions from a few words. It cuts text into terms, weighs each by where it stands,
// ranks sessions and quotes the best passage. It knows no index, so every kind of store ranks alike.
package search

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

type class uint8

const (
	separator class = iota
	// spaced characters make words that end at a separator.
	spaced
	// unspaced characters are of a script that does not mark where a word ends, such as Chinese.
	unspaced
)

var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	for r := range rune(utf8.RuneSelf) {
		if r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) {
			classes[r] = spaced
		}
	}
	return classes
}()

// Korean has spaces, but joins its particles to the word before them.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// These marks lengthen or voice a kana, and belong to no one script.
const lengthMarks, voicingMarks = "ーｰ", "ﾞﾟ\u3099\u309a"

func classOf(r rune) class {
	switch {
	case '←' <= r && r <= '➿', !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark), unicode.Is(unicode.Variation_Selector, r):
		return separator
	case unicode.In(r, unspacedScripts...), strings.ContainsRune(lengthMarks+voicingMarks, r):
		return unspaced
	}
	return spaced
}

// tokens yields each word, identifier or run of unspaced characters, with its offset.
func tokens(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, current := 0, separator
		for at, r := range text {
			var next class
			if r < utf8.RuneSelf {
				next = asciiClasses[r]
			} else {
				next = classOf(r)
			}
			if next == current {
				continue
			}
			if current != separator && !yield(start, text[start:at]) {
				return
			}
			start, current = at, next
		}
		if current != separator {
			yield(start, text[start:])
		}
	}
}

func isUnspaced(token string) bool {
	first, _ := utf8.DecodeRuneInString(token)
	return first >= utf8.RuneSelf && classOf(first) == unspaced
}

// maxWordBytes is the most bytes of a word or identifier. Anything longer is encoded data, and is not cut into parts.
const maxWordBytes = 200

// termsOf returns the terms under which a token is found.
func termsOf(token string) []string {
	if isUnspaced(token) {
		characters := charactersOf(token)
		return append(pairsOf(characters), characters...)
	}
	parts := partsOf(token)
	terms := stems(parts)
	if len(parts) > 1 {
		terms = append(terms, stem(strings.Join(parts, "")))
	}
	return terms
}

func charactersOf(token string) []string { return strings.Split(norm.NFKC.String(token), "") }

// pairsOf returns each two neighbours. They stand in for words where only a dictionary could tell those apart.
func pairsOf(characters []string) (pairs []string) {
	for i := 1; i < len(characters); i++ {
		pairs = append(pairs, characters[i-1]+characters[i])
	}
	return pairs
}

// partsOf cuts an identifier at underscores and where its letter case changes: HTTPServer_init is HTTP, Server and init.
func partsOf(token string) (parts []string) {
	if len(token) > maxWordBytes {
		return []string{token}
	}
	for piece := range strings.FieldsFuncSeq(token, func(r rune) bool { return r == '_' }) {
		start := 0
		previous := rune(0)
		for at, r := range piece {
			if at > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(previous) || startsWord(piece[at+utf8.RuneLen(r):])) {
				parts = append(parts, piece[start:at])
				start = at
			}
			previous = r
		}
		parts = append(parts, piece[start:])
	}
	return parts
}

// startsWord reports whether the text after a capital goes on in lower case. The lone s of URLs is a plural, not a word.
func startsWord(rest string) bool {
	first, width := utf8.DecodeRuneInString(rest)
	second, _ := utf8.DecodeRuneInString(rest[width:])
	return unicode.IsLower(first) && (first != 's' || unicode.IsLower(second))
}

func stems(words []string) []string {
	terms := make([]string, len(words))
	for i, word := range words {
		terms[i] = stem(word)
	}
	return terms
}

// shortHash is how many digits of a hash are compared, which is what git prints of a commit.
const shortHash = 7

// stem returns what the forms of an English word share. A word of another language loses at most an English ending.
func stem(word string) string {
	word = fold(word)
	switch {
	case len(word) > shortHash && len(word) <= maxWordBytes && isHash(word):
		return word[:shortHash]
	case len(word) > maxWordBytes || strings.ContainsAny(word, "0123456789"):
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

func isHash(word string) bool {
	return strings.Trim(word, "0123456789abcdef") == "" && strings.ContainsAny(word, "abcdef") && strings.ContainsAny(word, "0123456789")
}

// fold takes away letter case, accents and the width of a character.
func fold(word string) string {
	folded := strings.Map(func(r rune) rune {
		if isAccent := r >= 0x300 && r <= 0x36f; isAccent {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKD.String(word))
	return strings.ReplaceAll(folded, "ß", "ss")
}
