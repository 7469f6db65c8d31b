package failure

import (
	"regexp/syntax"
	"strings"

	"egg-checkpoint/internal/text"
)

// linePatterns matches the start of a line against many regular expressions. Running them all on each line is slow,
// so each is tried only on the lines that have its plain text, and is not compiled before that.
type linePatterns struct {
	// byFirstByte has those that start with plain text.
	byFirstByte [256][]linePattern
	others      []linePattern
	// byGram has a bit for each of the others that may match a line with some three bytes, and always one for each that needs none.
	// Beyond 64 patterns, several share a bit.
	byGram *[1 << gramBits]uint64
	always uint64
}

const gramSize, gramBits = 3, 11

// gramOf hashes the last three bytes that were shifted into a number.
func gramOf(bytes uint32) uint32 { return bytes << 8 * 0x9e3779b1 >> (32 - gramBits) }

type linePattern struct {
	// Every line that matches has one of texts.
	texts    []string
	compiled func() *text.Regexp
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
	pattern := linePattern{texts: text.RequiredTexts(parsed), compiled: text.LazyRegexp(`^` + source)}
	first := parsed
	if parsed.Op == syntax.OpConcat {
		first = parsed.Sub[0]
	}
	if start := text.Literal(first); start != "" {
		p.byFirstByte[start[0]] = append(p.byFirstByte[start[0]], pattern)
	} else {
		p.addOther(pattern)
	}
}

func (p *linePatterns) addOther(pattern linePattern) {
	if p.byGram == nil {
		p.byGram = new([1 << gramBits]uint64)
	}
	bit := uint64(1) << (len(p.others) % 64)
	p.others = append(p.others, pattern)
	for _, required := range pattern.texts {
		if len(required) < gramSize {
			p.always |= bit
			continue
		}
		// The middle of a text is less often a space or a common ending.
		gram := required[(len(required)-gramSize)/2:]
		p.byGram[gramOf(uint32(gram[0])<<16|uint32(gram[1])<<8|uint32(gram[2]))] |= bit
	}
}

// find returns a pattern that matches a line, or nil.
func (p *linePatterns) find(line string) *text.Regexp {
	if line == "" {
		return nil
	}
	for _, pattern := range p.byFirstByte[line[0]] {
		if pattern.matches(line) {
			return pattern.compiled()
		}
	}
	possible := p.possibleIn(line)
	for i := 0; i < len(p.others) && possible != 0; i++ {
		if possible>>(i%64)&1 != 0 && p.others[i].matches(line) {
			return p.others[i].compiled()
		}
	}
	return nil
}

// possibleIn has a bit for each of the others that a line may match.
func (p *linePatterns) possibleIn(line string) uint64 {
	possible, bytes := p.always, uint32(0)
	for i := 0; i < len(line) && p.byGram != nil; i++ {
		bytes = bytes<<8 | uint32(line[i])
		possible |= p.byGram[gramOf(bytes)]
	}
	return possible
}

func (p *linePattern) matches(line string) bool {
	return text.HasAny(line, p.texts) && p.compiled().MatchString(line)
}

func (p *linePatterns) matches(line string) bool { return p.find(line) != nil }
