package incident

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"egg-checkpoint/internal/failure"
)

// MaxOutput is the most bytes of output that Like reads.
const MaxOutput = 4 << 20

// maxSymptoms keeps a Pattern's Text short enough for a URL.
const maxSymptoms = 24

// Pattern is an error to look for.
type Pattern struct {
	// Text has the lines of the output that are used.
	Text string
	// Symptoms are compared by their keys.
	Symptoms []failure.Symptom
	// Fragment is set, in lower case, for a single symptom. If no error is just that, those that hold these words match.
	Fragment string
	// Unused counts the symptoms that there was no room for.
	Unused int
}

// Like reads pasted output.
func Like(output string) (*Pattern, error) {
	if len(output) > MaxOutput {
		return nil, fmt.Errorf("it is over %d MB: pass its end, or the lines with the error", MaxOutput>>20)
	}
	hasNoWords := func(s failure.Symptom) bool { return !strings.ContainsFunc(s.Key, isInWord) }
	symptoms := slices.DeleteFunc(failure.Symptoms(output), hasNoWords)
	if len(symptoms) == 0 {
		return nil, errors.New("it has no words: paste what the failed command printed")
	}
	p := PatternOf(symptoms)
	if len(symptoms) == 1 {
		p.Fragment = strings.ToLower(symptoms[0].Key)
	}
	return p, nil
}

// PatternOf returns the pattern that matches any of some symptoms, whole.
func PatternOf(symptoms []failure.Symptom) *Pattern {
	used := min(len(symptoms), maxSymptoms)
	p := &Pattern{Symptoms: symptoms[:used], Unused: len(symptoms) - used}
	for _, symptom := range p.Symptoms {
		p.Text += symptom.Text + "\n"
	}
	p.Text = strings.TrimSpace(p.Text)
	return p
}

// Matches reports whether a symptom's key is one of the pattern's, or holds its Fragment. A nil pattern matches all.
func (p *Pattern) Matches(key string) bool {
	return p == nil || p.has(key) || p.Fragment != "" && holdsWords(strings.ToLower(key), p.Fragment)
}

func (p *Pattern) has(key string) bool {
	return p != nil && slices.ContainsFunc(p.Symptoms, func(symptom failure.Symptom) bool { return symptom.Key == key })
}

// likeness is the share of their symptoms that the pattern and a sighting have in common, from 0 to 1.
func (p *Pattern) likeness(s *Sighting) float64 {
	if p == nil {
		return 0
	}
	shared := 0
	for _, key := range s.Symptoms {
		if p.has(key) {
			shared++
		}
	}
	return float64(shared) / float64(len(p.Symptoms)+len(s.Symptoms)-shared)
}

// holdsWords does not take the start or the end of a longer name for the words.
func holdsWords(text, words string) bool {
	for from := 0; ; from++ {
		at := strings.Index(text[from:], words)
		if at < 0 {
			return false
		}
		from += at
		before, _ := utf8.DecodeLastRuneInString(text[:from])
		after, _ := utf8.DecodeRuneInString(strings.TrimLeft(text[from+len(words):], ".-"))
		if !continuesName(before) && !continuesName(after) {
			return true
		}
	}
}

func isInWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// continuesName is false for the scripts that put no space between words.
func continuesName(r rune) bool {
	return r == '_' || isInWord(r) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}
