//go:build unix

package snapshot

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

// gitPrelude starts each script. `commit DIR NAME` commits a new file, and `has DIR NAME` checks that HEAD's history has that commit.
const gitPrelude = `
commit() { echo "$2" >"$1/$2"; git -C "$1" add "$2"; git -C "$1" commit -qm "$2"; }
has() { git -C "$1" log --format=%s $3 -- | grep -qx "$2"; }
lacks() { git -C "$1" log --format=%s $3 -- >log && ! grep -qx "$2" log; }
clean() { test -z "$(git -C "$1" status --porcelain)"; }
stash() { echo "$2" >>"$1/first"; git -C "$1" stash -qm "$2"; }
stashes() { for i in 0 1 2; do git -C main log -1 --format=%s "stash@{$i}" 2>/dev/null | sed 's/.*: //'; done | xargs; }
`

// gitScript runs a shell script in dir and returns what it printed. Its error has the script's trace.
func gitScript(dir, script string) (string, error) {
	var trace strings.Builder
	command := exec.Command("sh", "-exc", gitPrelude+script)
	command.Dir, command.Stderr = dir, &trace
	command.Env = append(testkit.Environment(os.DevNull), "PATH="+os.Getenv("PATH"), "GIT_ALLOW_PROTOCOL=file")
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s%s", err, printed, &trace)
	}
	return string(printed), nil
}

// Each case starts with the checkout main and its linked worktree other, side by side.
var worktreeCases = map[string]struct{ target, before, during, check, warning string }{
	"commits and the index": {
		during:  "commit main bad; commit other good; echo x >other/staged; git -C other add staged",
		check:   "lacks main bad; clean main; has other good; test \"$(git -C other show :staged)\" = x",
		warning: ".git/refs/heads/other",
	},
	"refs that gc packs": {
		during: "commit main bad; commit other good; git -C other tag v1; git -C other gc -q",
		check:  "lacks main bad; clean main; has other good; has main good v1",
	},
	"refs that were packed": {
		before: "git -C main branch topic/old; git -C main gc -q",
		during: "commit main bad; git -C main branch -qD topic/old; commit other good; git -C main gc -q",
		check:  "lacks main bad; clean main; has other good; has main first topic/old",
	},
	"a deleted branch whose name is now a folder": {
		before: "git -C main branch a; git -C main branch b/c",
		during: "git -C other branch -qD a b/c; git -C other checkout -qb a/x; commit other good; git -C other branch b",
		check:  "has other good; has main good b",
	},
	"a branch that the other has left": {
		during: "commit other good; git -C other checkout -qb next main",
		check:  "has main good other",
	},
	"our branch, taken over": {
		during: "git -C main checkout -qb away; git -C other checkout -q main; commit other good; git -C other checkout -q other",
		check:  "has main good main",
	},
	"our branch, left after a commit": {
		during: "commit main bad; git -C main checkout -qb away",
		check:  "lacks main bad; clean main; test $(git -C main branch --show-current) = main",
	},
	"our branch, rebased": {
		before: "commit other good; commit main mine", during: "git -C main rebase -q other", check: "lacks main good; clean main",
	},
	"our branch, borrowed and returned": {
		during: "git -C main checkout -q --detach; git -C other checkout -q main; commit other good; git -C other checkout -q other\n" +
			"git -C main checkout -q main; commit main bad",
		check: "has main good",
	},
	"a worktree that is added": {
		before: "git -C main worktree remove ../other",
		during: "git -C main worktree add -q ../new; commit new good",
		check:  "has new good; clean new",
	},
	"a worktree that comes and goes": {
		before: "git -C main worktree remove ../other",
		during: "git -C main worktree add -q ../new; commit new good; git -C main worktree remove ../new; commit main bad",
		check:  "has main good new; lacks main bad",
	},
	"no other worktree": {
		before: "git -C main worktree remove ../other; find main | sort >before",
		during: "commit main bad; git -C main tag v1; git -C main checkout -qb away; commit main worse; stash main one",
		check:  "find main | sort | cmp - before",
	},
	"worktrees inside the checkout": {
		before: "git -C main worktree add -q .trees/old; echo same >main/.trees/old/linked; ln main/.trees/old/linked main/linked",
		during: "git -C main worktree add -q later/new; commit main/later/new good; echo x >main/later/bad\n" +
			"rm main/.trees/old/linked main/linked",
		check: "has main/later/new good; clean main/later/new; test ! -e main/later/bad -a ! -e main/.trees/old/linked\n" +
			"grep -q same main/linked",
		warning: "the worktree later/new",
	},
	"a worktree inside that is deleted": {
		before: "git -C main worktree add -q inner; commit main/inner good",
		during: "rm -r main/inner; git -C main worktree prune",
		check:  "has main/inner good; clean main/inner",
	},
	"locks that another git held during the snapshot": {
		before: "touch main/.git/HEAD.lock main/.git/packed-refs.lock main/.git/refs/heads/other.lock",
		during: "rm main/.git/HEAD.lock main/.git/packed-refs.lock main/.git/refs/heads/other.lock",
		check:  "test -z \"$(find main -name '*.lock')\"",
	},
	"what a killed restore left": {
		during: "touch main/.git/objects/info/.egg-restore-A main/.git/refs/heads/.egg-restore-B",
		check:  "test -z \"$(find main -name '.egg-restore-*')\"",
	},
	"the stash": {
		before: "stash main one; stash main two",
		during: "git -C main stash pop -q; stash other three",
		check:  "clean main; test \"$(stashes)\" = 'three two one'",
	},
	"a repository that is deleted":  {during: "rm -rf main/.git", check: "clean main; clean other"},
	"a repository without its refs": {during: "rm -r main/.git/refs main/.git/logs main/.git/objects", check: "clean main; clean other"},
	"hooks and settings": {
		during: "git -C main config bad.key 1; mkdir -p main/.git/hooks; touch main/.git/hooks/pre-commit",
		check:  "test ! -e main/.git/hooks/pre-commit; test -z \"$(git -C main config bad.key)\"",
	},
	"a submodule's worktree": {
		before: "git clone -q main lib; git -C main submodule -q add ../lib; git -C main/lib worktree add -q ../../libtree",
		during: "commit libtree good; commit main/lib bad",
		check:  "has libtree good; lacks main/lib bad; clean main/lib",
	},
	"a folder that holds both worktrees": {
		target: ".", during: "commit main bad; commit other bad", check: "lacks main bad; lacks other bad; clean other",
	},
	"a linked worktree": {
		target: "other",
		during: "commit other bad; git -C other checkout -qb away; echo x >other/x; git -C other add x; commit main good; rm other/.git",
		check:  "lacks other bad; clean other; test $(git -C other branch --show-current) = other; has main good",
	},
	"a linked worktree that is removed": {
		target: "other", during: "git -C main worktree remove ../other; git -C main branch -qD other",
		check: "has other first; clean other",
	},
	"a linked worktree whose branch is taken over": {
		target: "other", during: "git -C other checkout -qb away; git -C main checkout -q other; commit main good",
		check: "has main good", warning: "refs/heads/other",
	},
	"a submodule": {
		target: "main/lib", before: "git clone -q main lib; git -C main submodule -q add ../lib",
		during: "commit main/lib bad", check: "lacks main/lib bad; clean main/lib",
	},
	"a .git file that points to somebody else's repository": {
		target: "planted", before: "mkdir planted; echo 'gitdir: ../main/.git' >planted/.git",
		during: "commit main good", check: "has main good", warning: "kept outside the folder",
	},
}

