package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/gitinfo"

	"egg-checkpoint/internal/githost"
	"egg-checkpoint/internal/testkit"
)

const origin = "https://github.com/acme/shop.git"

// enterCheckout makes a scratch home with a checkout of acme/shop, and works from there.
func enterCheckout(t *testing.T) (home, top string) {
	t.Helper()
	home = testkit.Must(filepath.EvalSymlinks(testkit.Isolate(t)))
	top = filepath.Join(home, "repos", "shop")
	testkit.Git(t, home, "init", "--quiet", top)
	testkit.Git(t, top, "remote", "add", "origin", origin)
	t.Chdir(top)
	return home, top
}

func writeRepositories(t *testing.T, home, content string) string {
	t.Helper()
	path := filepath.Join(home, ".config/egg/repositories.yaml")
	testkit.WriteFile(t, path, content)
	return path
}

func TestPlacesAreListedInOrder(t *testing.T) {
	home, _ := enterCheckout(t)
	const mapped, gatewayURL = "repo_settings: {Acme/Shop: {checkpoint_repo: acme/mapped}}", "http://gateway.example"
	local := filepath.Join(home, "data", "stores", "acme", "shop.git")
	testkit.InitHub(t, local)
	for _, c := range []struct {
		settings     Settings
		repositories string
		want         []string
	}{
		{want: []string{origin}},
		{repositories: mapped, want: []string{"https://github.com/acme/mapped.git"}},
		{repositories: "not: [yaml"},
		{Settings{CheckpointRepo: "acme/named"}, mapped, []string{"https://github.com/acme/named.git"}},
		{Settings{Store: "git@host:a/b"}, "not: [yaml", []string{"git@host:a/b"}},
		{Settings{Store: "missing"}, "", nil},
		{Settings{GatewayURL: gatewayURL}, "", []string{origin}},
		{
			Settings{GatewayURL: gatewayURL, GatewayToken: "t", DataDir: filepath.Join(home, "data")},
			"", []string{gatewayURL, origin, local},
		},
	} {
		writeRepositories(t, home, c.repositories)
		places, err := FindLocation(t.Context(), gitinfo.Git{}, &c.settings, false).Places(&c.settings)
		var got []string
		for _, place := range places {
			got = append(got, place.Address)
		}
		if !slices.Equal(got, c.want) || (err != nil) != (c.want == nil) {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}

func TestACaptureGoesToANamedOrLocalStoreAndNeverToOrigin(t *testing.T) {
	home, top := enterCheckout(t)
	expect := func(s Settings, want string) {
		t.Helper()
		got, err := testkit.Must(ChooseStore(&s, top)).Destination(t.Context(), gitinfo.Git{}, home)
		if err != nil || got.Identity() != want {
			t.Errorf("got %+v, %v; want %q", got, err, want)
		}
	}
	expect(Settings{}, filepath.Join(home, "stores", "acme", "shop.git"))
	expect(Settings{Store: "store"}, filepath.Join(top, "store"))
	expect(Settings{Store: "https://u:secret@h/a/b"}, "https://h/a/b")
	expect(Settings{Store: "ssh://git@h/a/b"}, "ssh://git@h/a/b")
	expect(Settings{GatewayURL: "http://u:secret@g", GatewayToken: "t"}, "http://g\x00\x00acme/shop")
	writeRepositories(t, home, "repo_settings: {acme/shop: {checkpoint_repo: acme/mapped}}")
	expect(Settings{}, "https://github.com/acme/mapped.git")

	got, err := Choice{Folder: filepath.Join(home, "gone")}.Destination(t.Context(), gitinfo.Git{}, home)
	if err == nil {
		t.Errorf("a checkout that is gone gives %+v", got)
	}
}

func TestOnlyTheSameURLGetsItsCredentialsBack(t *testing.T) {
	s := &Settings{Store: "https://u:secret@h/a/b"}
	for kept, want := range map[string]string{"https://h/a/b": s.Store, "https://h/a/c": "https://h/a/c"} {
		if got := (Destination{Store: kept}).GitPlace(s); got.Address != want || got.Name != kept {
			t.Errorf("%s gives %+v", kept, got)
		}
	}
}

func TestAFolderIsToldFromARepository(t *testing.T) {
	for files, want := range map[string]PlaceKind{
		"index.json": InFolder, "HEAD objects/x": InRepository,
		".git/x index.json": InRepository, ".git/x index.json checkpoints/x": InFolder,
	} {
		dir := t.TempDir()
		for file := range strings.FieldsSeq(files) {
			testkit.WriteFile(t, filepath.Join(dir, file), "")
		}
		if got := PlaceNamed(dir, ""); got.Kind != want || got.Err != nil {
			t.Errorf("%s gives %+v", files, got)
		}
	}
}

func TestACheckoutIsPickedFromAParentOnlyWithoutDoubt(t *testing.T) {
	home, top := enterCheckout(t)
	parent := filepath.Dir(top)
	t.Chdir(home)
	t.Setenv("EGG_REPO_PATH", parent)
	expect := func(want string) {
		t.Helper()
		if got, _ := CheckoutTop(&Settings{}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	expect(top)
	testkit.Check(t, os.MkdirAll(filepath.Join(parent, "other", ".git"), 0o700))
	expect(home)
	t.Setenv("EGG_PIPELINE_REPO", "acme/shop")
	expect(top)
}

func TestAWorktreeLeadsToItsMainCheckout(t *testing.T) {
	home, top := enterCheckout(t)
	testkit.WriteFile(t, filepath.Join(home, "linked", ".git"), "gitdir: "+filepath.Join(top, ".git", "worktrees", "linked")+"\n")
	if got := MainCheckout(filepath.Join(home, "linked")); got != top {
		t.Errorf("got %s", got)
	}
}

func TestAMistakeInRepositoriesCountsOnlyForItsOwnEntry(t *testing.T) {
	path := writeRepositories(t, t.TempDir(), `repo_settings:
  acme/site.js: {checkpoint_repo: acme/store, checkpoint_token_file: token, not_ours: [1]}
  acme/bad: {checkpoint_repo: nameless}
`)
	repositories := testkit.Must(ReadRepositories(path))
	store := testkit.Must(githost.ParseName("acme/store"))
	want := Repository{"acme/site.js", githost.GitHub, store, "acme/store", filepath.Join(filepath.Dir(path), "token"), Place{}}
	got, found, err := repositories.Find("", "ACME/site.js")
	if got != want || !found || err != nil || !slices.Equal(repositories.All(), []Repository{want}) {
		t.Errorf("got %+v, %v, %v", got, found, err)
	}
	_, _, err = repositories.Find("", "acme/bad")
	if !strings.Contains(fmt.Sprint(err), "invalid checkpoint_repo for acme/bad") || repositories.Check() == nil {
		t.Errorf("got %v", err)
	}
}
