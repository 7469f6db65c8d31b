package githost

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

func TestANameLeadsToItsHost(t *testing.T) {
	for name, want := range map[string]Repo{
		"acme/shop":                           {GitHub, "acme/shop", "https://github.com/acme/shop.git"},
		"acme.io/shop":                        {GitHub, "acme.io/shop", "https://github.com/acme.io/shop.git"},
		"github.com/acme/shop":                {GitHub, "acme/shop", "https://github.com/acme/shop.git"},
		"Git.Example/acme/web/till.git/":      {"git.example", "acme/web/till", "https://Git.Example/acme/web/till.git"},
		"localhost:3000/acme/shop":            {"localhost:3000", "acme/shop", "https://localhost:3000/acme/shop.git"},
		"http://127.0.0.1:3000/acme/shop.git": {"127.0.0.1:3000", "acme/shop", "http://127.0.0.1:3000/acme/shop.git"},
		"git@git.example:acme/shop":           {"git.example", "acme/shop", "git@git.example:acme/shop"},
		"ssh://git@git.example:2222/a/b":      {"git.example", "a/b", "ssh://git@git.example:2222/a/b"},
	} {
		got, err := ParseName(name)
		if got != want || err != nil {
			t.Errorf("%s gives %#v, %v", name, got, err)
		}
	}
}

func TestWhatIsNoSafeNameIsRefused(t *testing.T) {
	for _, name := range []string{
		"", "shop", "a/b/c", ".hidden/x", "-dash/x", "../../etc/passwd", "git.example/../x/y", "git.example/a/-b", "/srv/a/b",
		"https://git.example/shop", "https://token@git.example/a/b", "ssh://u:password@git.example/a/b", "https://git.example/a/b?token=x",
		"file:///srv/a/b", "ext::sh/a/b", "ssh://-oX/a/b", "ssh://-oX@git.example/a/b", "git.example/a/b c", "git.example/a/%2e%2e",
		"git.example/" + strings.Repeat("a/", 300) + "b",
	} {
		got, err := ParseName(name)
		if err == nil {
			t.Errorf("%.80q gives %#v", name, got)
		}
	}
}

func TestOneHostHasManySpellings(t *testing.T) {
	for _, c := range []struct {
		one, other string
		same       bool
	}{
		{"https://u:p@WWW.GitHub.com/a/b", "ssh://git@ssh.github.com:443/a/b", true},
		{"https://github.com/a/b", "git@github.com-work:a/b.git", true},
		{"http://git.example:3000/a/b", "ssh://git@git.example:2222/a/b", true},
		{"http://[::1]:3000/a/b", "git@[::1]:a/b", true},
		{"http://git.example:3000/a/b", "http://git.example:3001/a/b", false},
		{"https://github.com/a/b", "git@github.com-work.example:a/b", false},
		{"https://github.com/a/b", "https://github.com@git.example/a/b", false},
		{"https://github.com/a/b", "https://github.company/a/b", false},
	} {
		one, _ := ParseURL(c.one)
		other, _ := ParseURL(c.other)
		if one.Host == "" || other.Host == "" || one.Host.Is(other.Host) != c.same || other.Host.Is(one.Host) != c.same {
			t.Errorf("%s is on %q, and %s on %q", c.one, one.Host, c.other, other.Host)
		}
	}
}

func TestSSHTellsWhatANicknameStandsFor(t *testing.T) {
	folder := t.TempDir()
	script := "#!/bin/sh\ncase $2 in *work*) name=github.com;; absent) exit 255;; *) name=10.0.0.5;; esac\necho user git\necho hostname $name\n"
	testkit.WriteFile(t, filepath.Join(folder, "ssh"), script)
	testkit.Check(t, os.Chmod(filepath.Join(folder, "ssh"), 0o700))
	t.Setenv("PATH", folder)
	for address, want := range map[string]Host{
		"work:a/b": GitHub, "git@work.github.com:a/b": GitHub, "https://work/a/b": "work", "absent:a/b": "absent",
		"git@office:a/b": "10.0.0.5", "git@github.corp.example:a/b": "github.corp.example",
	} {
		repo, _ := ParseURL(address)
		if got := repo.RealHost(t.Context()); got != want {
			t.Errorf("%s is on %q, want %q", address, got, want)
		}
	}
}

func FuzzParseName(f *testing.F) {
	for _, name := range []string{"acme/shop", "git.example:8443/a/b/c.git", "git@[::1]:a/b", "ssh://git@host:22/a/b", "http://h/a/b/"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		_, _ = ParseURL(name)
		repo, err := ParseName(name)
		if err != nil {
			return
		}
		if repo.Host == "" || repo.URL[0] == '-' || strings.ContainsAny(repo.URL, " \n\t\x00?#") || strings.Contains(repo.URL, "/../") {
			t.Fatalf("%q gives %#v", name, repo)
		}
		sibling, err := ParseName(repo.Sibling("other/name"))
		if err == nil && (sibling.Host != repo.Host || sibling.Path != "other/name") {
			t.Fatalf("the sibling of %q is %#v", name, sibling)
		}
	})
}
