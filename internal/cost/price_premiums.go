package cost

import (
	"cmp"
	"strconv"
	"strings"
)

// The list has none of Anthropic's premiums. They are from its pricing page and from the cost that Claude Code 2.1 reports.
// Each multiplies every rate for tokens.

// fastPremiums has what fast mode costs, as a multiple of the standard price. Other Claude models have no known price for it.
var fastPremiums = map[string]float64{
	"claude-opus-4-6": 6, "claude-opus-4-7": 6, "claude-opus-4-8": 2, "claude-opus-5": 2, "claude-opus-5-5": 2, "claude-opus-5-6": 2,
}

const regionPremium = 1.1

// openAIWebSearches is the price of a thousand, for every model. It is from models.dev, which cites OpenAI's pricing page.
const openAIWebSearches = 10

func isOpenAI(name string) bool { return strings.Contains(name, "gpt-") }

// isRegionalID reports whether a Bedrock id keeps the work in one part of the world, as us.anthropic.… does.
func isRegionalID(id string) bool {
	id = strings.ToLower(id)
	id = id[strings.LastIndexByte(id, '/')+1:]
	return !strings.HasPrefix(id, "global.") && (strings.Contains(id, ".anthropic.claude-") || strings.Contains(id, "openai.gpt-"))
}

// isClaudeFrom reports whether a canonical name is that of a Claude model of some version or a later one.
func isClaudeFrom(name string, major, minor int) bool {
	parts := append(strings.Split(name, "-"), "", "", "")
	itsMajor, _ := strconv.Atoi(parts[2])
	itsMinor, _ := strconv.Atoi(parts[3])
	return parts[0] == "claude" && cmp.Or(itsMajor-major, itsMinor-minor) >= 0
}
