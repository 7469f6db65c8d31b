package search

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"egg-checkpoint/internal/text"
)

// A query is cut at these sizes. A set of words, or of terms, then fits in the bits of one number.
const (
	maxCharacters = 1000
	maxWords      = 32
	maxTerms      = 64
)

// ErrNoWords refuses a query that has nothing to look up.
var ErrNoWords = errors.New("use some letters or digits, or look for these characters as exact text")

// Query is what someone looks for.
type Query struct {
	// Text is what was typed, as far as it is used.
	Text string
	// Terms are what an index must look up.
	Terms []string
	// Phrases were typed in quotes. A session must have each as it stands, in any letter case.
	Phrases []string
	// Notes say where the query does not mean what it may seem to.
	Notes []string
	words []word
	// stems are the terms as a text has them. onlyTyped keeps the query to what the person typed.
	stems     []string
	onlyTyped bool
}

// OnlyTyped returns the query for the person's own words alone.
func (q *Query) OnlyTyped() *Query {
	typed := *q
	typed.onlyTyped, typed.Terms = true, nil
	for _, stem := range q.stems {
		typed.Terms = append(typed.Terms, typedTerm(stem))
	}
	return &typed
}

// among returns the passages that the query looks in.
func (q *Query) among(passages []Passage) []Passage {
	if !q.onlyTyped {
		return passages
	}
	return slices.DeleteFunc(slices.Clone(passages), func(p Passage) bool { return p.Field != Prompt })
}

// stopWords are left out of a query that has other words. They are in the index, for phrases.
var stopWords = strings.Fields(`a about an and any are as at be been but by can could did do does for from had has have how i if in
	into is it its me my near not of on or our should so that the their them then there these they this to us was we were what when where
	which who why will with would you your`)

// ParseQuery reads a query. It has no operators, so that any text can be pasted.
func ParseQuery(s string) (*Query, error) {
	s = strings.TrimSpace(s)
	q := &Query{Text: s[:text.SkipRunes(s, 0, maxCharacters)]}
	loose, phrases := splitPhrases(q.Text)
	q.Phrases = phrases
	whole := q.addWords(strings.Fields(strings.Join(phrases, " ")), true)
	isStopWord := func(typed string) bool { return slices.Contains(stopWords, strings.ToLower(trimPunctuation(typed))) }
	whole = q.addWords(slices.DeleteFunc(slices.Clone(loose), isStopWord), false) && whole
	if len(q.words) == 0 {
		q.addWords(loose, false)
	}
	if len(q.words) == 0 {
		return nil, ErrNoWords
	}
	q.stems = q.Terms
	if !whole || q.Text != s {
		q.Notes = append(q.Notes, fmt.Sprintf("The query is too long, so only its start was used, up to %.40q.", q.words[len(q.words)-1].text))
	}
	operator := regexp.MustCompile(`^(AND|OR|NOT|NEAR|&&?|\|\|?|[-+!]\pL{3,}|\pL+[*~])$`)
	if at := slices.IndexFunc(loose, operator.MatchString); at >= 0 {
		q.Notes = append(q.Notes, fmt.Sprintf(
			"%.40q is not an operator here. Sessions with more of the words come first, and only a phrase in double quotes is required.", loose[at]))
	}
	return q, nil
}

// splitPhrases separates what stands in double quotes from the other words. A quote that is never closed is punctuation.
func splitPhrases(text string) (loose, phrases []string) {
	pieces := strings.Split(strings.NewReplacer("“", `"`, "”", `"`, "„", `"`).Replace(text), `"`)
	for i, piece := range pieces {
		if i%2 == 0 || i == len(pieces)-1 {
			loose = append(loose, strings.Fields(piece)...)
		} else if piece = strings.TrimSpace(piece); piece != "" {
			phrases = append(phrases, piece)
		}
	}
	return loose, phrases
}

// trimPunctuation returns a typed word without the punctuation around it, and without the 's of "parser's".
func trimPunctuation(typed string) string {
	start, end := -1, 0
	for at, token := range tokens(typed) {
		if start < 0 {
			start = at
		}
		end = at + len(token)
	}
	return strings.TrimSuffix(strings.TrimSuffix(typed[max(start, 0):end], "'s"), "’s")
}

// addWords reports whether there was room for all.
func (q *Query) addWords(typed []string, required bool) bool {
	for _, text := range typed {
		for _, piece := range byScript(trimPunctuation(text)) {
			if !q.addWord(piece, required) {
				return false
			}
		}
	}
	return true
}

// byScript sets each run of unspaced characters apart, since no space does.
func byScript(text string) (pieces []string) {
	start := 0
	for at, token := range tokens(text) {
		if isUnspaced(token) {
			pieces = append(pieces, trimPunctuation(text[start:at]), token)
			start = at + len(token)
		}
	}
	return append(pieces, trimPunctuation(text[start:]))
}
