package postgres

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/search"
	"egg-checkpoint/internal/text"
)

// label returns text as a column holds it: in ASCII, which suits every database's encoding, and short enough for an index.
// Different texts give different labels, and the start of a short text gives the start of its label.
func label[T ~string](text T) string {
	const longest = 300
	var escaped []byte
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '%' {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	if len(escaped) > longest {
		return fmt.Sprintf("%s%x", escaped[:longest], sha256.Sum256(escaped))
	}
	return string(escaped)
}

// afterLabels sorts after every character of a label, and so ends the range of those with some start.
const afterLabels = "\x7f"

func repoLabel[T ~string](repo T) string { return label(strings.ToLower(string(repo))) }

func keywordLabel[T ~string](text T) string { return label(checkpoint.Keyword(string(text))) }

// Besides the keys of a record, the database has some for the filters that have no column.
func personKey(name string) index.Key { return index.KeyOf("person", strings.ToLower(name)) }

func branchKey(name string) index.Key { return index.KeyOf("branch", name) }

func nameKey(fileOrFolder string) index.Key {
	return index.KeyOf("name", strings.ToLower(fileOrFolder))
}

func namesIn(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// patternKeys returns keys that every path which fits a pattern has: those of the names that it spells out.
func patternKeys(pattern string) (keys []index.Key) {
	for _, name := range namesIn(checkpoint.RelativePath(pattern)) {
		if strings.ContainsAny(name, `[{\`) {
			// These may reach over a slash.
			break
		}
		if !strings.ContainsAny(name, "*?") {
			keys = append(keys, nameKey(name))
		}
	}
	return keys
}

// keys is a checkpoint's row in egg_keys, and its length for ranking.
type keys struct {
	grams   []int16
	keys    []index.Key
	counts  []int32
	lengths search.Counts
}

func keysOf(c *checkpoint.Checkpoint, record *index.Record, derived *index.Derived) (k keys, err error) {
	words, err := index.DeriveWords(record)
	if err != nil {
		return k, err
	}
	k.keys, k.counts = append([]index.Key{}, words.Keys...), make([]int32, len(words.Counts))
	for i, counts := range words.Counts {
		k.counts[i] = packCounts(counts)
	}

	others := slices.Clone(derived.Keys)
	person := cmp.Or(record.Person, record.Facts.Person)
	for _, name := range checkpoint.PersonKeys(person) {
		others = append(others, personKey(name))
	}
	if person == "" {
		others = append(others, personKey(""))
	}
	for _, response := range c.Responses() {
		others = append(others, branchKey(response.Branch))
	}
	files, err := record.Files()
	for _, file := range files {
		for _, name := range namesIn(file.Path + "/" + string(file.Relative)) {
			others = append(others, nameKey(name))
		}
	}
	slices.Sort(others)
	k.keys = append(k.keys, slices.Compact(others)...)

	var signature text.Signature
	for _, text := range derived.Texts {
		signature.AddWords(text)
	}
	k.grams = signature.Numbers()
	return k, cmp.Or(err, index.Decode(words.Parts[index.WithLength.Number()], &k.lengths))
}

// A term's count in each tier takes countBits. A score has long stopped growing by then.
const (
	countBits    = 10
	largestCount = 1<<countBits - 1
)

func packCounts(counts search.Counts) (packed int32) {
	for tier, count := range counts {
		packed |= int32(min(count, largestCount)) << (tier * countBits)
	}
	return packed
}

func unpackCounts(packed int32) (counts search.Counts) {
	for tier := range counts {
		counts[tier] = uint32(packed) >> (tier * countBits) & largestCount
	}
	return counts
}
