package redact

import (
	"strings"
	"sync"
)

// cue is a word, in any case, near which a secret may be. Its look gets the word's bounds.
type cue struct {
	word string
	look func(s *search, start, end int)
}

// cueIndex finds cues by their first three bytes, at one look-up for each byte of a text.
type cueIndex struct {
	// group is 0, or else 1 more than the index in groups of the cues that may start so.
	group  [1 << 15]uint8
	groups [][]cue
}

// roll adds a byte to the key of the last three. Five bits of each are enough, and are the same in both cases.
func roll(key uint, b byte) uint { return (key<<5 | uint(b&31)) & (1<<15 - 1) }

var loadCues = sync.OnceValue(func() *cueIndex {
	all := []cue{
		{"://", (*search).urlCredentials}, {"@tcp(", (*search).driverPassword},
		{"cookie", (*search).cookies}, {"kind", (*search).kubernetesSecret},
	}
	for word := range strings.FieldsSeq("pass pwd _pw secret token key auth bearer cred psk sig salt pepper _pat") {
		all = append(all, cue{word, (*search).namedValue})
	}
	for _, reader := range secretReaders {
		all = append(all, cue{reader, (*search).pipedSecret})
	}
	for _, setting := range settings {
		all = append(all, cue{setting.cue, setting.look})
	}
	index := &cueIndex{}
	for _, c := range all {
		key := roll(roll(roll(0, c.word[0]), c.word[1]), c.word[2])
		if index.group[key] == 0 {
			index.groups = append(index.groups, nil)
			index.group[key] = uint8(len(index.groups))
		}
		group := &index.groups[index.group[key]-1]
		*group = append(*group, c)
	}
	return index
})

// cues finds the secrets that are known by their place.
func (s *search) cues() {
	index, text, key := loadCues(), s.text, uint(0)
	for i := range len(text) {
		key = roll(key, text[i])
		group := index.group[key]
		if group == 0 || i-2 < s.valuesEnd {
			continue
		}
		for _, c := range index.groups[group-1] {
			// Most fail at their last byte, which is cheaper to compare.
			last := i - 3 + len(c.word)
			if last < len(text) && text[last]&31 == c.word[len(c.word)-1]&31 && hasPrefixFold(text[i-2:], c.word) {
				c.look(s, i-2, i-2+len(c.word))
			}
		}
	}
}
