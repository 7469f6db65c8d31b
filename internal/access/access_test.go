package access

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store/cache"

	"egg-checkpoint/internal/testkit"
)

// setUp makes a store of one checkpoint, as the folder `files` and the repository `hub.git` in root.
func setUp(t *testing.T) (opener *Opener, root string) {
	t.Helper()
	root = testkit.Isolate(t)
	t.Chdir(root)
	testkit.WriteFolder(t, "files", testkit.Store(t, `{"id":"ckpt-aaaa0001"}`))
	testkit.Publish(t, filepath.Join(root, "hub.git"), "files")
	chosen := &config.Settings{CacheDir: filepath.Join(root, "cache"), GatewayToken: testkit.Token, Timeout: time.Minute}
	opener = &Opener{Settings: chosen, Progress: func(int, int) {}}
	t.Cleanup(opener.Close)
	return opener, root
}

func TestEachPlaceIsReadThroughACacheOfItsOwn(t *testing.T) {
	opener, root := setUp(t)
	gateway := testkit.NewGateway(os.DirFS("files"))
	defer gateway.Close()
	places := []config.Place{
		{Kind: config.InFolder, Address: filepath.Join(root, "files")},
		{Kind: config.InRepository, Address: filepath.Join(root, "hub.git")},
		{Kind: config.AtURL, Address: filepath.Join(root, "hub.git")},
		{Kind: config.AtGateway, Address: gateway.URL, Name: "acme/shop", SourceRepo: "acme/shop"},
		{Kind: config.AtGateway, Address: gateway.URL, Name: "acme/checkpoints", CheckpointRepo: "acme/checkpoints"},
	}
	for _, place := range places {
		opened := testkit.Must(opener.Open(place))
		view, err := opened.Cache.Refresh(t.Context())
		if err != nil || view.Len() != 1 || (opened.Gateway != nil) != (place.Kind == config.AtGateway) {
			t.Errorf("%+v opens as %+v, %v", place, opened, err)
		}
		if local := place.Kind == config.InFolder || place.Kind == config.InRepository; opened.Cache.Info().Local != local {
			t.Errorf("%+v: Local is not %t", place, local)
		}
	}
	demo := testkit.Must(opener.Open(config.Place{Kind: config.InDemo}))
	testkit.Must(demo.Cache.Refresh(t.Context()))
	if cached := testkit.Must(cache.Survey(opener.Settings.CacheDir)); len(cached) != len(places) {
		t.Errorf("%d places and the demo left %d caches", len(places), len(cached))
	}
}

func TestAPlacesIdentityHasNoPasswordAndDoesNotDependOnTheFolder(t *testing.T) {
	one := identity(config.Place{Address: "https://user:hunter2@example.com/shop/"})
	if other := identity(config.Place{Address: "https://user:changed@example.com/shop"}); one != other {
		t.Errorf("%s differs from %s", one, other)
	}
	if got := identity(config.Place{Address: "../hub.git", Checkout: "/repos/shop"}); got != filepath.FromSlash("/repos/hub.git") {
		t.Errorf("a relative path is known as %s", got)
	}
}

func TestACacheFolderThatCannotBeMadeGivesWayToATemporaryOne(t *testing.T) {
	opener, root := setUp(t)
	if dir, lasts := opener.CacheRoot(); dir != opener.Settings.CacheDir || !lasts {
		t.Errorf("the usual cache is %s, %t", dir, lasts)
	}
	opener.Settings.CacheDir = filepath.Join(root, "files", checkpoint.IndexPath, "cache")
	dir, lasts := opener.CacheRoot()
	if _, err := os.Stat(dir); err != nil || lasts {
		t.Errorf("the spare cache is %s, %t, %v", dir, lasts, err)
	}
	opener.Close()
	if _, err := os.Stat(dir); err == nil {
		t.Error("the temporary folder is left")
	}
}

func TestWritableRefusesWhatAWriteWouldSpoil(t *testing.T) {
	opener, root := setUp(t)
	testkit.Git(t, root, "init", "--quiet", "clone")
	testkit.Git(t, "clone", "fetch", "--quiet", "../hub.git", checkpoint.Branch+":refs/remotes/origin/"+checkpoint.Branch)
	for want, place := range map[string]config.Place{
		"neither a store nor": {Kind: config.InFolder, Address: root},
		"only a copy":         {Kind: config.InRepository, Address: filepath.Join(root, "clone")},
		"its own fault":       {Kind: config.AtURL, Err: errors.New("its own fault")},
	} {
		if _, err := opener.Writable(t.Context(), place); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCheckReadsTheNamedStoreButNotOffline(t *testing.T) {
	opener, _ := setUp(t)
	for _, store := range []string{"files", "hub.git"} {
		opener.Settings.Store = store
		if health, err := opener.Check(t.Context(), false); err != nil || health.Checkpoints != 1 {
			t.Errorf("%s gives %+v, %v", store, health, err)
		}
	}
	opener.Settings.Offline = true
	if _, err := opener.Check(t.Context(), false); err == nil {
		t.Error("it runs offline")
	}
}
