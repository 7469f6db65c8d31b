package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"

	"egg-checkpoint/internal/testkit"
)

const market = "https://github.com/acme/market.git"

// projectOf is a checkout with a history of its own. Its origin may be "".
func projectOf(t *testing.T, home, origin string) clone {
	c := clone{t, Settings{RepoPath: filepath.Join(t.TempDir(), "shop"), DataDir: home}}
	c.startOver(origin)
	return c
}

func (c clone) git(args ...string) { testkit.Git(c.t, c.settings.RepoPath, args...) }

// startOver puts an unrelated repository at the checkout's path.
func (c clone) startOver(origin string) {
	testkit.Check(c.t, os.RemoveAll(c.settings.RepoPath))
	testkit.Git(c.t, c.t.TempDir(), "init", "--quiet", c.settings.RepoPath)
	c.git("commit", "--allow-empty", "--message", c.t.TempDir())
	if origin != "" {
		c.git("remote", "add", "origin", origin)
	}
}

// cloned returns a second clone, whose origin is the first unless one is given.
func (c clone) cloned(origin string) clone {
	second := c
	second.settings.RepoPath = c.t.TempDir()
	c.git("clone", "--quiet", ".", second.settings.RepoPath)
	if origin != "" {
		second.git("remote", "set-url", "origin", origin)
	}
	return second
}

func (c clone) moved() clone {
	to := filepath.Join(c.t.TempDir(), "moved")
	testkit.Check(c.t, os.Rename(c.settings.RepoPath, to))
	c.settings.RepoPath = to
	return c
}

func (c clone) renamed(origin string) clone {
	c.git("config", "remote.origin.url", origin)
	return c
}

func (c clone) privateStores() (dirs []string) {
	for _, place := range testkit.Must(FindLocation(c.t.Context(), gitinfo.Git{}, &c.settings, false).Places(&c.settings)) {
		if place.IsCaptured {
			dirs = append(dirs, place.Address)
		}
	}
	return dirs
}

func TestAPrivateStoreFollowsItsRepository(t *testing.T) {
	for name, c := range map[string]struct {
		origin string
		change func(clone) clone
	}{
		"a move":               {"", clone.moved},
		"a first origin":       {"", func(c clone) clone { return c.moved().renamed(origin) }},
		"a rename":             {origin, func(c clone) clone { return c.renamed(market) }},
		"another host":         {origin, func(c clone) clone { return c.renamed("git@git.example:acme/shop") }},
		"a clone of it":        {"", func(c clone) clone { return c.cloned("") }},
		"a clone of a folder":  {"/srv/shop.git", func(c clone) clone { return c.cloned("/srv/shop.git") }},
		"a clone, new name":    {origin, func(c clone) clone { c.renamed(market).capture(); return c.cloned(market) }},
		"a clone, former name": {origin, func(c clone) clone { c.renamed(market).capture(); return c.cloned(origin) }},
		"a lost id":            {"", func(c clone) clone { c.git("config", "--unset", idSetting); return c }},
		"a rewritten history": {origin, func(c clone) clone {
			c.git("commit", "--amend", "--allow-empty", "--message", "Reworded")
			c.capture()
			return c.renamed(market)
		}},
		"a worktree": {"", func(c clone) clone {
			c = c.moved()
			tree := filepath.Join(c.t.TempDir(), "tree")
			c.git("worktree", "add", "--quiet", tree)
			c.settings.RepoPath = tree
			return c
		}},
	} {
		t.Run(name, func(t *testing.T) {
			before := projectOf(t, testkit.Isolate(t), c.origin)
			store := before.capture()
			after := c.change(before)
			if read := after.privateStores(); !slices.Equal(read, []string{store}) || after.capture() != store {
				t.Errorf("it reads %q and writes %s, want %s", read, after.capture(), store)
			}
		})
	}
}

