package gitinfo

import (
	"regexp"
	"strings"
	"sync"

	"egg-checkpoint/checkpoint"
)

// ParseRemote returns the owner/name in a remote's URL. It is not ok for a local
// path, or for a deeper path such as a GitLab subgroup, whose last two parts name another repository.
func ParseRemote(url string) (repo string, ok bool) {
	url = strings.TrimSpace(url)
	if IsLocalPath(url) {
		return "", false
	}
	var path string
	if scheme, rest, found := strings.Cut(url, "://"); found {
		if strings.EqualFold(scheme, "file") {
			return "", false
		}
		_, path, _ = strings.Cut(rest, "/")
	} else {
		_, path, _ = strings.Cut(url[strings.IndexByte(url, ']')+1:], ":")
	}
	repo = strings.TrimSuffix(strings.Trim(path, "/"), ".git")
	if checkpoint.ValidateRepo(repo) != nil {
		return "", false
	}
	return repo, true
}

// IsLocalPath reports whether git would take a remote's address for a path rather than a URL.
func IsLocalPath(address string) bool {
	colon := strings.IndexByte(address, ':')
	windowsDrive := colon == 1 && len(address) > 2 && (address[2] == '\\' || address[2] == '/')
	return colon < 0 || windowsDrive || strings.ContainsAny(address[:colon], `/\`)
}

var credentials = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://)[^/\s]*@|(://[^\s?'"]*)\?[^\s'"]*`)
})

// Redact removes the user, password and query from every URL in text. A token can be any of them.
func Redact(text string) string {
	if !strings.Contains(text, "://") || !strings.ContainsAny(text, "@?") {
		return text
	}
	// Twice, because a URL may have both and the matches overlap.
	return credentials().ReplaceAllString(credentials().ReplaceAllString(text, "$1$2"), "$1$2")
}
