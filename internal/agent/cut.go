package agent

import (
	"fmt"
	"strings"

	"egg-checkpoint/internal/redact"
)

// redactAndCut redacts the whole text before it cuts, or a part of a secret, which no rule knows, could be left.
func redactAndCut(redactor *redact.Redactor, name, text string, limit int) (cleaned string, secrets int, cut bool) {
	cleaned, secrets = redactor.Field(name, text)
	return shorten(cleaned, limit), secrets, len(cleaned) > limit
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
