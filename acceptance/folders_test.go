//go:build unix

package acceptance

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/internal/testkit"
)

func TestAKilledRestoreOfAFolderIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	w, random := newWorld(t), rand.New(rand.NewPCG(7, 8))
	for i := range 300 {
		testkit.WriteFile(t, w.path("work", "sub", fmt.Sprint(i)), fmt.Sprint(i))
	}
	id := strings.TrimSpace(w.ok("snapshot", "create", "--dir", w.path("work"), "--jq", ".id"))
	for range 5 {
		testkit.Check(t, os.RemoveAll(w.path("work/sub")))
		restore := w.command("snapshot", "restore", id, "--yes")
		testkit.Check(t, restore.Start())
		eventually(func() bool { _, err := os.Stat(w.path("work/sub")); return err == nil })
		time.Sleep(time.Duration(random.IntN(15)) * time.Millisecond)
		_ = restore.Process.Kill()
		_ = restore.Wait()
		w.ok("snapshot", "restore", id, "--yes")
		if changes := w.ok("snapshot", "diff", id); changes != "" || len(testkit.Must(filepath.Glob(w.path("work/sub/*")))) != 300 {
			t.Fatalf("the next restore left %.200s", changes)
		}
	}
}

func TestSnapshotsOnAFullDisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for name, script := range map[string]string{
		"without room for a snapshot, the command does not run": `head -c 700000 /dev/urandom >work/large
			! egg-checkpoint snapshot run --dir work -- rm file && rm work/large`,
		"a command that fills the disk is rolled back": `
			! egg-checkpoint snapshot run --dir work -- sh -c 'rm file; cat /dev/zero >large' && test ! -e work/large`,
		"a restore without room is undone, and works once there is some": `head -c 300000 /dev/urandom >work/large
			id=$(egg-checkpoint snapshot create --dir work --jq .id) && rm work/large && head -c 600000 /dev/zero >ballast &&
			! egg-checkpoint snapshot restore $id --yes && test "$(ls -A work)" = file &&
			rm ballast && egg-checkpoint snapshot restore $id --yes >&2 && test -s work/large`,
	} {
		setUp := "cd " + w.path("tiny") + "; export EGG_CHECKPOINT_DATA_DIR=$PWD/data; mkdir work; echo good >work/file; "
		done := w.onTinyDisk(w.path("tiny"), "1m", setUp+script+" && cat work/file")
		if done.stdout != "good\n" {
			t.Errorf("%s: %+v", name, done)
		}
	}
}
