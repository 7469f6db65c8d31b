package serve

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
)

// grant is what one line of the token file allows.
type grant struct {
	// line stands for the token in logs.
	line   int
	digest [sha256.Size]byte
	writes bool
	// repositories is empty for a token that is not limited.
	repositories []string
}

func (g *grant) allows(repository string) bool {
	return len(g.repositories) == 0 || slices.ContainsFunc(g.repositories,
		func(allowed string) bool { return strings.EqualFold(allowed, repository) })
}

const tokenFileHelp = "Write one token a line, optionally followed by `write` and by the owner/name of each repository " +
	"that it is limited to. `openssl rand -hex 16` makes a token."

func readTokens(path string) ([]grant, error) {
	content, err := disk.ReadText(path)
	if err != nil {
		return nil, fault.WithNext(fmt.Errorf("cannot read the token file: %w", err), tokenFileHelp)
	}
	grants, err := parseTokens(string(content))
	if err != nil {
		return nil, fault.WithNext(fmt.Errorf("cannot use %s: %w", path, err), tokenFileHelp)
	}
	return grants, nil
}

func parseTokens(content string) (grants []grant, _ error) {
	for i, line := range strings.Split(content, "\n") {
		words := strings.FieldsFunc(line, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		if comment := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); comment >= 0 {
			words = words[:comment]
		}
		if len(words) == 0 {
			continue
		}
		g, err := parseGrant(i+1, words)
		if err == nil && slices.ContainsFunc(grants, func(other grant) bool { return other.digest == g.digest }) {
			err = errors.New("the token is on an earlier line too")
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		grants = append(grants, g)
	}
	return grants, nil
}

// parseGrant never quotes a word, since a misplaced one may be a token.
func parseGrant(line int, words []string) (grant, error) {
	g := grant{line: line, digest: sha256.Sum256([]byte(words[0]))}
	if err := checkToken(words[0]); err != nil {
		return g, err
	}
	for i, word := range words[1:] {
		switch {
		case strings.EqualFold(word, "write"):
			g.writes = true
		case checkpoint.ValidateRepo(word) == nil:
			g.repositories = append(g.repositories, word)
		default:
			return g, fmt.Errorf("word %d is neither `write` nor owner/name", i+2)
		}
	}
	return g, nil
}

// notTokens are the words that start a line when its token is missing: the file's own words, and what tools print for no value.
var notTokens = []string{"", "write", "read", "token", "tokens", "bearer", "null", "nil", "none", "undefined", "true", "false", "eof"}

var (
	// unfilledVariable matches $NAME, ${NAME}, $(command), $env:NAME, %NAME%, {{name}}, <name>, @NAME@ and __NAME__.
	unfilledVariable = regexp.MustCompile(`^["']?(\$(env:)?[A-Za-z_]\w*|%\w+%|\{.*\}|<.*>|@\w+@|__\w+__)["']?$|\$\{.*\}|^\$\(`)
	// barePrefix matches what is left of a token such as ci_$SECRET when the variable is not set.
	barePrefix = regexp.MustCompile(`^[\w-]{0,14}[-_.:=/]$`)
)

// checkToken refuses a line's first word if it cannot be a secret. Otherwise a line that was written
// with an unset variable would let in anyone who guesses the word that took the token's place.
func checkToken(word string) error {
	// Quotes and a spreadsheet's separators may join several of the line's words into one.
	parts := strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune(`"';:|[]`, r) })
	switch {
	case strings.ContainsFunc(word, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("the token has a character that is not plain ASCII")
	case unfilledVariable.MatchString(word):
		return errors.New("it starts with a variable that was not filled in, and not with a token")
	case barePrefix.MatchString(word) || !slices.ContainsFunc(parts, couldBeSecret):
		return errors.New("its token is missing: the first word is `write`, has the form owner/name, or stands for no value")
	}
	return nil
}

func couldBeSecret(word string) bool {
	bare := strings.ToLower(strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
	return !slices.Contains(notTokens, bare) && checkpoint.ValidateRepo(word) != nil
}

// findGrant compares digests, and all of them, so that its time tells nothing about any token.
func findGrant(grants []grant, request *http.Request) (found *grant) {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil
	}
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	for i := range grants {
		if subtle.ConstantTimeCompare(digest[:], grants[i].digest[:]) == 1 {
			found = &grants[i]
		}
	}
	return found
}
