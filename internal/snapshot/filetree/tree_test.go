//go:build linux || darwin

package filetree

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"egg-checkpoint/internal/testkit"
)

func sh(t *testing.T, dir, script string) {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = dir
	if printed, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
}

// state describes a folder without the code under test.
func state(t *testing.T, dir string) (lines []string) {
	t.Helper()
	testkit.Check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		line := fmt.Sprint(path, info.Mode())
		if target, err := os.Readlink(path); err == nil {
			line += target
		} else if info.Mode().IsRegular() {
			line += fmt.Sprint(info.ModTime(), string(testkit.Must(os.ReadFile(path))))
		}
		lines = append(lines, line)
		return nil
	}))
	return lines
}

func setUp(t *testing.T) (root string, folder Folder, objects Objects) {
	t.Helper()
	root = testkit.Must(filepath.EvalSymlinks(t.TempDir()))
	t.Cleanup(func() { sh(t, root, "chmod -R u+rwX .") })
	sh(t, root, `mkdir -p outside work/.git/objects work/empty work/sub/deep work/locked; echo safe >outside/file; cd work
		echo one >a; echo one >same; echo two >sub/deep/b; ln a hard; echo x >"new
line"; echo in >locked/f; chmod 555 locked
		printf '#!/bin/sh' >run; chmod 750 run; ln -s ../outside out; ln -s nowhere dangling; mkfifo pipe; echo ref >.git/HEAD`)
	return root, Folder{Path: filepath.Join(root, "work")}, Objects{filepath.Join(root, "objects")}
}

func TestAFolderComesBackExactlyAndNothingOutsideIsTouched(t *testing.T) {
	for _, damage := range []string{
		"cd work; echo changed >a; rm -r .git empty pipe; chmod 600 run; " +
			"mkdir -p later/still; echo x >later/still/y; chmod 000 later/still; chmod 700 .",
		"cd work; rm -r sub; ln -s ../outside sub; rm out same; mkdir out; ln -s ../outside/file same; rm dangling; ln -s other dangling",
		"cd work; rm run; ln ../outside/file run; rm a; mkdir a; chmod 755 locked; rm locked/f; chmod 555 locked",
		"chmod -R u+w work; rm -r work",
		"chmod -R u+w work; rm -r work; ln -s outside work",
	} {
		root, folder, objects := setUp(t)
		want, outside := state(t, folder.Path), state(t, filepath.Join(root, "outside"))
		_, name, err := objects.Save(t.Context(), folder)
		testkit.Check(t, err)
		sh(t, root, damage)
		saved := testkit.Must(objects.Manifest(name))
		testkit.Must(objects.Restore(t.Context(), folder, saved))
		difference := cmp.Diff(want, state(t, folder.Path)) + cmp.Diff(outside, state(t, filepath.Join(root, "outside")))
		if difference != "" {
			t.Errorf("after %q:\n%s", damage, difference)
		}
		sh(t, folder.Path, "test a -ef hard; ! test a -ef same")
		if changes := Diff(saved, testkit.Must(Scan(t.Context(), folder))); len(changes) > 0 {
			t.Errorf("after %q, a diff still shows %v", damage, changes)
		}
	}
}

func TestUnchangedContentIsStoredOnceAndAHiddenChangeIsSeen(t *testing.T) {
	root, folder, objects := setUp(t)
	first, name, err := objects.Save(t.Context(), folder)
	testkit.Check(t, err)
	stored := state(t, objects.Dir)
	folder.Previous, folder.PreviousAt = first, time.Now().Add(time.Hour)
	if _, again, _ := objects.Save(t.Context(), folder); again != name || !cmp.Equal(stored, state(t, objects.Dir)) {
		t.Error("an unchanged folder added something")
	}
	sh(t, root, "sleep 0.05; cp -p work/same was; echo eno >work/same; touch -r was work/same")
	if changes := Diff(first, testkit.Must(Scan(t.Context(), folder))); !cmp.Equal(changes, []Change{{Modified, "same"}}) {
		t.Errorf("a change that keeps size and time shows as %v", changes)
	}
}

func TestDamagedContentStopsARestoreBeforeItChangesAnything(t *testing.T) {
	root, folder, objects := setUp(t)
	saved, _, err := objects.Save(t.Context(), folder)
	testkit.Check(t, err)
	testkit.WriteFile(t, objects.path(saved.byPath()["sub/deep/b"].Content), "owt\n")
	sh(t, root, "rm -r work/sub; echo later >work/later")
	before := state(t, folder.Path)
	_, err = objects.Restore(t.Context(), folder, saved)
	if err == nil || !strings.Contains(err.Error(), "damaged") || !cmp.Equal(before, state(t, folder.Path)) {
		t.Errorf("got %v", err)
	}
}

