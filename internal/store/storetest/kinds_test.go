//go:build unix

package storetest

import (
	"path/filepath"
	"testing"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/files"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/postgres"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/pgtest"
)

func inFolder(t *testing.T) store.Store { return files.InFolder("a folder", t.TempDir(), t.TempDir()) }

func onBranch(t *testing.T) store.Store {
	dir := filepath.Join(t.TempDir(), "store.git")
	testkit.Check(t, files.Create(t.Context(), gitinfo.Git{}, dir))
	return files.OnBranch(source.Git{Name: "a branch", Objects: gitobjects.Local{Dir: dir}}, &gitobjects.Remote{URL: dir}, t.TempDir())
}

func TestEveryKindOfStore(t *testing.T) {
	testkit.Isolate(t)
	t.Setenv("GIT_TEST_FSYNC", "0")
	server := pgtest.Shared(t)
	inDatabase := func(t *testing.T) store.Store {
		database := testkit.Must(postgres.Open(postgres.Config{URL: server(t).Database(t), Name: "a database"}))
		t.Cleanup(database.Close)
		return database
	}
	Run(t, Kind{"folder", inFolder}, Kind{"git", onBranch}, Kind{"postgres", inDatabase})
}
