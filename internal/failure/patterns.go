package failure

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"egg-checkpoint/internal/text"
)

// linePatterns matches the start of a line against many regular expressions. Running them all on each line is slow,
// so each is tried only on the lines that have its plain text, and is not compiled before that.
type linePatterns struct {
	// byFirstByte has those that start with plain text.
	byFirstByte [256][]linePattern
	others      []linePattern
}

type linePattern struct {
	// Every line that matches has one of texts.
	texts    []string
	compiled func() *regexp.Regexp
}

// startsWith matches any of the patterns at the start of a line.
func startsWith(patterns ...string) *linePatterns {
	p := &linePatterns{}
	for _, source := range alternativesOf(strings.Join(patterns, "|")) {
		p.add(source)
	}
	return p
}

// alternativesOf splits a regular expression at each "|" that is not inside brackets.
func alternativesOf(source string) (alternatives []string) {
	start, depth, inClass := 0, 0, false
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\':
			i++
		case c == '[' || inClass:
			inClass = c != ']'
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == '|' && depth == 0:
			alternatives = append(alternatives, source[start:i])
			start = i + 1
		}
	}
	return append(alternatives, source[start:])
}

func (p *linePatterns) add(source string) {
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		panic(err)
	}
	pattern := linePattern{texts: requiredTexts(parsed), compiled: text.LazyRegexp(`^` + source)}
	first := parsed
	if parsed.Op == syntax.OpConcat {
		first = parsed.Sub[0]
	}
	if start := literalOf(first); start != "" {
		p.byFirstByte[start[0]] = append(p.byFirstByte[start[0]], pattern)
	} else {
		p.others = append(p.others, pattern)
	}
}

func literalOf(parsed *syntax.Regexp) string {
	if parsed.Op != syntax.OpLiteral || parsed.Flags&syntax.FoldCase != 0 {
		return ""
	}
	return string(parsed.Rune)
}

// requiredTexts returns texts of which every match has one, as long as can be. The empty text is in every line.
func requiredTexts(parsed *syntax.Regexp) (texts []string) {
	switch parsed.Op {
	case syntax.OpCapture, syntax.OpPlus:
		return requiredTexts(parsed.Sub[0])
	case syntax.OpAlternate:
		for _, alternative := range parsed.Sub {
			texts = append(texts, requiredTexts(alternative)...)
		}
		return texts
	case syntax.OpConcat:
		texts = []string{""}
		for _, part := range parsed.Sub {
			if own := requiredTexts(part); shortest(own) > shortest(texts) {
				texts = own
			}
		}
		return texts
	}
	return []string{literalOf(parsed)}
}

// shortest counts a space as half a letter, since most lines have one.
func shortest(texts []string) int {
	length := func(text string) int { return 2*len(text) - strings.Count(text, " ") }
	return length(slices.MinFunc(texts, func(a, b string) int { return length(a) - length(b) }))
}

// find returns a pattern that matches a line, or nil.
func (p *linePatterns) find(text string) *regexp.Regexp {
	if text == "" {
		return nil
	}
	for _, patterns := range [][]linePattern{p.byFirstByte[text[0]], p.others} {
		for _, pattern := range patterns {
			if containsAny(text, pattern.texts) && pattern.compiled().MatchString(text) {
				return pattern.compiled()
			}
		}
	}
	return nil
}

func (p *linePatterns) matches(text string) bool { return p.find(text) != nil }
