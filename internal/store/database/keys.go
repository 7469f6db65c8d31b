package database

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/blame"
	"egg-checkpoint/internal/analysis/phrase"
	"egg-checkpoint/internal/analysis/relevance"
	"egg-checkpoint/internal/cache"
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

// Key is a hash under which checkpoints are found.
type Key = int64

func keyOf(kind, text string) Key { return Key(xxhash.Sum64String(kind + text)) }

// TermKey finds the checkpoints with a term of a ranked search.
func TermKey(term string) Key { return keyOf("term ", term) }

// WorkKey finds the checkpoints with an edit or a commit that has this key.
func WorkKey(key blame.Hash) Key { return Key(key) }

func personKey(name string) Key { return keyOf("person ", strings.ToLower(name)) }

func branchKey(name string) Key { return keyOf("branch ", name) }

func symptomKey(symptom string) Key { return keyOf("symptom ", symptom) }

// anySymptom finds the checkpoints with a failed call.
var anySymptom = keyOf("failed", "")

func nameKey(fileOrFolder string) Key { return keyOf("name ", strings.ToLower(fileOrFolder)) }

func namesIn(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// patternKeys returns keys that every path which fits a pattern has: those of the names that it spells out.
func patternKeys(pattern string) (keys []Key) {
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
	keys    []Key
	counts  []int32
	lengths relevance.Counts
}

func keysOf(person checkpoint.Label, responses []checkpoint.Response, findable *cache.Findable, counter *relevance.Counter) keys {
	k := keys{keys: []Key{}, counts: []int32{}}
	k.lengths = counter.Count(findable.Passages, func(term string, counts relevance.Counts) {
		k.keys, k.counts = append(k.keys, TermKey(term)), append(k.counts, packCounts(counts))
	})
	var others []Key
	for _, name := range checkpoint.PersonKeys(person) {
		others = append(others, personKey(name))
	}
	if person == "" {
		others = append(others, personKey(""))
	}
	for i := range responses {
		others = append(others, branchKey(responses[i].Branch))
	}
	for _, file := range findable.Files {
		for _, name := range namesIn(file.Path + "/" + string(file.Relative)) {
			others = append(others, nameKey(name))
		}
	}
	var ofWork blame.Hashes
	for _, edit := range findable.Work.Edits {
		ofWork = append(ofWork, edit.Keys()...)
	}
	for _, made := range findable.Work.Commits {
		ofWork = append(ofWork, made.Keys()...)
	}
	for _, key := range ofWork {
		others = append(others, WorkKey(key))
	}
	var signature phrase.Signature
	for _, sighting := range findable.Sightings {
		others = append(others, anySymptom)
		for _, symptom := range sighting.Symptoms {
			others = append(others, symptomKey(symptom))
			signature.AddWords(symptom)
		}
	}
	slices.Sort(others)
	k.keys = append(k.keys, slices.Compact(others)...)
	for _, text := range findable.Texts {
		signature.AddWords(text.Text)
	}
	for _, passage := range findable.Passages {
		if passage.Field != relevance.Answer {
			signature.AddWords(passage.Text)
		}
	}
	k.grams = signature.Numbers()
	return k
}

// A term's count in each tier takes countBits. A score has long stopped growing by then.
const (
	countBits    = 10
	largestCount = 1<<countBits - 1
)

func packCounts(counts relevance.Counts) (packed int32) {
	for tier, count := range counts {
		packed |= int32(min(count, largestCount)) << (tier * countBits)
	}
	return packed
}

func unpackCounts(packed int32) (counts relevance.Counts) {
	for tier := range counts {
		counts[tier] = uint32(packed) >> (tier * countBits) & largestCount
	}
	return counts
}