func TestAnUnrelatedRepositoryGetsAStoreOfItsOwn(t *testing.T) {
	for name, c := range map[string]struct {
		origin string
		change func(clone)
	}{
		"at the path":              {"", func(c clone) { c.startOver("") }},
		"at the path, with origin": {"", func(c clone) { c.startOver(market) }},
		"under a former name":      {origin, func(c clone) { c.renamed(market).capture(); c.startOver(origin) }},
		"in the same checkout": {origin, func(c clone) {
			c.renamed(market).git("checkout", "--orphan", "other")
			c.git("commit", "--allow-empty", "--message", "Other")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			checkout := projectOf(t, testkit.Isolate(t), c.origin)
			store := checkout.capture()
			c.change(checkout)
			if read := checkout.privateStores(); len(read) > 0 {
				t.Errorf("it reads %q", read)
			}
			if own := checkout.capture(); own == store || !slices.Equal(checkout.privateStores(), []string{own}) {
				t.Errorf("it writes %s and reads %q", own, checkout.privateStores())
			}
		})
	}
}

func TestAStoreOfAnEarlierReleaseIsFoundAndThenFollows(t *testing.T) {
	for _, kind := range []string{"folder", "origin", "plain"} {
		home := testkit.Isolate(t)
		c := projectOf(t, home, origin)
		old := map[string]string{
			"folder": hashedStore(home, testkit.Must(filepath.EvalSymlinks(c.settings.RepoPath))),
			"origin": hashedStore(home, "github.com/acme/shop"),
			"plain":  filepath.Join(home, "stores", "acme", "shop.git"),
		}[kind]
		testkit.InitHub(t, old)
		testkit.WriteFile(t, filepath.Join(home, "stores", "acme", "shop.git.host"), "github.com\n")
		// A capture for the team's store ties it too.
		c.settings.CheckpointRepo = "acme/checkpoints"
		c.capture()
		c = c.moved().renamed(market)
		repos := FindLocation(t.Context(), gitinfo.Git{}, &c.settings, true).Repos()
		if read := c.privateStores(); !slices.Equal(read, []string{old}) || !slices.Equal(repos, []string{"acme/market", "acme/shop"}) {
			t.Errorf("%s: it reads %q as %q", kind, read, repos)
		}
	}
}

func TestAnEarlierReleasesStoreDoesNotGoToALaterCloneAtItsPath(t *testing.T) {
	home := testkit.Isolate(t)
	c := projectOf(t, home, "").cloned(market)
	old := hashedStore(home, testkit.Must(filepath.EvalSymlinks(c.settings.RepoPath)))
	testkit.Publish(t, old, testkit.Data("store"))
	for age, want := range map[time.Duration]int{time.Hour: 0, -time.Hour: 1} {
		testkit.Check(t, os.Chtimes(filepath.Join(old, "refs/heads", checkpoint.Branch), time.Time{}, time.Now().Add(-age)))
		if read := c.privateStores(); len(read) != want {
			t.Errorf("written %s before the clone, it reads %q", age, read)
		}
	}
}

func TestBothStoresAreReadIfTheNewNameHadOneFirst(t *testing.T) {
	first := projectOf(t, testkit.Isolate(t), origin)
	old, later := first.capture(), first.cloned(market).capture()
	if first.renamed(market).capture() != later || !slices.Equal(first.privateStores(), []string{later, old}) {
		t.Errorf("it reads %q", first.privateStores())
	}
}

func TestADamagedOwnerIsSaid(t *testing.T) {
	c := projectOf(t, testkit.Isolate(t), origin)
	store := c.capture()
	testkit.WriteFile(t, store+ownerSuffix, "{")
	if _, notes := c.reads(); !strings.Contains(notes, store+" was not searched") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestThePrivateStoreComesLastUnlessOneStoreIsAskedFor(t *testing.T) {
	home := testkit.Isolate(t)
	c := projectOf(t, home, origin)
	calls := 0
	counting := gitinfo.Git{Trace: func(string, time.Duration, error) { calls++ }}
	FindLocation(t.Context(), counting, &Settings{DataDir: home, CheckpointRepo: "acme/checkpoints"}, false)
	if calls > 0 {
		t.Errorf("with no private store, git ran %d times", calls)
	}
	store := c.capture()
	writeRepositories(t, home, "repo_settings: {acme/shop: {checkpoint_store: 'postgres://db.example/egg'}}")
	if read := c.privateStores(); !slices.Equal(read, []string{store}) {
		t.Errorf("beside a database it reads %q", read)
	}
	c.settings.Store = "git@git.example:acme/checkpoints"
	if read := c.privateStores(); len(read) > 0 {
		t.Errorf("with --store it reads %q", read)
	}
}
