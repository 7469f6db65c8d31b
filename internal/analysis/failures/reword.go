package failures

import (
	"path"
	"slices"
	"strings"
)

// KindOf tells what a shell command is for.
func KindOf(command string) Kind { return parse(command).kind() }

// Changes reports whether a shell command may change something, and does not only read or check.
func Changes(command string) bool {
	s := parse(command)
	rewrites := slices.ContainsFunc(s.having(checks), func(step scriptStep) bool {
		return slices.ContainsFunc(step.Words, func(word string) bool { return among(" --fix --write fmt format lint:fix ", word) })
	})
	writes := slices.ContainsFunc(s.written, func(file string) bool { return file != "/dev/null" })
	return len(s.having(acts)) > 0 || rewrites || writes && len(s.having(checks)) == 0
}

// Rewords reports whether a command tries again what another failed at, with other options or another program.
// A test or a finding that failed is never reworded: a run that checks less has not got past it.
func Rewords(command, failed, excerpt string) bool {
	before, after := parse(failed), parse(command)
	if before.kind() == Check && has(linesOf(excerpt), failedTest, diagnostic, assertion) {
		return false
	}
	roles := map[Kind][]role{Check: {checks}, Command: {acts}, Lookup: {looks}}[before.kind()]
	tried := before.having(roles...)
	lacksProgram := strings.Contains(excerpt, "not found") && !strings.Contains(excerpt, "\n")
	return len(tried) > 0 && all(tried, func(step scriptStep) bool {
		return slices.ContainsFunc(after.steps, func(other scriptStep) bool {
			return (!other.hidden || len(other.filters) == 0 || roleOf(other.Words) == checks) && isVariant(step.Words, other.Words, lacksProgram)
		})
	})
}

// isVariant reports whether two steps have most of their words in common, and the same program and verb unless anyProgram is set.
func isVariant(words, others []string, anyProgram bool) bool {
	named := words[:1]
	if len(words) > 1 && strings.Trim(words[1], "abcdefghijklmnopqrstuvwxyz") == "" {
		named = words[:2]
	}
	isIn := func(word string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return path.Base(other) == path.Base(word) })
	}
	shared := len(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !isIn(word) }))
	return (anyProgram || all(named, isIn)) && 2*shared >= len(words) && !slices.Contains(others, "--help")
}
