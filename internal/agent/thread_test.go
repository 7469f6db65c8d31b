package agent

import (
	"reflect"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
)

const samplePatch = `*** Begin Patch
*** Add File: new.md
+*** Add File: only text
*** Update File: a b.go
@@ func main() {
 same
-old
+new
 same
+more
*** End of File
*** Update File: from.go
*** Move to: to.go
@@
-gone
*** Delete File: last.go
*** End Patch`

func TestAPatchGivesEachFileAndEachRunOfChangedLines(t *testing.T) {
	want := []FileUse{
		{Path: "new.md", Operation: "write", Edits: []Edit{{New: "*** Add File: only text\n"}}},
		{Path: "a b.go", Operation: "edit", Edits: []Edit{{Old: "old\n", New: "new\n"}, {New: "more\n"}}},
		{Path: "from.go", Operation: "delete"},
		{Path: "to.go", Operation: "edit", Edits: []Edit{{Old: "gone\n"}}},
		{Path: "last.go", Operation: "delete"},
	}
	if got := patchFiles(samplePatch); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzPatch(f *testing.F) {
	f.Add(samplePatch)
	f.Fuzz(func(t *testing.T, patch string) {
		for _, file := range patchFiles(patch) {
			if !strings.Contains(patch, file.Path) {
				t.Errorf("%q is not in the patch", file.Path)
			}
		}
	})
}

const sampleReflog = "HEAD@{400}\tcheckout: moving from 0123456789012345678901234567890123456789 to main\n" +
	"HEAD@{300}\tcheckout: moving from fix/tax to v1.0\n" +
	"HEAD@{200}\tcheckout: moving from main to fix/tax\n" +
	"HEAD@{100}\tcommit (initial): Start"

func TestTheReflogSaysWhichBranchWasOutAndGuessesNone(t *testing.T) {
	log := parseReflog("main", sampleReflog)
	for second, want := range map[checkpoint.Time]string{99: "", 150: "main", 200: "fix/tax", 350: "", 500: "main"} {
		if got := log.branchAt(second * 1e6); got != want {
			t.Errorf("at %d it is %q, want %q", second, got, want)
		}
	}
}

func FuzzReflog(f *testing.F) {
	f.Add(sampleReflog)
	f.Fuzz(func(t *testing.T, log string) {
		if branch := parseReflog("", log).branchAt(150e6); !strings.Contains(log, branch) {
			t.Errorf("%q is not in the log", branch)
		}
	})
}
