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
		line = withoutLinks(strings.ReplaceAll(line, "**", ""))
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

// Opening returns the start of a Markdown text's prose, in at most so many characters. A plan's says what it is for.
func Opening(markdown string, limit int) string {
	const slack = 16
	if lines := Prose(markdown[:min(len(markdown), limit*slack)]); len(lines) > 0 {
		markdown = strings.Join(lines, "\n")
	}
	return text.Clip(strings.ToValidUTF8(markdown, ""), limit)
}

var sentenceEnd = text.LazyRegexp(`[.!?]\s+`)

// passageWith returns a text's prose from the first sentence that has something to the end of its line, or "" if none has.
// A short line comes whole.
func passageWith(markdown string, find func(line string) []int) string {
	for _, line := range Prose(markdown) {
		at := find(line)
		if at == nil {
			continue
		}
		if ends := sentenceEnd().FindAllStringIndex(line[:at[0]], -1); len(line) > shortQuote && len(ends) > 0 {
			line = "…" + line[ends[len(ends)-1][1]:]
		}
		return text.Clip(line, shortQuote)
	}
	return ""
}
