package httpserver

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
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

const tokenFileHelp = "Write one token a line, optionally followed by `write` and by the owner/name of each repository that it is limited to."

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
	if strings.ContainsFunc(words[0], func(r rune) bool { return r <= ' ' || r > '~' }) {
		return g, errors.New("the token has a character that is not plain ASCII")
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
