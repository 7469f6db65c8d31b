// Package githost tells which host a repository is on, and which token belongs to that host.
package githost

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/text"
)

// Repo is a repository on a host.
type Repo struct {
	Host Host
	// Path is owner/name, or longer in a GitLab subgroup.
	Path string
	// URL is where git finds it.
	URL string
}

// maxName bounds a repository's name, in bytes.
const maxName = 500

var errName = errors.New("use owner/name for github.com, or host/owner/name or a git URL for another host")

// ParseName reads a repository as people name it: owner/name on github.com, host/owner/name, or a URL without a password.
func ParseName(name string) (Repo, error) {
	if checkpoint.ValidateRepo(name) == nil {
		return Repo{GitHub, name, "https://github.com/" + name + ".git"}, nil
	}
	first, path, _ := strings.Cut(name, "/")
	address := name
	switch {
	case len(name) > maxName:
		return Repo{}, errors.New("use a name of at most 500 characters")
	case strings.Contains(path, "/") && strings.ContainsAny(first, ".:") && hostAndPort().MatchString(first):
		address = "https://" + strings.TrimSuffix(strings.TrimRight(name, "/"), ".git") + ".git"
	case !strings.Contains(name, ":") && strings.Count(name, "/") == 1:
		return Repo{}, checkpoint.ValidateRepo(name)
	}
	parts, ok := split(address)
	switch {
	case !ok || strings.HasPrefix(name, "-") || !slices.Contains([]string{"https", "http", "ssh"}, parts.Scheme) || !isPlainPath(parts.Path):
		return Repo{}, errName
	case parts.RawQuery != "" || parts.Fragment != "" || parts.User != nil && !isSSHUser(parts):
		return Repo{}, errors.New("leave the user, token and query out of the URL, and use a credential helper or a token variable")
	}
	return Repo{hostOf(parts), parts.Path, address}, nil
}

// URL returns where git finds a repository whose name ParseName accepts. For any other name it returns "".
func URL(name string) string {
	repo, _ := ParseName(name)
	return repo.URL
}

// ParseURL reads a remote's URL. It is not ok for a path on this machine.
func ParseURL(address string) (repo Repo, ok bool) {
	parts, ok := split(strings.TrimSpace(address))
	if !ok {
		return Repo{}, false
	}
	return Repo{hostOf(parts), parts.Path, address}, true
}

// Same reports whether two names or URLs mean one repository, however each is reached.
func Same(a, b string) bool {
	parse := func(name string) (Repo, bool) { return ParseURL(cmp.Or(URL(name), name)) }
	first, firstOK := parse(a)
	second, secondOK := parse(b)
	return firstOK && secondOK && first.Host.Is(second.Host) && strings.EqualFold(first.Path, second.Path)
}

// WebURL returns the https URL at which the host of an ssh address would serve the same repository. For any other address it is "".
func WebURL(ctx context.Context, address string) string {
	parts, ok := split(address)
	if !ok || !strings.Contains(parts.Scheme, "ssh") {
		return ""
	}
	host := string(Repo{hostOf(parts), parts.Path, address}.RealHost(ctx))
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return "https://" + host + "/" + parts.Path + ".git"
}

// Sibling returns the name of another repository on the same host, which is reached in the same way.
func (r Repo) Sibling(path string) string {
	at := strings.LastIndex(r.URL, r.Path)
	if r.URL[:at] == "https://github.com/" {
		return path
	}
	return r.URL[:at] + path + ".git"
}

// String returns the repository as people are shown it.
func (r Repo) String() string {
	if r.Host == GitHub {
		return r.Path
	}
	return string(r.Host) + "/" + r.Path
}

var hostAndPort = text.LazyRegexp(`^([a-zA-Z0-9][\w.-]*|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?$`)

// split takes a git URL apart, also in the form user@host:path. The path has no outer slashes and no .git.
func split(address string) (parts *url.URL, ok bool) {
	if gitinfo.IsLocalPath(address) {
		return nil, false
	}
	if !strings.Contains(address, "://") {
		afterIPv6 := strings.IndexByte(address, ']') + 1
		address = "ssh://" + address[:afterIPv6] + strings.Replace(address[afterIPv6:], ":", "/", 1)
	}
	parts, err := url.Parse(address)
	if err != nil || parts.Scheme == "file" || !hostAndPort().MatchString(parts.Host) {
		return nil, false
	}
	parts.Path = strings.TrimSuffix(strings.Trim(parts.EscapedPath(), "/"), ".git")
	return parts, true
}

// isPlainPath reports whether a path has two or more parts, each as safe as a repository's name.
func isPlainPath(path string) bool {
	parts := strings.Split(path, "/")
	return len(parts) >= 2 && !slices.ContainsFunc(parts, func(part string) bool { return checkpoint.ValidateRepo("a/"+part) != nil })
}

// isSSHUser reports whether a URL's user is an account's name, which is no secret and which ssh cannot take for an option.
func isSSHUser(parts *url.URL) bool {
	return parts.Scheme == "ssh" && checkpoint.ValidateRepo(parts.User.String()+"/a") == nil
}
