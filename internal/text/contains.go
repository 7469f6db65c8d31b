package text

import (
	"slices"
	"strings"
)

// HasAny reports whether a text holds any of some parts, letter for letter.
func HasAny(whole string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(whole, part) })
}
