package blame

import (
	"slices"
	"strings"
)

var (
	// secretWords mark a line wherever they stand, if the line also has something like a value.
	secretWords = []string{"passw", "passphrase", "passcode", "pwd", "secret", "credential", "authorization", "identified by"}
	// secretNames are too common for that, so they count only at the end of a name that is given a value.
	secretNames = []string{"token", "key", "pin", "pass", "pw", "auth", "otp", "salt"}
)

// mayHoldSecret reports whether a line had a secret taken out, or may have one that is too short for redaction to recognise.
// It goes by the line alone, so that a transcript and a checkout agree on which lines have no hash.
func mayHoldSecret(line string) bool {
	line = strings.ToLower(line)
	if strings.Contains(line, "[redacted:") {
		return true
	}
	hasWord := slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(line, word) })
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
