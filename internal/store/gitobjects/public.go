package gitobjects

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/githost"
)

// checkPrivate refuses a repository that strangers can read, unless the user has named it as public.
// Where that cannot be found out, it passes.
func (m *mirror) checkPrivate(ctx context.Context) error {
	if githost.Same(m.remote.PublicStore, m.remote.URL) {
		return nil
	}
	transport, err := m.remote.transport(ctx, m.call())
	if err != nil {
		return err
	}
	local := m.call()
	local.Config = transport
	for _, address := range m.openAddresses(ctx, local) {
		if m.answersStrangers(ctx, local, address) {
			return fault.WithNext(fmt.Errorf("anyone can read %s without signing in, so no store is started there", address),
				"Make that repository private. Or, if its transcripts are meant to be public, add --public-store %s "+
					"to `capture flush`, `store copy` or `serve`.", checkpoint.ShellWord(gitinfo.Redact(m.remote.URL)))
		}
	}
	return nil
}

// openAddresses returns the URLs at which a stranger would look for the repository, once insteadOf and pushInsteadOf have been applied.
func (m *mirror) openAddresses(ctx context.Context, local gitinfo.Call) (addresses []string) {
	local.Args = []string{"remote", "--verbose"}
	listing, _ := m.remote.Git.Line(ctx, local)
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		if len(fields) < 2 || fields[0] != remoteName {
			continue
		}
		address := fields[1]
		if web := githost.WebURL(ctx, address); web != "" {
			local.Args = []string{"ls-remote", "--get-url", web}
			address, _ = m.remote.Git.Line(ctx, local)
			// Many people have a rule that leads from https back to ssh.
			if githost.WebURL(ctx, address) != "" {
				address = web
			}
		}
		parts, err := url.Parse(gitinfo.Redact(address))
		if err == nil && slices.Contains([]string{"https", "http", "git"}, parts.Scheme) && !slices.Contains(addresses, parts.String()) {
			addresses = append(addresses, parts.String())
		}
	}
	return addresses
}

// strangerPatience bounds the look, since a host that only takes ssh may never answer on the web.
const strangerPatience = 15 * time.Second

// routeKeys are the settings that say whether and how git may reach a host. None of them signs in to it.
const routeKeys = `^protocol\.|^core\.gitproxy$|` +
	`^http\.(.*\.)?(proxy|proxysslcainfo|curloptresolve|followredirects|ssl(verify|ca.*|backend))$`

// answersStrangers lists the branches at an address with a git that has none of the user's credentials.
func (m *mirror) answersStrangers(ctx context.Context, local gitinfo.Call, address string) bool {
	// Without emptyAuth, git does not offer the system's own sign-in, such as a Kerberos ticket.
	config := append(m.remote.settingsLike(ctx, local, routeKeys), gitinfo.Setting{Key: "http.emptyAuth", Value: "false"})
	listing := m.call("ls-remote", "--heads", address)
	// The mirror stands in for the home folder, whose .gitconfig and .netrc may have passwords.
	listing.Env = append(listing.Env, "HOME="+m.folder(), "USERPROFILE="+m.folder(), "XDG_CONFIG_HOME="+m.folder(),
		"NETRC="+os.DevNull, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_PARAMETERS=", "GIT_ASKPASS=")
	if os.Getenv("GIT_SSL_CERT") != "" {
		listing.Env = append(listing.Env, "GIT_SSL_CERT=")
	}
	// Call.Config would add to the settings in our own environment, and these replace them.
	listing.Env = append(listing.Env, fmt.Sprint("GIT_CONFIG_COUNT=", len(config)))
	for i, setting := range config {
		listing.Env = append(listing.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting.Key))
		listing.Env = append(listing.Env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting.Value))
	}
	ctx, cancel := context.WithTimeout(ctx, strangerPatience)
	defer cancel()
	branches, err := m.remote.listBranches(ctx, listing)
	if err == nil {
		_, err = tipAmong(branches)
	}
	return err == nil
}
