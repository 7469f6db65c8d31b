package session

import (
	"slices"
	"strings"

	"egg-checkpoint/internal/text"
)

// longestProse is how much of one text is searched for something to quote.
const longestProse = 64 << 10

// Prose returns the lines of a Markdown text that can be quoted: no code, tables or rules, and no heading that any plan has.
// A heading ends in a colon instead of starting with its marks.
func Prose(markdown string) (lines []string) {
	inCode := false
	for line := range strings.Lines(markdown[:min(len(markdown), longestProse)]) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") {
			inCode = !inCode
			continue
		}
		if inCode || strings.Trim(line, "-=*_ ") == "" || line[0] == '|' {
			continue
		}
		line = withoutLinks(withoutBold(line))
		if heading := strings.TrimLeft(line, "#"); heading != line && strings.HasPrefix(heading, " ") {
			heading = planLabel().ReplaceAllString(strings.TrimSpace(heading), "")
			if slices.Contains(plainHeadings, strings.ToLower(heading)) {
				continue
			}
			line = strings.TrimSuffix(heading, ":") + ":"
		}
		lines = append(lines, line)
	}
	return lines
}

// bold does not match a glob such as **/*.md.
var bold = text.LazyRegexp(`\*\*([^*/\s][^*]*)\*\*`)

func withoutBold(line string) string {
	if !strings.Contains(line, "**") {
		return line
	}
	return bold().ReplaceAllString(line, "$1")
}

// Opening returns the start of a Markdown text's prose, in at most so many characters. A plan's says what it is for.
func Opening(markdown string, limit int) string {
	const slack = 16
	if lines := Prose(markdown[:min(len(markdown), limit*slack)]); len(lines) > 0 {
		markdown = strings.Join(lines, "\n")
	}
	return text.Clip(strings.ToValidUTF8(markdown, ""), limit)
}

var sentenceEnd = text.LazyRegexp(`[.!?]\s+|\n`)

// passageWith returns the first passage of a text's prose that has something, or "" if none has.
// It starts a sentence earlier where there is room, since the reason often comes first.
func passageWith(markdown string, find func(line string) []int) string {
	const lead = shortQuote / 2
	lines := Prose(markdown)
	for i, line := range lines {
		at := find(line)
		if at == nil {
			continue
		}
		before, rest := strings.Join(append(lines[:i:i], line[:at[0]]), "\n"), strings.Join(lines[i:], "\n")[at[0]:]
		if len(before) <= lead || len(before)+len(rest) <= shortQuote {
			return text.Clip(before+rest, shortQuote)
		}
		before = before[len(before)-lead:]
		start := sentenceEnd().FindStringIndex(before)
		if start == nil {
			start = []int{0, strings.IndexByte(before, ' ') + 1}
		}
		return text.Clip("…"+strings.ToValidUTF8(before[start[1]:], "")+rest, shortQuote)
	}
	return ""
}
