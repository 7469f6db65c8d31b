package blame

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"egg-checkpoint/internal/text"
)

var (
	// secretWords mark a line wherever they stand, if the line also has something like a value.
	secretWords = []string{"passw", "passphrase", "passcode", "pwd", "secret", "credential", "authorization", "identified by"}
	// secretNames are too common for that, so they count only at the end of a name that is given a value.
	secretNames = []string{"token", "key", "pin", "pass", "pw", "auth", "otp", "salt"}
)

// secretStarts has the first three letters of all that marks a line, by five bits of each, which are the same in both cases.
var secretStarts = sync.OnceValue(func() (starts *[1 << 15]bool) {
	starts = new([1 << 15]bool)
	for _, word := range slices.Concat(secretWords, secretNames, []string{"[redacted:"}) {
		start := roll(roll(0, word[0]), word[1])
		for next := range byte(32) {
			if len(word) == 2 || next == word[2]&31 {
				starts[roll(start, next)] = true
			}
		}
	}
	return starts
})

func roll(key uint, b byte) uint { return (key<<5 | uint(b&31)) & (1<<15 - 1) }

// hasSecretStart rules out most lines in one pass. It leaves those with other characters than ASCII, whose lower case may be ASCII.
func hasSecretStart(line string) bool {
	starts, key := secretStarts(), uint(0)
	for i := range len(line) {
		key = roll(key, line[i])
		if starts[key] || line[i] >= utf8.RuneSelf {
			return true
		}
	}
	return false
}

// mayHoldSecret reports whether a line had a secret taken out, or may have one that is too short for redaction to recognise.
// It goes by the line alone, so that a transcript and a checkout agree on which lines have no hash.
func mayHoldSecret(line string) bool {
	if !hasSecretStart(line) {
		return false
	}
	line = strings.ToLower(line)
	if strings.Contains(line, "[redacted:") {
		return true
	}
	hasWord := text.HasAny(line, secretWords)
	if hasWord && !isPlainCode(line) {
		return true
	}
	for i := range len(line) {
		if line[i] != '=' && line[i] != ':' {
			continue
		}
		name := strings.TrimRight(line[:i], " \t\"'`]")
		if slices.ContainsFunc(secretNames, func(end string) bool { return strings.HasSuffix(name, end) }) {
			return true
		}
	}
	return false
}

// isPlainCode reports whether a line opens a block and has no literal, as the head of a function does.
func isPlainCode(line string) bool {
	return strings.HasSuffix(line, "{") && !strings.ContainsAny(line, "\"'`0123456789")
}
