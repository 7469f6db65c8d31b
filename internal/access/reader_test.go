package access

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/testkit/asktest"

	"egg-checkpoint/internal/testkit"
)

func readerWith(t *testing.T, s config.Settings) ask.Answerer {
	t.Chdir(testkit.Isolate(t))
	s.CacheDir, s.GatewayLimit = t.TempDir(), 100
	return NewReader(&Opener{Settings: &s}).Answer
}

func published(t *testing.T, store fs.FS) (repository string) {
	root := t.TempDir()
	testkit.WriteFolder(t, filepath.Join(root, "files"), store)
	testkit.Publish(t, filepath.Join(root, "hub.git"), filepath.Join(root, "files"))
	return filepath.Join(root, "hub.git")
}

func TestTheSuiteThroughGit(t *testing.T) {
	asktest.Run(t, func(t *testing.T, store fs.FS) ask.Answerer {
		return readerWith(t, config.Settings{Store: "file://" + published(t, store)})
	})
}

func TestTheSuiteThroughEggsGateway(t *testing.T) {
	asktest.Run(t, func(t *testing.T, store fs.FS) ask.Answerer {
		gateway := testkit.NewGateway(store)
		t.Cleanup(gateway.Close)
		return readerWith(t, config.Settings{GatewayURL: gateway.URL, GatewayToken: testkit.Token, CheckpointRepo: "acme/checkpoints"})
	})
}

func TestAStoreThatIsGoneIsAnsweredFromTheCacheAndCalledStale(t *testing.T) {
	repository := published(t, testkit.Store(t, `{"id":"ckpt-aaaa0001"}`))
	r := readerWith(t, config.Settings{Store: "file://" + repository})
	if list := testkit.Must(r.List(t.Context(), ask.ListLookup{})); list.Incomplete() {
		t.Fatalf("a fresh answer has warnings: %v", list.Warnings)
	}
	testkit.Check(t, os.RemoveAll(repository))
	if list := testkit.Must(r.List(t.Context(), ask.ListLookup{})); len(list.Rows) != 1 || !list.Has(ask.Stale) {
		t.Errorf("got %d rows, with %v", len(list.Rows), list.Warnings)
	}
}
