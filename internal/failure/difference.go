package failure

import (
	"slices"
	"strings"
)

// ChangedWords returns the words that a later command took out of the steps that failed in another, and those that it put in,
// with any other folder, and the variables that only it sets.
// What only changes how a run is shown is left out, and so is the message of a commit.
func ChangedWords(failed, later, excerpt string) (removed, added []string) {
	before, after := parse(failed), parse(later)
	if len(before.steps) > maxRewordedSteps || len(after.steps) > maxRewordedSteps {
		return nil, nil
	}
	added = onlyIn(after.variables, before.variables)
	for _, step := range suspectsAmong(before.having(Command, Lookup, Check), linesOf(excerpt)) {
		other := mostAlike(step, after.steps)
		if other == nil {
			continue
		}
		if step.Folder != other.Folder {
			removed, added = withFolder(removed, step.Folder), withFolder(added, other.Folder)
		}
		removed = append(removed, onlyIn(comparedWords(step), comparedWords(*other))...)
		added = append(added, onlyIn(comparedWords(*other), comparedWords(step))...)
	}
	return slices.Compact(removed), slices.Compact(added)
}

func withFolder(words []string, folder string) []string {
	if folder == "" || slices.Contains(words, "cd "+folder) {
		return words
	}
	return append(words, "cd "+folder)
}

// comparedWords splits a list such as `--json title,body` too.
func comparedWords(step scriptStep) (words []string) {
	for _, word := range step.Words {
		switch {
		case strings.Contains(word, "\n") || word != "--" && among(cosmeticFlags, word) && step.kind == Check:
		case strings.Contains(word, " "):
			words = append(words, word)
		default:
			words = append(words, strings.Split(word, ",")...)
		}
	}
	return words
}

// mostAlike returns the step that differs least from a failed one, or nil if none has half of its words.
func mostAlike(failed scriptStep, steps []scriptStep) (best *scriptStep) {
	words, c, fewest := comparedWords(failed), failed.check, 0
	for i, step := range steps {
		other := comparedWords(step)
		if !setOf(other).hasHalfOf(words) || c.isTask && step.check.isTask && c.lastWord() != step.check.lastWord() {
			continue
		}
		if count := len(onlyIn(words, other)) + len(onlyIn(other, words)); best == nil || count < fewest {
			best, fewest = &steps[i], count
		}
	}
	return best
}

// onlyIn returns the words of one list that the other lacks, or has less often.
func onlyIn(words, others []string) []string {
	left := map[string]int{}
	for _, word := range others {
		left[word]++
	}
	var own []string
	for _, word := range slices.Backward(words) {
		if left[word]--; left[word] < 0 {
			own = append(own, word)
		}
	}
	slices.Reverse(own)
	return own
}

// SharesCheck reports whether two commands run a check with the same program and verb.
func SharesCheck(one, other string) bool {
	programs := set{}
	for _, step := range parse(one).having(Check) {
		programs[step.check.program] = true
	}
	return slices.ContainsFunc(parse(other).having(Check), func(step scriptStep) bool { return programs[step.check.program] })
}
