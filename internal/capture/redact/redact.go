// Package redact takes secrets out of text, by the rules of gitleaks.
package redact

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Redactor is safe for concurrent use.
type Redactor struct {
	rules *ruleSet
	known []string
}

// New loads the rules. Any known secrets, such as our own tokens, are taken out as well.
func New(known ...string) (*Redactor, error) {
	rules, err := loadRules()
	// Anything shorter would also be an ordinary word.
	return &Redactor{rules, slices.DeleteFunc(known, func(secret string) bool { return len(secret) < 8 })}, err
}

// Reach is the longest secret that is found whole. Text must be redacted this far past where it is cut.
const Reach = 8 << 10

const markStart = "[REDACTED:"

type span struct {
	start, end int
	rule       *rule
}

var knownSecret = &rule{ID: "token"}

// Text replaces each secret with a mark that names its kind, and counts them.
func (r *Redactor) Text(text string) (redacted string, count int) {
	return replace(text, 0, r.secrets(text))
}

// Field is Text for a value whose name may be what gives it away, as in {"password": "..."}.
func (r *Redactor) Field(name, value string) (redacted string, count int) {
	named := name + ": " + value
	return replace(named, len(named)-len(value), r.secrets(named))
}

func replace(text string, from int, secrets []span) (redacted string, count int) {
	if len(secrets) == 0 {
		return text[from:], 0
	}
	slices.SortStableFunc(secrets, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var result strings.Builder
	for _, secret := range secrets {
		if secret.start >= from || count == 0 && secret.end > from {
			result.WriteString(text[from:max(from, secret.start)] + markStart + secret.rule.ID + "]")
			count++
		}
		from = max(from, secret.end)
	}
	return result.String() + text[from:], count
}

func (r *Redactor) secrets(text string) (found []span) {
	text = maskMarks(text)
	for _, secret := range r.known {
		for from := 0; strings.Contains(text[from:], secret); {
			from += strings.Index(text[from:], secret) + len(secret)
			found = append(found, span{from - len(secret), from, knownSecret})
		}
	}
	for _, window := range r.windows(text) {
		part := text[window.start:window.end]
		for _, match := range window.rule.compiled().FindAllStringSubmatchIndex(part, -1) {
			if start, end := window.rule.secretIn(match); r.isSecret(window.rule, part, match[0], start, end) {
				found = append(found, span{window.start + start, window.start + end, window.rule})
			}
		}
	}
	return found
}

const mask = "\x01"

// maskMarks hides earlier marks from the rules, so that redacting twice changes nothing.
func maskMarks(text string) string {
	if !strings.Contains(text, markStart) {
		return text
	}
	return marks().ReplaceAllStringFunc(text, func(mark string) string { return strings.Repeat(mask, len(mark)) })
}

var marks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(regexp.QuoteMeta(markStart) + `[a-z0-9-]{1,60}\]`) })

// windows returns the stretches of text, each around some keywords, in which a rule could match.
func (r *Redactor) windows(text string) (windows []span) {
	lower := []byte(text)
	for i, b := range lower {
		if b-'A' < 26 {
			lower[i] = b | 0x20
		}
	}
	var latest map[*rule]int
	r.rules.keywords.Walk(lower, func(last, length, keyword int64) bool {
		for _, candidate := range r.rules.byKeyword[keyword] {
			start, end, possible := candidate.window(text, int(last-length)+1, int(last)+1)
			if !possible {
				continue
			}
			if i, seen := latest[candidate]; seen && start <= windows[i].end {
				windows[i].end = max(windows[i].end, end)
				continue
			}
			if latest == nil {
				latest = map[*rule]int{}
			}
			latest[candidate], windows = len(windows), append(windows, span{start, end, candidate})
		}
		return true
	})
	// The general rule comes last, so that a mark gets the more telling name.
	slices.SortStableFunc(windows, func(a, b span) int { return cmp.Compare(a.rule.generality(), b.rule.generality()) })
	return windows
}

