package config

import (
	"path/filepath"
	"strings"
	"testing"

	"egg-checkpoint/gitinfo"

	"egg-checkpoint/internal/testkit"
)

// clone is a new checkout with some origin.
type clone struct {
	t        *testing.T
	settings Settings
}

func cloneOf(t *testing.T, home, origin string) clone {
	top := t.TempDir()
	testkit.Git(t, top, "init", "--quiet")
	testkit.Git(t, top, "remote", "add", "origin", origin)
	return clone{t, Settings{RepoPath: top, DataDir: home}}
}

// capture returns where a capture goes, and makes that store if it is local.
func (c clone) capture() string {
	choice := testkit.Must(ChooseStore(&c.settings, c.settings.RepoPath))
	d := testkit.Must(choice.Destination(c.t.Context(), gitinfo.Git{}, c.settings.DataDir))
	testkit.Check(c.t, d.Claim())
	if d.IsLocal() {
		testkit.InitHub(c.t, d.Store)
	}
	return d.Identity()
}

// reads returns the last place that a question would try, and the notes that it would give.
func (c clone) reads() (address, notes string) {
	l := FindLocation(c.t.Context(), gitinfo.Git{}, &c.settings, false)
	places := testkit.Must(l.Places(&c.settings))
	return places[len(places)-1].Address, strings.Join(l.Notes, "\n")
}

func TestClonesShareALocalStoreOnlyOnOneHost(t *testing.T) {
	home := testkit.Isolate(t)
	testkit.WriteFile(t, filepath.Join(home, ".gitconfig"),
		"[url \"https://mirror.example/\"]\ninsteadOf = https://www.github.com/\n[url \"https://git.example/\"]\ninsteadOf = corp:\n")
	owners := map[string]string{}
	for _, origins := range []string{
		"git@git.example:acme/shop.git https://git.example/Acme/Shop corp:acme/shop",
		"https://github.com/acme/shop git@github.com-work:acme/shop.git https://www.github.com/acme/shop",
		"https://gitlab.example/acme/shop",
		"git@gitlab.example:acme/web/shop.git https://gitlab.example/acme/web/shop",
		"git@gitlab.example:globex/web/shop.git",
	} {
		store := cloneOf(t, home, strings.Fields(origins)[0]).capture()
		if owners[store] != "" {
			t.Errorf("%s shares %s with %s", origins, store, owners[store])
		}
		owners[store] = origins
		for origin := range strings.FieldsSeq(origins) {
			other := cloneOf(t, home, origin)
			read, notes := other.reads()
			if read != store || other.capture() != store || notes != "" {
				t.Errorf("%s reads %s (%s), want %s", origin, read, notes, store)
			}
		}
	}
}

func TestAStoreFromBeforeHostsKeepsOpeningAndIsNeverLostFromSight(t *testing.T) {
	home := testkit.Isolate(t)
	old := filepath.Join(home, "stores", "acme", "shop.git")
	testkit.InitHub(t, old)
	first, second := cloneOf(t, home, "git@git.example:acme/shop"), cloneOf(t, home, "https://github.com/acme/shop")
	for _, c := range []clone{first, second} {
		if read, _ := c.reads(); read != old {
			t.Errorf("it reads %s", read)
		}
	}
	if first.capture() != old || second.capture() == old {
		t.Error("the old store did not go to the first that captured")
	}
	if _, notes := second.reads(); !strings.Contains(notes, "another acme/shop was not searched") || !strings.Contains(notes, old) {
		t.Errorf("the notes are %q", notes)
	}
}

func TestAnEntryIsForOneHost(t *testing.T) {
	home := testkit.Isolate(t)
	writeRepositories(t, home, `repo_settings:
  acme/shop: {checkpoint_repo: acme/store}
  git.example/acme/shop: {checkpoint_repo: acme/store}
  git.example/acme/web/till: {checkpoint_repo: github.com/acme/store}
  http://gitea.example:3000/acme/shop: {checkpoint_repo: acme/store}
  quiet.example/acme/shop:
`)
	for _, c := range []struct{ origin, store, note string }{
		{"git@github.com:acme/shop", "https://github.com/acme/store.git", ""},
		{"git@git.example:acme/shop", "https://git.example/acme/store.git", ""},
		{"git@git.example:acme/web/till", "https://github.com/acme/store.git", ""},
		{"ssh://git@gitea.example:2222/acme/shop", "http://gitea.example:3000/acme/store.git", ""},
		{"git@quiet.example:acme/shop", "", ""},
		{"git@client.example:acme/shop", "", "add one for client.example/acme/shop"},
	} {
		checkout := cloneOf(t, home, c.origin)
		written := checkout.capture()
		read, notes := checkout.reads()
		isRight := written == c.store || c.store == "" && strings.HasPrefix(written, home)
		if !isRight || read != written || !strings.HasSuffix(notes, c.note) || (notes == "") != (c.note == "") {
			t.Errorf("%s writes to %s, and reads %s (%s)", c.origin, written, read, notes)
		}
	}
}

func FuzzRepositories(f *testing.F) {
	f.Add("repo_settings:\n  acme/shop: {checkpoint_repo: a/b, checkpoint_token_file: t}\n  git@h.example:a/b/c:\n    checkpoint_repo: d/e\n")
	path := filepath.Join(f.TempDir(), "repositories.yaml")
	f.Fuzz(func(t *testing.T, content string) {
		testkit.WriteFile(t, path, content)
		repositories, _ := ReadRepositories(path)
		for _, repository := range repositories.All() {
			_, found, _ := repositories.Find(repository.Host, repository.Name)
			if !found || repository.Store.URL == "" || repository.Store.URL[0] == '-' {
				t.Errorf("%+v is listed, but found is %t", repository, found)
			}
		}
	})
}
