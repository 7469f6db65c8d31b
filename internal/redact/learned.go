package redact

import "slices"

// Learned holds texts that one session has shown to be private, so that they are taken out wherever it repeats them.
// The zero value is empty. It is not safe for concurrent use.
type Learned struct {
	// lengths has the lengths of the keys of texts, longest first, by their first bytes.
	lengths map[string][]int
	// texts has each text by its start, which bounds the work at one place.
	texts map[string]string
}

const (
	shortestLearned = 6
	longestKey      = 120
)

// Add passes over a text that is too short to tell from a word.
func (l *Learned) Add(text string) {
	if len(text) < shortestLearned {
		return
	}
	if l.texts == nil {
		l.lengths, l.texts = map[string][]int{}, map[string]string{}
	}
	start, key := text[:shortestLearned], text[:min(len(text), longestKey)]
	l.texts[key] = text
	if lengths := l.lengths[start]; !slices.Contains(lengths, len(key)) {
		l.lengths[start] = slices.SortedFunc(slices.Values(append(lengths, len(key))), func(a, b int) int { return b - a })
	}
}

// Len returns the number of texts.
func (l *Learned) Len() int { return len(l.texts) }

// Replace puts a mark of a kind in the place of each text that is not part of a longer word, and counts them.
func (l *Learned) Replace(text, kind string) (redacted string, count int) {
	return replace(text, 0, l.appendTo(nil, text, kind))
}

func (l *Learned) appendTo(found []span, text, kind string) []span {
	if l == nil || l.Len() == 0 {
		return found
	}
	for at := 0; at+shortestLearned <= len(text); at++ {
		if isInWord(text, at) {
			continue
		}
		if length := l.lengthAt(text[at:]); length > 0 {
			found = append(found, span{at, at + length, kind})
			at += length - 1
		}
	}
	return found
}

// lengthAt returns the length of the text that rest starts with, or 0. Of a long one, as much counts as agrees.
func (l *Learned) lengthAt(rest string) int {
	for _, length := range l.lengths[rest[:shortestLearned]] {
		whole, found := l.texts[rest[:min(length, len(rest))]]
		if !found || length > len(rest) || length < longestKey && isInWord(rest, length) {
			continue
		}
		for length < min(len(whole), len(rest)) && whole[length] == rest[length] {
			length++
		}
		return length
	}
	return 0
}

// isInWord reports whether a place lies between two letters or digits. The end of an escape or a colour, as in \n or [0m, is neither.
func isInWord(text string, at int) bool {
	if at == 0 || at >= len(text) || !alphanumeric[text[at-1]] || !alphanumeric[text[at]] {
		return false
	}
	followsEscape := at >= 2 && (text[at-2] == '\\' || text[at-1] == 'm' && text[at-2] >= '0' && text[at-2] <= '9')
	return !followsEscape
}
