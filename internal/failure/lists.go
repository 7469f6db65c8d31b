package failure

import (
	"slices"
	"strings"
)

// among reports whether a word is one of those in a list that starts and ends with a space.
func among(list, word string) bool {
	if word == "" || strings.Contains(word, " ") {
		return false
	}
	for {
		before, after, found := strings.Cut(list, word)
		if !found || strings.HasSuffix(before, " ") && strings.HasPrefix(after, " ") {
			return found
		}
		list = list[len(before)+1:]
	}
}

func isAnyAmong(list string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return among(list, word) })
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// where returns a new list of the items for which something holds.
func where[T any](items []T, holds func(T) bool) (kept []T) {
	for _, item := range items {
		if holds(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

type set map[string]bool

func setOf(items []string) set {
	s := make(set, len(items))
	for _, item := range items {
		s[item] = true
	}
	return s
}

func (s set) has(item string) bool { return s[item] }
