package gitinfo

import (
	"os"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit/property"

	"pgregory.net/rapid"

	"egg-checkpoint/checkpoint"
)

func TestMain(m *testing.M) { os.Exit(property.Run(m)) }

func TestParseRemote(t *testing.T) {
	recorded, err := os.ReadFile("testdata/remotes.tsv")
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]string{
		"https://github.com/acme/.github":              "acme/.github",
		"git@[::1]:acme/shop.git":                      "acme/shop",
		"https://gitlab.example/acme/platform/app.git": "",
		"git@gitlab.example:acme/platform/app.git":     "",
		"https://github.com/acme/..":                   "",
		"https://github.com/acme/-x":                   "",
		"https://github.com/.hidden/x":                 "",
		"https://github.com/shop":                      "",
		"file:///acme/shop.git":                        "",
		"/acme/shop.git":                               "",
		"acme/shop":                                    "",
		"./odd:acme/shop":                              "",
		"C:/acme/shop":                                 "",
	}
	for line := range strings.Lines(string(recorded)) {
		url, repo, _ := strings.Cut(strings.TrimSpace(line), "\t")
		cases[url] = repo
	}
	for url, want := range cases {
		if got, ok := ParseRemote(url); got != want || ok != (want != "") {
			t.Errorf("ParseRemote(%q) = %q, %v; want %q", url, got, ok, want)
		}
	}
}

func TestEveryFormOfARemoteGivesItsName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		repo := rapid.StringMatching(`[A-Za-z0-9][\w.-]{0,12}/(\.?\w[\w.-]{0,12})`).Draw(t, "repo")
		hosts := []string{"https://h.example/", "http://u:secret@h:8080/", "ssh://git@h:22/", "git://h/", "git@h:", "h-alias:/"}
		host := rapid.SampledFrom(hosts).Draw(t, "host")
		suffix := ".git"
		if !strings.HasSuffix(repo, suffix) && rapid.Bool().Draw(t, "bare") {
			suffix = ""
		}
		url := host + repo + suffix + strings.Repeat("/", rapid.IntRange(0, 3).Draw(t, "slashes"))
		if got, _ := ParseRemote(url); got != repo {
			t.Fatalf("ParseRemote(%q) = %q", url, got)
		}
		if got, ok := ParseRemote(host + "group/" + repo); ok {
			t.Fatalf("a subgroup is taken for %q", got)
		}
	})
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"unable to access 'https://u:p@ss@h/a/b.git/': 403": "unable to access 'https://h/a/b.git/': 403",
		"https://token@h/a?private_token=t and ssh://k@h/b": "https://h/a and ssh://h/b",
		"git@h:a/b, or https://h/a@b":                       "git@h:a/b, or https://h/a@b",
	} {
		if got := Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzParseRemote(f *testing.F) {
	f.Add("https://u:p@github.com/acme/shop.git/")
	f.Add("git@[::1]:acme/shop")
	f.Fuzz(func(t *testing.T, url string) {
		if repo, ok := ParseRemote(url); ok && (checkpoint.ValidateRepo(repo) != nil || !strings.Contains(url, repo)) {
			t.Errorf("ParseRemote(%q) = %q", url, repo)
		}
	})
}