func TestWhatTookTheFoldersPlaceIsNeitherFollowedNorLost(t *testing.T) {
	root, folder, objects := setUp(t)
	folder.Path = filepath.Join(folder.Path, "sub", "deep")
	saved, _, err := objects.Save(t.Context(), folder)
	testkit.Check(t, err)
	sh(t, root, "rm -r work/sub/deep; echo precious >work/sub/deep")
	testkit.Must(objects.Restore(t.Context(), folder, saved))
	sh(t, root, "grep -q precious work/sub/deep.before-restore-*; test -f work/sub/deep/b; mv work away; ln -s outside work")
	if _, err := objects.Restore(t.Context(), folder, saved); err == nil || len(state(t, filepath.Join(root, "outside"))) != 2 {
		t.Errorf("a link above the folder was followed: %v", err)
	}
}

func TestAPathMayBeLongerThanTheSystemAllows(t *testing.T) {
	_, folder, objects := setUp(t)
	root := testkit.Must(os.OpenRoot(folder.Path))
	defer root.Close()
	shallow, _, err := objects.Save(t.Context(), folder)
	testkit.Check(t, err)
	name := strings.Repeat("d", 20)
	bottom := strings.Repeat(name+"/", 300)
	testkit.Check(t, root.MkdirAll(bottom, 0o700))
	testkit.Check(t, root.WriteFile(bottom+"leaf", []byte("deep"), 0o600))
	testkit.Check(t, root.Link(bottom+"leaf", bottom+"twin"))
	testkit.Check(t, root.Symlink("leaf", bottom+"link"))
	if runtime.GOOS == "linux" {
		testkit.Check(t, root.Rename("pipe", bottom+"pipe"))
	}
	deep, _, err := objects.Save(t.Context(), folder)
	testkit.Check(t, err)

	testkit.Must(objects.Restore(t.Context(), folder, shallow))
	sh(t, folder.Path, "! test -e "+name)
	testkit.Must(objects.Restore(t.Context(), folder, deep))
	content, err := root.ReadFile(bottom + "link")
	if changes := Diff(deep, testkit.Must(Scan(t.Context(), folder))); string(content) != "deep" || len(changes) > 0 {
		t.Errorf("the file has %q, %v, and %d paths differ", content, err, len(changes))
	}
}

func TestARestoreThatIsCutShortStillTakesItsOwnCommitBack(t *testing.T) {
	const commit = `echo "$1 $2 Ada 1 +0000	commit: work" | tee -a logs/HEAD >>logs/refs/heads/main; echo $2 >refs/heads/main`
	for done := 0; ; done++ {
		_, folder, objects := setUp(t)
		sh(t, folder.Path, "cd .git; mkdir -p refs/heads logs/refs/heads; echo 'ref: refs/heads/main' >HEAD; set 000 aaa; "+commit)
		saved, _, err := objects.Save(t.Context(), folder)
		testkit.Check(t, err)
		sh(t, folder.Path, "cd .git; set aaa bbb; "+commit)
		plan := testkit.Must(objects.Plan(t.Context(), folder, saved))
		present := plan.present.byPath()
		changed := slices.DeleteFunc(plan.wanted, func(entry Entry) bool { return present[entry.Path].sameState(&entry) })
		if done == len(changed) {
			return
		}
		root := testkit.Must(os.OpenRoot(folder.Path))
		testkit.Check(t, (&restorer{objects, root, present, map[string]bool{}}).writeWanted(changed[:done]))
		testkit.Check(t, root.Close())
		testkit.Must(objects.Restore(t.Context(), folder, saved))
		sh(t, folder.Path, "grep aaa .git/refs/heads/main")
	}
}

func TestARefThatIsPackedDuringTheScanIsNotTakenForDeleted(t *testing.T) {
	_, folder, objects := setUp(t)
	sh(t, folder.Path, "cd .git; mkdir -p refs/heads worktrees/other; echo aaa >refs/heads/other")
	saved, _, err := objects.Save(t.Context(), folder)
	testkit.Check(t, err)
	sh(t, folder.Path, "rm .git/refs/heads/other; touch .git/index")
	scanned := testkit.Must(Scan(t.Context(), folder))
	sh(t, folder.Path, "echo bbb refs/heads/other >.git/packed-refs")
	p := &planner{folder: folder.Path, untouched: map[string]bool{}, leftAlone: map[string]bool{}}
	p.saved, p.present = newTree(saved, objects.copyOut), newTree(scanned, folder.copyOut)
	p.spareOtherWorktrees()
	if changes := p.plan().Changes(); !slices.Equal(changes, []Change{{Added, ".git/index"}}) {
		t.Errorf("a restore would take back %v", changes)
	}
}
