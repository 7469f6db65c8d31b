// Package acceptance tests the program from outside, as a process.
package acceptance

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"egg-checkpoint/cmd"
	"egg-checkpoint/internal/testkit"
)

// TestMain puts this test binary on the path as egg-checkpoint, so that nothing has to be built.
func TestMain(m *testing.M) {
	testscript.Main(suite{m}, map[string]func(){"egg-checkpoint": func() { os.Exit(cmd.Main()) }})
}

// sharedDir holds what is made once for all tests. They only read it.
var sharedDir string

type suite struct{ *testing.M }

func (s suite) Run() int {
	sharedDir = testkit.Must(os.MkdirTemp("", "acceptance"))
	defer func() { _ = os.RemoveAll(sharedDir) }()
	// These tests often wait for other processes, so one test to a core would leave the cores idle. -parallel overrides this.
	if err := flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	return s.M.Run()
}

// sharedHub is a repository that is built once, and copied to each world that needs it.
type sharedHub struct {
	name  string
	built sync.Once
}

// publishTo makes the store in folder the world's acme/checkpoints. Every call must give the same folder.
func (h *sharedHub) publishTo(w *world, folder string) {
	w.t.Helper()
	repository := filepath.Join(sharedDir, h.name)
	h.built.Do(func() {
		testkit.Publish(w.t, repository, folder)
		// Git sends packed objects as they are, and would compress loose ones again for every fetch.
		testkit.Git(w.t, repository, "repack", "--quiet", "-a", "-d")
	})
	testkit.WriteFolder(w.t, w.path("hub/acme/checkpoints.git"), os.DirFS(repository))
	w.setenv("EGG_CHECKPOINT_REPO=acme/checkpoints")
}
