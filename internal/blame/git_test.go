package blame

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

// newCheckout has settings that change what git prints, as people's do.
func newCheckout(t *testing.T) (checkout Checkout, commit func(name, content string)) {
	t.Helper()
	top := testkit.Must(filepath.EvalSymlinks(testkit.Isolate(t)))
	testkit.WriteFile(t, top+"/.gitconfig", "[color]\nui = always\n[diff]\nnoprefix = true\nrenames = false\n[log]\nshowRoot = false\n"+
		"[blame]\nignoreRevsFile = .missing\n[diff]\norderFile = .missing\n")
	testkit.Git(t, top, "init", "--quiet")
	return Checkout{Top: top, Folder: top}, func(name, content string) {
		testkit.WriteFile(t, filepath.Join(top, name), content)
		testkit.Git(t, top, "add", name)
		testkit.Git(t, top, "-c", "diff.orderFile=/dev/null", "commit", "--quiet", "--allow-empty", "--message", "Write: "+name)
	}
}

func TestAFileKeepsItsCommitsAndEarlierNames(t *testing.T) {
	checkout, commit := newCheckout(t)
	const old, name = `größe "1".txt`, "new name.txt"
	commit(old, "one\r\ntwo\r\n")
	testkit.Git(t, checkout.Top, "mv", old, name)
	commit(name, "one\r\ntwo\r\n")
	testkit.WriteFile(t, filepath.Join(checkout.Top, name), "one\r\ntwo\r\nthree")
	lines := testkit.Must(checkout.File(t.Context(), name, "")).Lines
	if len(lines) != 3 || lines[1].Text != "two" || lines[2].Origin.SHA != "" {
		t.Fatalf("the lines are %+v", lines)
	}
	if first := lines[0].Origin; first.Subject != "Write: "+old || !slices.Equal(first.Names, []string{old, name}) {
		t.Errorf("the first line is from %+v", first)
	}
	if earlier := testkit.Must(checkout.File(t.Context(), old, "HEAD~")); len(earlier.Lines) != 2 {
		t.Errorf("the earlier file is %+v", earlier)
	}
}

func TestACommitIsReadWhateverItsLinesLookLike(t *testing.T) {
	checkout, commit := newCheckout(t)
	commit("a b.txt", "kept\n-- gone\n")
	commit("a b.txt", "kept\n++ b/other\ncommit:1 2 3\n")
	got := testkit.Must(checkout.Commit(t.Context(), "HEAD"))
	if got.Subject != "Write: a b.txt" || len(got.Changes) != 1 || got.Empty {
		t.Fatalf("got %+v", got)
	}
	change := got.Changes[0]
	want := []Line{{"kept", nil}, {"++ b/other", change.Origin}, {"commit:1 2 3", change.Origin}}
	if !slices.Equal(change.Lines, want) || !slices.Equal(change.Removed, []string{"-- gone"}) || change.Origin.Names[0] != "a b.txt" {
		t.Errorf("got %+v", change)
	}
	for _, wantEmpty := range []bool{false, true} {
		commit("logo.png", "\x00")
		if got := testkit.Must(checkout.Commit(t.Context(), "HEAD")); got.Empty != wantEmpty {
			t.Errorf("got %+v, want Empty to be %v", got, wantEmpty)
		}
	}
	if _, err := checkout.Commit(t.Context(), "--all"); !errors.Is(err, ErrNoCommit) {
		t.Errorf("a flag as a name gives %v", err)
	}
}

func TestWhatIsTooLargeIsRefusedOrMarkedAsCut(t *testing.T) {
	checkout, commit := newCheckout(t)
	commit("huge.txt", strings.Repeat(strings.Repeat("x", 1023)+"\n", largestText/1024+1))
	for _, revision := range []string{"", "HEAD"} {
		if _, err := checkout.File(t.Context(), "huge.txt", revision); !errors.Is(err, errTooLarge) {
			t.Errorf("at %q: %v", revision, err)
		}
	}
	if got := testkit.Must(checkout.Commit(t.Context(), "HEAD")); !got.Cut || len(got.Changes) != 1 {
		t.Errorf("the commit has %d changes, and Cut is %v", len(got.Changes), got.Cut)
	}
}

func FuzzWhatGitPrints(f *testing.F) {
	f.Add("diff --git a/x b/x\n--- /dev/null\n+++ \"b/x\\ty\"\n@@ -0,0 +1 @@\n+one\n\\ No newline at end of file")
	f.Add("abc 1 1 1\nauthor-time 5\nprevious abc \nfilename \"\nboundary\n\tone\n")
	f.Fuzz(func(t *testing.T, printed string) {
		new(Commit).readDiff(printed)
		var file File
		file.readBlame(printed)
		if slices.ContainsFunc(file.Lines, func(line Line) bool { return line.Origin == nil }) {
			t.Errorf("a line of %q has no origin", printed)
		}
	})
}