func TestARollbackTakesBackItsOwnWorktreeAndNoOther(t *testing.T) {
	for name, c := range worktreeCases {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			dir := w.target.Folder
			sh := func(script string) string {
				t.Helper()
				printed, err := gitScript(dir, script)
				if err != nil {
					t.Fatalf("%v\n%s", err, w.warnings)
				}
				return printed
			}
			sh("git init -qb main main; commit main first; git -C main worktree add -q ../other\n" + c.before)
			w.target = testkit.Must(w.FindFolder(filepath.Join(dir, cmp.Or(c.target, "main"))))
			saved := w.create()
			const branches = "git -C main for-each-ref refs/heads 2>/dev/null || true"
			failed := sh(c.during + "\n" + branches)
			testkit.Must(w.Remove(t.Context(), nil))
			undo := w.restore(saved.ID).Undo
			if left := testkit.Must(w.Diff(t.Context(), saved)); len(left) > 0 || !strings.Contains(w.warnings, c.warning) {
				t.Errorf("a diff still shows %v, and the warnings are %q", left, w.warnings)
			}
			sh(c.check + "\ngit -C main fsck --no-dangling")
			w.restore(string(undo))
			undone := sh(branches)
			for branch := range strings.Lines(failed) {
				if !strings.Contains(undone, branch) {
					t.Errorf("undoing the restore does not bring back %s", branch)
				}
			}
		})
	}
}

func TestARollbackWorksWhileAnotherWorktreeCommitsAndPacks(t *testing.T) {
	w := newWorkspace(t)
	dir := w.target.Folder
	testkit.Must(gitScript(dir, "git init -qb main main; commit main first; git -C main worktree add -qb topic/other ../other"))
	w.target = testkit.Must(w.FindFolder(filepath.Join(dir, "main")))
	saved := w.create()
	done := make(chan error, 1)
	// Git itself may fail to pack while objects come back, which loses nothing.
	go func() {
		_, err := gitScript(dir, "for i in $(seq 25); do commit other c$i; git -C other gc -q || true; done")
		done <- err
	}()
	for len(done) == 0 {
		w.write("bad")
		if _, err := w.Restore(t.Context(), saved, func([]Change) error { return nil }); err != nil {
			t.Error(err)
			break
		}
	}
	testkit.Check(t, <-done)
	testkit.Must(gitScript(dir, "test $(git -C other rev-list --count HEAD) = 26; clean main; git -C main fsck"))
}
