package redact

import (
	"strings"

	"egg-checkpoint/internal/text"
)

const (
	privateKey = "private-key"
	// maxGap is how much may lie between two lines of a key: a file's name and a line number, or the key's headers.
	maxGap = 200
)

var (
	keyStart = text.LazyRegexp(`-{4,5} ?BEGIN[ A-Z0-9]*$`)
	keyEnd   = text.LazyRegexp(`-{4,5} ?END[ A-Z0-9]*$`)
	// armourEnd is the rest of a key's first or last line.
	armourEnd = text.LazyRegexp(`^PRIVATE KEY(?: BLOCK)? ?-{4,5}`)
)

// privateKeys takes each key, however long, and whatever its lines start with.
// A key of which only the start or only the end was printed is taken too.
func (s *search) privateKeys() {
	const words = "PRIVATE KEY"
	// opened is the key whose last line has not been seen yet.
	var opened *span
	taken := 0
	for at := indexFrom(s.text, words, 0); at >= 0; at = indexFrom(s.text, words, at+len(words)) {
		before := s.text[max(at-40, 0):at]
		end := at + len(armourEnd().FindString(upTo(s.text, at, 30)[at:]))
		if first := keyStart().FindString(before); first != "" && end > at {
			opened, taken = nil, endOfKeyLines(s.text, end)
			if taken > end {
				s.add(at-len(first), taken, privateKey)
				opened = &s.found[len(s.found)-1]
			}
		} else if last := keyEnd().FindString(before); last != "" && end > at {
			s.closeKey(opened, min(taken, at-len(last)), at-len(last), end)
			opened, taken = nil, end
		}
	}
	const putty = "Private-Lines: "
	for at := indexFrom(s.text, putty, 0); at >= 0; at = indexFrom(s.text, putty, max(taken, at+1)) {
		taken = endOfKeyLines(s.text, at+len(putty))
		if taken > at+len(putty) {
			s.add(at+len(putty), taken, privateKey)
		}
	}
}

// closeKey takes a key's last line, at these bounds, with the lines between floor and it.
func (s *search) closeKey(opened *span, floor, start, end int) {
	if opened != nil && start-opened.end <= 2*maxGap {
		opened.end = end
		return
	}
	first := floor + startOfKeyLines(s.text[floor:start])
	if first < start {
		s.add(first, end, privateKey)
	}
}

func isKeyLine(run string) bool {
	return len(run) >= 16 && isIrregular(upTo(run, 0, judgedLength)) || len(run) >= 60 && strings.Count(run, "/") < len(run)/16
}

// endOfKeyLines returns where the lines of base64 that follow a place end.
func endOfKeyLines(text string, start int) int {
	end := start
	for at := start; at < len(text) && at-end <= maxGap && !strings.HasPrefix(text[at:], "----"); {
		runEnd := base64Bytes.end(text, at)
		if isKeyLine(text[at:runEnd]) || end > start && isLastKeyLine(text[end:at], text[at:runEnd]) {
			end = runEnd
		}
		at = max(runEnd, at+1)
	}
	return end
}

// isLastKeyLine judges a run that may be too short to show that it is random, with the gap since the line before.
func isLastKeyLine(gap, run string) bool {
	isPadded := strings.HasSuffix(run, "=") && len(strings.TrimPrefix(run, "+"))%4 == 0
	return strings.Count(gap, "\n") == 1 && (isPadded || len(run) >= 8 && mayHoldToken(run))
}

// startOfKeyLines returns where the lines of base64 at the end of a text start.
func startOfKeyLines(text string) int {
	start := len(text)
	for at := start; at > 0 && start-at <= maxGap && !strings.HasSuffix(text[:at], "----"); {
		runStart := base64Bytes.start(text, at)
		if isKeyLine(text[runStart:at]) {
			start = runStart
		}
		at = min(runStart, at-1)
	}
	return start
}

// bareKey is how the base64 of a private key starts, in the forms PKCS #1, PKCS #8, SEC 1 and OpenSSH.
var bareKey = text.LazyRegexp(`^(?:MII...IBA(?:AK|DANBg)|MIG.AgEA|MHcCAQEE|MIGkAgEBBD|MC4CAQAwBQYDK2V|b3BlbnNzaC1rZXktdjE)`)