const generalRule = "generic-api-key"

func (r *rule) generality() int {
	if r.ID == generalRule {
		return 1
	}
	return 0
}

// window rules out most keywords cheaply, since words such as "key" are everywhere.
func (r *rule) window(text string, keywordStart, keywordEnd int) (start, end int, possible bool) {
	switch {
	case r.ID == generalRule:
		return max(keywordStart-50, 0), tokenEnd(text, keywordEnd+40), hasValueSoon(text[keywordEnd:min(keywordEnd+200, len(text))])
	case keywordEnd-keywordStart <= 2:
		// So short a keyword is the start of a long token, or else an accident.
		start, end = max(keywordStart-4, 0), tokenEnd(text, keywordEnd)
		return start, end, end-keywordStart >= 26
	case r.ID == variableRule && text[keywordEnd-1] > 'Z':
		return 0, 0, false
	case r.ID == urlRule:
		end = keywordEnd + strings.IndexAny(text[keywordEnd:min(keywordEnd+500, len(text))]+"/", "/ \n")
		return keywordStart, end, strings.Contains(text[keywordStart:end], "@")
	case r.ID == "private-key":
		return keywordStart, min(keywordEnd+Reach, len(text)), true
	}
	return max(keywordStart-100, 0), tokenEnd(text, keywordEnd+400), true
}

func isTokenByte(b byte) bool {
	return b|0x20-'a' < 26 || b-'0' < 10 || strings.IndexByte("_-.=+/~", b) >= 0
}

// tokenEnd never lets a window end inside a token, which would leave the rest of a secret behind.
func tokenEnd(text string, from int) int {
	end := min(from, len(text))
	for end < len(text) && end < from+Reach && isTokenByte(text[end]) {
		end++
	}
	return min(end+1, len(text))
}

// hasValueSoon reports whether a run of ten token characters, not all letters, starts within the general rule's reach.
func hasValueSoon(text string) bool {
	for start := 0; start < min(len(text), 40); start++ {
		end := start
		for end < len(text) && isTokenByte(text[end]) {
			end++
		}
		if end-start >= 10 && strings.ContainsAny(text[start:end], "0123456789=+") {
			return true
		}
		start = end
	}
	return false
}

// secretIn is the rule's group, else the first that matched, else the whole match.
func (r *rule) secretIn(match []int) (start, end int) {
	for group := max(r.SecretGroup, 1); 2*group < len(match); group++ {
		// A few rules group a short part of the secret, and mean the whole.
		if match[2*group+1]-match[2*group] >= 8 || group == r.SecretGroup && r.ID == urlRule {
			return match[2*group], match[2*group+1]
		}
	}
	return match[0], match[1]
}

func (r *Redactor) isSecret(by *rule, text string, matchStart, start, end int) bool {
	secret := text[start:end]
	if strings.Contains(secret, strings.Repeat(mask, len(markStart))) {
		return false
	}
	// A vendor's own prefix is proof enough, and a false alarm costs little.
	if slices.ContainsFunc(by.Keywords, func(keyword string) bool {
		return len(keyword) >= 4 && len(secret) >= len(keyword) && strings.EqualFold(secret[:len(keyword)], keyword)
	}) && by.ID != generalRule {
		return true
	}
	if entropy(secret) <= by.Entropy {
		return false
	}
	for matchStart > 0 && isTokenByte(text[matchStart-1]) {
		matchStart--
	}
	match, line := text[matchStart:end], text[strings.LastIndexByte(text[:start], '\n')+1:end]
	return !r.rules.everyRule.allows(secret, match, line) &&
		!slices.ContainsFunc(by.Allowlists, func(list allowlist) bool { return list.allows(secret, match, line) })
}

// entropy is Shannon's, in bits a byte.
func entropy(text string) (bits float64) {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	for _, count := range counts {
		if share := float64(count) / float64(len(text)); count > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
