package text

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Regexp is a regular expression whose commonest methods first look for the plain text that a match needs.
// The regexp package tries a pattern at every byte, and most texts have no match.
type Regexp struct {
	*regexp.Regexp
	// Every match has one of required, which is empty where looking would not pay. ignoresCase says that it is in lower case.
	required    []string
	ignoresCase bool
}

// LazyRegexp returns a function that compiles a pattern at its first call.
func LazyRegexp(pattern string) func() *Regexp {
	return sync.OnceValue(func() *Regexp {
		r := &Regexp{Regexp: regexp.MustCompile(pattern)}
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		if prefix, _ := r.LiteralPrefix(); err != nil || prefix != "" || isAnchored(parsed) {
			return r
		}
		if r.required = RequiredTexts(parsed); shortest(r.required) < shortest(requiredBy(parsed, loweredLiteral)) {
			r.required, r.ignoresCase = requiredBy(parsed, loweredLiteral), true
		}
		return r
	})
}

func isAnchored(parsed *syntax.Regexp) bool {
	return parsed.Op == syntax.OpBeginText || parsed.Op == syntax.OpConcat && isAnchored(parsed.Sub[0])
}

// RequiredTexts returns texts of which every match has one, as long as can be. The empty text is in every match.
func RequiredTexts(parsed *syntax.Regexp) []string { return requiredBy(parsed, Literal) }

// Literal returns the one text that an expression matches, or "" if it matches others too.
func Literal(parsed *syntax.Regexp) string {
	if parsed.Op != syntax.OpLiteral || parsed.Flags&syntax.FoldCase != 0 || slices.Contains(parsed.Rune, utf8.RuneError) {
		return ""
	}
	return string(parsed.Rune)
}

func loweredLiteral(parsed *syntax.Regexp) string {
	if parsed.Op != syntax.OpLiteral || slices.ContainsFunc(parsed.Rune, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return ""
	}
	return strings.ToLower(string(parsed.Rune))
}

func requiredBy(parsed *syntax.Regexp, literal func(*syntax.Regexp) string) (texts []string) {
	switch parsed.Op {
	case syntax.OpCapture, syntax.OpPlus:
		return requiredBy(parsed.Sub[0], literal)
	case syntax.OpAlternate:
		for _, alternative := range parsed.Sub {
			texts = append(texts, requiredBy(alternative, literal)...)
		}
		return texts
	case syntax.OpConcat:
		texts = []string{""}
		for _, part := range parsed.Sub {
			if own := requiredBy(part, literal); shortest(own) > shortest(texts) {
				texts = own
			}
		}
		return texts
	}
	return []string{literal(parsed)}
}

// shortest counts a space as half a letter, since most texts have one.
func shortest(texts []string) int {
	length := func(text string) int { return 2*len(text) - strings.Count(text, " ") }
	return length(slices.MinFunc(texts, func(a, b string) int { return length(a) - length(b) }))
}

func (r *Regexp) mayMatch(s string) bool {
	if r.ignoresCase {
		// The long s is the one letter that matches an ASCII letter and is not lowered to it.
		s = strings.ReplaceAll(strings.ToLower(s), "ſ", "s")
	}
	return len(r.required) == 0 || HasAny(s, r.required)
}

// MatchString is that of package regexp, as are the methods below.
func (r *Regexp) MatchString(s string) bool { return r.mayMatch(s) && r.Regexp.MatchString(s) }

// FindString returns the first match.
func (r *Regexp) FindString(s string) string {
	if !r.mayMatch(s) {
		return ""
	}
	return r.Regexp.FindString(s)
}

// FindStringSubmatch returns the first match and its groups.
func (r *Regexp) FindStringSubmatch(s string) []string {
	if !r.mayMatch(s) {
		return nil
	}
	return r.Regexp.FindStringSubmatch(s)
}

// FindAllStringIndex returns where the first n matches are.
func (r *Regexp) FindAllStringIndex(s string, n int) [][]int {
	if !r.mayMatch(s) {
		return nil
	}
	return r.Regexp.FindAllStringIndex(s, n)
}

// ReplaceAllString replaces each match.
func (r *Regexp) ReplaceAllString(s, replacement string) string {
	if !r.mayMatch(s) {
		return s
	}
	return r.Regexp.ReplaceAllString(s, replacement)
}
