package checkpoint

import (
	"cmp"
	"slices"
	"strings"
)

// PersonName returns the name in a git identity such as "Name <address>", or else the address.
func PersonName(person Label) string {
	name, address, _ := strings.Cut(string(person), "<")
	return cmp.Or(strings.TrimSpace(name), strings.TrimSuffix(address, ">"))
}

// PersonID is equal for the identities of one person: it is the address, or else the name, in lower case.
func PersonID(person Label) string {
	name, address, _ := strings.Cut(strings.ToLower(string(person)), "<")
	return strings.TrimSpace(cmp.Or(strings.TrimSuffix(address, ">"), name))
}

// PersonKeys lists, in lower case, what a filter may call a person: the whole identity, the name,
// each word of the name, the address, and the address before its @.
func PersonKeys(person Label) []string {
	whole := strings.ToLower(string(person))
	name, address, _ := strings.Cut(strings.TrimSuffix(whole, ">"), "<")
	user, _, _ := strings.Cut(cmp.Or(address, name), "@")
	keys := append(strings.Fields(name), whole, strings.TrimSpace(name), address, user)
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" })
}

// MatchesPerson reports whether the filter allows a person.
func (f *Filter) MatchesPerson(person Label) bool {
	return f.Person == "" || slices.Contains(PersonKeys(person), strings.ToLower(f.Person))
}
