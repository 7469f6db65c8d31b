package githost

import (
	"context"
	"net"
	"net/url"
	"os/exec"
	"strings"
	"time"
)

// Host is a git host's name in lower case, the same however the host is reached. A web port that is not the usual one is part of it.
type Host string

// GitHub is the host of a name that gives none.
const GitHub Host = "github.com"

func hostOf(parts *url.URL) Host {
	name := strings.TrimSuffix(strings.ToLower(parts.Hostname()), ".")
	// Hosts take ssh on port 443 under names like these.
	for _, prefix := range []string{"www.", "ssh.", "altssh."} {
		if rest, found := strings.CutPrefix(name, prefix); found && strings.Contains(rest, ".") {
			name = rest
		}
	}
	// People with two accounts give a host an ssh nickname such as github.com-work.
	for _, ending := range []string{".com-", ".com_", ".org-", ".org_"} {
		if at := strings.LastIndex(name, ending); at > 0 && !strings.Contains(name[at+1:], ".") {
			name = name[:at+len(".com")]
		}
	}
	port := parts.Port()
	if !strings.HasPrefix(parts.Scheme, "http") || port == "" || port == "443" || port == "80" {
		return Host(name)
	}
	return Host(net.JoinHostPort(name, port))
}

// Is reports whether two hosts may be the same. An unknown host, "", may be any,
// and one without a port may have any, since an ssh address does not tell the web port.
func (h Host) Is(other Host) bool {
	return h == "" || other == "" || h == other || h.withoutPort() == other || other.withoutPort() == h
}

func (h Host) withoutPort() Host {
	name, _, err := net.SplitHostPort(string(h))
	if err != nil {
		return h
	}
	return Host(name)
}

// sshTimeout is generous: `ssh -G` only reads its settings.
const sshTimeout = 5 * time.Second

// RealHost returns the repository's host, asking ssh what a nickname such as "work" or "work.github.com" stands for.
func (r Repo) RealHost(ctx context.Context) Host {
	parts, ok := split(r.URL)
	mayBeNickname := !strings.Contains(string(r.Host), ".") || strings.Contains(string(r.Host), "github")
	if !ok || !strings.Contains(parts.Scheme, "ssh") || r.Host == GitHub || !mayBeNickname {
		return r.Host
	}
	ctx, cancel := context.WithTimeout(ctx, sshTimeout)
	defer cancel()
	// Without ssh, or without such a nickname, the name stands for itself.
	printed, _ := exec.CommandContext(ctx, "ssh", "-G", parts.Hostname()).Output()
	_, rest, _ := strings.Cut("\n"+string(printed), "\nhostname ")
	name, _, _ := strings.Cut(rest, "\n")
	resolved, ok := ParseURL("ssh://" + strings.TrimSpace(name) + "/")
	// A full name that leads to an inner address is still the name that https clones know.
	if !ok || strings.Contains(string(r.Host), ".") && resolved.Host != GitHub {
		return r.Host
	}
	return resolved.Host
}
