// Package redact takes secrets out of text.
//
// A secret is known by its own shape (a vendor's token, a private key), or by its place (after a telling name, in a
// URL, in a command). In the second case the value must also look like a secret, and not like code or a placeholder.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

// Redactor is safe for concurrent use.
type Redactor struct {
	known []string
	// learned, if set, has the values of env files.
	learned *Learned
}

// New returns a redactor that also takes out the known secrets, such as our own tokens. The error is always nil:
// no rule is loaded before a text needs it.
func New(known ...string) (*Redactor, error) {
	// Anything shorter would also be an ordinary word.
	tooShort := func(secret string) bool { return len(secret) < 8 }
	return &Redactor{known: slices.DeleteFunc(slices.Clone(known), tooShort)}, nil
}

// With returns a redactor that also takes out the values of env files, as they are learned. It is not safe for concurrent use.
func (r *Redactor) With(values *Learned) *Redactor { return &Redactor{r.known, values} }

// InEnvironment returns the values of the variables, given as by os.Environ, that hold a secret.
// An agent has the same ones, and a command such as `echo $TOKEN` prints them with nothing to know them by.
func InEnvironment(variables []string) (secrets []string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		// A chosen password may be an ordinary word elsewhere, so only a random value counts.
		if level := min(suspicionOf(name), likelyToken); isSecret(value, level) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

const markStart = "[REDACTED:"

// span is where a secret lies in a text. Its kind names it in the mark.
type span struct {
	start, end int
	kind       string
}

// Text replaces each secret with a mark that names its kind, and counts them.
func (r *Redactor) Text(text string) (redacted string, count int) {
	return replace(text, 0, r.secrets(text))
}

// Field is Text for a value whose name may be what gives it away, as in {"password": "..."}.
func (r *Redactor) Field(name, value string) (redacted string, count int) {
	if name == "" || suspicionOf(name) == unsuspected && !strings.HasSuffix(strings.ToLower(name), "cookie") {
		return r.Text(value)
	}
	before := name + `: "`
	secrets := r.secrets(before + value + `"`)
	for i := range secrets {
		secrets[i].end = min(secrets[i].end, len(before)+len(value))
	}
	return replace(before+value, len(before), secrets)
}

// replace returns text[from:] with a mark for each secret. Secrets that overlap get one mark.
func replace(text string, from int, secrets []span) (redacted string, count int) {
	if len(secrets) == 0 {
		return text[from:], 0
	}
	slices.SortStableFunc(secrets, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var result strings.Builder
	for _, secret := range secrets {
		if secret.end > from && (secret.start >= from || count == 0) {
			result.WriteString(text[from:max(from, secret.start)] + markStart + secret.kind + "]")
			count++
		}
		from = max(from, secret.end)
	}
	return result.String() + text[from:], count
}

func (r *Redactor) secrets(text string) []span {
	found := r.search(text, 0)
	return r.learned.appendTo(appendKnown(found, text, r.known), text, envKind)
}

func appendKnown(found []span, text string, known []string) []span {
	for _, secret := range known {
		for at := indexFrom(text, secret, 0); at >= 0; at = indexFrom(text, secret, at+len(secret)) {
			found = append(found, span{at, at + len(secret), "token"})
		}
	}
	return found
}

// search runs every rule on the plain form of a text. Rules with more telling kinds come first, and so name the mark.
func (r *Redactor) search(text string, encodings int) []span {
	plain := plainView(text)
	s := &search{redactor: r, text: plain.text, encodings: encodings}
	s.privateKeys()
	s.longWords()
	s.cues()
	for i := range s.found {
		s.found[i].start, s.found[i].end = plain.original(s.found[i].start), plain.original(s.found[i].end)
	}
	return s.found
}

// search is the state of one look through a text.
type search struct {
	redactor *Redactor
	text     string
	// encodings counts the layers of base64 that were taken off to get the text.
	encodings int
	found     []span
	// valuesEnd is where the last value that was found by its place ends. No cue before it needs a look.
	valuesEnd int
	// manifestsEnd is where the last Kubernetes Secret ends.
	manifestsEnd int
}

func (s *search) add(start, end int, kind string) {
	s.found = append(s.found, span{start, end, kind})
}
