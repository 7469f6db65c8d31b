package githost

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/url"
	"os"
	"strings"

	"egg-checkpoint/gitinfo"
)

// tokenUser goes with a token. GitHub's apps need this name, and the other hosts take any.
const tokenUser = "x-access-token"

// Token returns the token in the environment that belongs to a URL's host, or "".
// The variables are those of each host's own tools, and each has exactly one host.
func Token(address string) string {
	github := cmp.Or(os.Getenv("GITHUB_SERVER_URL"), string(GitHub))
	if strings.HasSuffix(os.Getenv("GH_HOST"), ".ghe.com") {
		github = os.Getenv("GH_HOST")
	}
	for _, known := range []struct{ token, host string }{
		{os.Getenv("GH_ENTERPRISE_TOKEN"), enterpriseHost()},
		{os.Getenv("GITHUB_ENTERPRISE_TOKEN"), enterpriseHost()},
		{os.Getenv("GH_TOKEN"), github},
		{os.Getenv("GITHUB_TOKEN"), github},
		{os.Getenv("GITLAB_TOKEN"), cmp.Or(os.Getenv("GITLAB_HOST"), os.Getenv("GL_HOST"), "gitlab.com")},
		{os.Getenv("GITEA_TOKEN"), os.Getenv("GITEA_HOST")},
	} {
		token, site := strings.TrimSpace(known.token), siteOf(address)
		if token != "" && site != "" && site == siteOf(withScheme(known.host)) {
			return token
		}
	}
	return ""
}

// HowToSignIn tells a user whose git had no password for a URL how to give it one.
func HowToSignIn(address string) string {
	site := siteOf(address)
	variables := "GH_HOST and GH_ENTERPRISE_TOKEN, GITLAB_HOST and GITLAB_TOKEN, or GITEA_HOST and GITEA_TOKEN, with the host as " + site
	switch site {
	case "":
		return "Give git a credential helper."
	case "https://" + string(GitHub):
		variables = "GH_TOKEN"
	case "https://gitlab.com":
		variables = "GITLAB_TOKEN"
	}
	return "Give git a credential helper, or set " + variables + "."
}

func enterpriseHost() string {
	host := os.Getenv("GH_HOST")
	if siteOf(withScheme(host)) == "https://"+string(GitHub) {
		return ""
	}
	return host
}

func withScheme(host string) string {
	host = strings.TrimSpace(host)
	if strings.Contains(host, "://") {
		return host
	}
	return "https://" + host
}

// siteOf returns the scheme, host and port of a web address, or "". Unlike a Host, it takes no two names for one.
func siteOf(address string) string {
	parts, err := url.Parse(address)
	if err != nil || parts.Host == "" || parts.Scheme != "https" && parts.Scheme != "http" {
		return ""
	}
	site := parts.Scheme + "://" + strings.ToLower(parts.Host)
	if parts.Scheme == "https" {
		return strings.TrimSuffix(site, ":443")
	}
	return site
}

// Insist returns the settings with which git sends a token in place of any credentials of its own.
func Insist(token string) []gitinfo.Setting {
	return []gitinfo.Setting{
		{Key: "credential.helper"},
		{Key: "http.extraHeader", Value: "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(tokenUser+":"+token))},
		// Git would send the header on to wherever a redirect leads.
		{Key: "http.followRedirects", Value: "false"},
	}
}

// Offer returns the settings with which git answers a URL's host with that host's token, if the host asks for a password.
// It returns none if git has credentials of its own in the checkout: a token that was set for another tool may allow less.
func Offer(ctx context.Context, git gitinfo.Git, checkout, address string) []gitinfo.Setting {
	token := Token(address)
	if token == "" {
		return nil
	}
	// The user's insteadOf rules say where the host really is.
	rewritten, _ := git.Line(ctx, gitinfo.Call{Dir: checkout, Args: []string{"ls-remote", "--get-url", address}})
	site := siteOf(rewritten)
	if site == "" {
		return nil
	}
	ask := gitinfo.Call{Dir: checkout, Args: []string{"credential", "fill"}, Stdin: strings.NewReader("url=" + rewritten + "\n")}
	_, err := git.Output(ctx, ask)
	if err == nil {
		return nil
	}
	// The token is not in the helper's text, because other users can read a command line.
	const helper = `!f() { echo username=` + tokenUser + `; printf 'password=%s\n' "$(git config egg-checkpoint.token)"; }; f`
	return []gitinfo.Setting{
		// This clears the user's helpers, which would save the token.
		{Key: "credential." + site + ".helper"},
		{Key: "credential." + site + ".helper", Value: helper},
		{Key: "egg-checkpoint.token", Value: token},
	}
}
