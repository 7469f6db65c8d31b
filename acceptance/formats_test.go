//go:build unix

package acceptance

import (
	"os"
	"strings"
	"testing"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/testkit"
)

// openSample copies a folder of testdata/formats, and points the paths in it at the copy.
func (w *world) openSample(name string) (root string) {
	root = w.path("kept")
	testkit.WriteFolder(w.t, root, os.DirFS("testdata/formats/"+name))
	for _, path := range filesUnder(w.t, root) {
		testkit.WriteFile(w.t, path, strings.ReplaceAll(string(testkit.Must(os.ReadFile(path))), "@ROOT@", root))
	}
	return root
}

// testdata/formats/1 was written by the first version: a store, settings, a spool with a note and an
// undelivered checkpoint, and snapshots with a killed run. Every later version must open it, whole.
func TestWhatVersion1WroteStillOpens(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	root := w.openSample("1")
	w.setenv("XDG_CONFIG_HOME="+root, "EGG_CHECKPOINT_DATA_DIR="+root+"/data")

	w.ok("capture", "flush")
	w.ok("fsck")
	// The next capture adds what only the transcript knows, once, and to the same run.
	runs := w.ok("timeline", "--jq", "length")
	withFacts := w.ok("capture", root+"/s1.jsonl", "--jq", ".added[0] | [.id, .created_at]")
	session := w.ok("capture", root+"/s1.jsonl", "--dry-run", "--jq", ".skipped[0].session_id")
	newest := w.ok("list", "--session", strings.TrimSpace(session), "--jq", "select(.[0].created_at != .[1].created_at)[0] | [.id, .created_at]")
	if newest != withFacts {
		t.Errorf("the run's newest checkpoint is %s, and not %s", newest, withFacts)
	}
	added := w.ok("capture", root+"/s1.jsonl", "--jq", ".added | length")
	if added != "0\n" || w.ok("timeline", "--jq", "length") != runs {
		t.Errorf("a stored session was added again")
	}
	got := w.ok("cost", "--by", "issue", "--strict", "--jq", ".breakdown[] | [.issue, .cost_usd]")
	if got != "[null,0.0165]\n[7,0.0083]\n" {
		t.Errorf("the store costs %s", got)
	}

	// A journal is named after its folder, which has moved.
	journals := root + "/data/snapshots/journal/"
	testkit.Check(t, os.Rename(journals+"2cd21a0b71dd5232d49d1ec3.json", journals+disk.NameFor("folder "+root+"/work")+".json"))
	if listed := finish(w.command("snapshot", "list")); !strings.Contains(listed.stderr, "snapshot restore snap-0c7f76f0507f") {
		t.Errorf("the killed run is not reported: %+v", listed)
	}
	w.ok("snapshot", "restore", "snap-0c7f76f0507f", "--yes")
	done := finish(w.program("sh", "-c", `cd "$0"/work && cat link && test -d sub/empty && test -x sub/file`, root))
	if done.stdout != "saved\n" || done.code != 0 {
		t.Errorf("the killed run was not rolled back: %+v", done)
	}
}
