package githost

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/testkit"
)

func TestATokenBelongsToOneHost(t *testing.T) {
	const all = "GH_TOKEN=gh GITHUB_TOKEN=github GH_ENTERPRISE_TOKEN=enterprise GITLAB_TOKEN=gitlab GITEA_TOKEN=gitea "
	for _, c := range []struct{ env, site, want string }{
		{all, "https://GitHub.com:443", "gh"},
		{"GITHUB_TOKEN=github", "https://github.com", "github"},
		{all, "https://gitlab.com", "gitlab"},
		{all, "https://git.example", ""},
		{all, "http://github.com", ""},
		{all, "https://github.com:8443", ""},
		{all, "https://github.com-work", ""},
		{all, "https://github.com@git.example", ""},
		{all, "ssh://github.com", ""},
		{all + "GH_HOST=git.example", "https://git.example", "enterprise"},
		{all + "GH_HOST=git.example", "https://github.com", "gh"},
		{all + "GH_HOST=github.com", "https://github.com", "gh"},
		{"GH_TOKEN=gh GH_HOST=git.example", "https://git.example", ""},
		{"GH_TOKEN=gh GH_HOST=acme.ghe.com", "https://acme.ghe.com", "gh"},
		{"GH_TOKEN=gh GH_HOST=acme.ghe.com", "https://other.ghe.com", ""},
		{all + "GITHUB_SERVER_URL=https://git.example", "https://git.example", "gh"},
		{all + "GITHUB_SERVER_URL=https://git.example", "https://github.com", ""},
		{all + "GITLAB_HOST=https://git.example/", "https://git.example", "gitlab"},
		{all + "GL_HOST=git.example", "https://gitlab.com", ""},
		{all + "GITEA_HOST=http://git.example:3000", "http://git.example:3000", "gitea"},
	} {
		t.Run(c.site, func(t *testing.T) {
			testkit.Isolate(t)
			for entry := range strings.FieldsSeq(c.env) {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, value)
			}
			if got := Token(c.site + "/acme/shop.git"); got != c.want {
				t.Errorf("with %s it gets %q, want %q", c.env, got, c.want)
			}
		})
	}
}

// passwordTaker starts a host that asks for a password, and then answers as an empty repository. It sends /moved on to elsewhere.
func passwordTaker(t *testing.T, elsewhere string) (address string, taken *atomic.Value) {
	taken = new(atomic.Value)
	taken.Store("")
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, given := r.BasicAuth()
		switch {
		case strings.HasPrefix(r.URL.Path, "/moved"):
			http.Redirect(w, r, elsewhere+strings.TrimPrefix(r.RequestURI, "/moved"), http.StatusFound)
		case given:
			taken.Store(password)
		default:
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(host.Close)
	return host.URL, taken
}

func TestAnOfferedTokenGivesWayIsNotSavedAndFollowsNoRedirect(t *testing.T) {
	home := testkit.Isolate(t)
	other, takenByOther := passwordTaker(t, "")
	own, takenByOwn := passwordTaker(t, other)
	t.Setenv("GIT_ALLOW_PROTOCOL", "http")
	t.Setenv("NO_PROXY", "127.0.0.1")
	t.Setenv("GH_TOKEN", "from-the-environment\r\n")
	testkit.WriteFile(t, filepath.Join(home, ".gitconfig"), "[url \""+own+"/\"]\ninsteadOf = https://github.com/\n[credential]\nhelper = store\n")
	ask := func(address string) error {
		config := Offer(t.Context(), gitinfo.Git{}, home, address)
		_, err := gitinfo.Git{}.Output(t.Context(), gitinfo.Call{Dir: home, Config: config, Args: []string{"ls-remote", address}})
		return err
	}

	testkit.Check(t, ask("https://github.com/acme/shop.git"))
	saved, _ := os.ReadFile(filepath.Join(home, ".git-credentials"))
	if takenByOwn.Load() != "from-the-environment" || len(saved) > 0 {
		t.Errorf("the host got %q, and git saved %q", takenByOwn.Load(), saved)
	}
	for _, address := range []string{other + "/acme/shop.git", "https://github.com/moved/shop.git"} {
		if ask(address) == nil || takenByOther.Load() != "" {
			t.Errorf("by way of %s, another host got %q", address, takenByOther.Load())
		}
	}
	testkit.WriteFile(t, filepath.Join(home, ".git-credentials"), strings.Replace(own, "://", "://user:saved@", 1)+"\n")
	testkit.Check(t, ask("https://github.com/acme/shop.git"))
	if takenByOwn.Load() != "saved" {
		t.Errorf("the token took the place of git's own password")
	}
}
