package capture

import (
	"fmt"
	"strings"

	"egg-checkpoint/internal/capture/redact"
)

// redactAndCut redacts before it cuts, or half of a secret, which no rule matches, could be left.
func redactAndCut(redactor *redact.Redactor, name, text string, limit int) (cleaned string, secrets int, cut bool) {
	margin := limit + redact.Reach
	if len(text) <= 2*margin {
		cleaned, secrets = redactor.Field(name, text)
		return shorten(cleaned, limit), secrets, len(cleaned) > limit
	}
	// Only the two ends of a huge text are redacted. Each then loses as much as a halved secret could take up.
	head, inHead := redactor.Field(name, text[:margin])
	tail, inTail := redactor.Text(text[len(text)-margin:])
	head, tail = head[:min(max(len(head)-redact.Reach, 0), limit*3/4)], tail[max(min(redact.Reach, len(tail)), len(tail)-limit/4):]
	return joinEnds(head, tail, len(text)), inHead + inTail, true
}

// shorten keeps the start and the end, where errors are.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return joinEnds(text[:limit*3/4], text[len(text)-limit/4:], len(text))
}

func joinEnds(head, tail string, whole int) string {
	return fmt.Sprintf("%s\n[… %d bytes cut …]\n%s", strings.ToValidUTF8(head, ""), whole-len(head)-len(tail), strings.ToValidUTF8(tail, ""))
}
