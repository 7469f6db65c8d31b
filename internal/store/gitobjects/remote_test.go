package gitobjects

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/testkit"
)

// newHub returns an empty repository, whose URL is its path.
func newHub(t *testing.T, initArgs ...string) string {
	t.Helper()
	hub := filepath.Join(testkit.Isolate(t), "hub.git")
	testkit.InitHub(t, hub, initArgs...)
	return hub
}

func open(t *testing.T, hub string) *Remote {
	return &Remote{URL: hub, Dir: filepath.Join(t.TempDir(), "mirror.git")}
}

func file(path, content string) []NewFile {
	return []NewFile{{Path: path, Content: func() ([]byte, error) { return []byte(content), nil }}}
}

func push(t *testing.T, to *Remote, parent, message string, files []NewFile) error {
	_, err := to.Push(t.Context(), Commit{Parent: parent, Message: message, Files: files})
	return err
}

func latest(t *testing.T, objects Objects) Tree {
	t.Helper()
	return testkit.Must(objects.Tree(t.Context(), testkit.Must(objects.Tip(t.Context()))))
}

// read returns a blob's data, or else the text of its error.
func read(t *testing.T, objects Objects, blob Blob, offline bool) (got string) {
	t.Helper()
	testkit.Check(t, objects.Read(t.Context(), Request{[]Blob{blob}, 1 << 20, offline}, func(content Content) error {
		got += string(content.Data)
		if content.Err != nil {
			got += content.Err.Error()
		}
		return nil
	}))
	return got
}

func TestWhatIsPushedIsReadBackWithEitherHash(t *testing.T) {
	// Its size takes three bytes of a pack's header.
	long := strings.Repeat("long ", 999)
	for _, hash := range []string{"sha1", "sha256"} {
		hub := newHub(t, "--object-format="+hash)
		writer := open(t, hub)
		if tip, err := writer.Tip(t.Context()); tip != "" || err != nil {
			t.Fatalf("an empty repository has the tip %q, %v", tip, err)
		}
		testkit.Check(t, push(t, writer, "", "first", file("a/long", long)))
		testkit.Check(t, push(t, writer, latest(t, writer).Commit, "second", file("short", "s")))
		for _, reader := range []Objects{open(t, hub), Local{Dir: hub}} {
			files := latest(t, reader).Files
			if len(files) != 2 || files[0].Path != "a/long" || read(t, reader, files[0].Blob, false) != long {
				t.Errorf("with %s, %T has %v", hash, reader, files)
			}
		}
	}
}

func TestAPushNeverReplacesWhatOthersPushed(t *testing.T) {
	hub := newHub(t)
	testkit.Check(t, push(t, open(t, hub), "", "theirs", file("a", "theirs")))
	if err := push(t, open(t, hub), "", "ours", file("a", "ours")); err == nil {
		t.Error("the push went through")
	}
}

func TestAMirrorDownloadsOnlyWhatIsAskedForAndHealsItself(t *testing.T) {
	hub := newHub(t)
	testkit.Check(t, push(t, open(t, hub), "", "first", file("a", "content")))
	remote := open(t, hub)
	blob := latest(t, remote).Files[0].Blob
	got := []string{read(t, remote, blob, true), read(t, remote, blob, false), read(t, remote, blob, true)}
	for _, pack := range testkit.Must(filepath.Glob(remote.Dir + "/objects/pack/*.pack")) {
		testkit.Check(t, os.Remove(pack))
		testkit.WriteFile(t, pack, "damaged")
	}
	got = append(got, read(t, remote, blob, false))
	if strings.Join(got, ", ") != "not downloaded, content, content, content" {
		t.Errorf("offline, online, offline and damaged give %q", got)
	}
}

func TestPruneDropsWhatAForcePushRemoved(t *testing.T) {
	hub := newHub(t)
	testkit.Check(t, push(t, open(t, hub), "", "first", file("a", "secret")))
	remote := open(t, hub)
	secret := latest(t, remote).Files[0].Blob
	read(t, remote, secret, false)
	testkit.Git(t, hub, "update-ref", "-d", BranchRef)
	testkit.Check(t, push(t, open(t, hub), "", "again", file("a", "clean")))
	clean := latest(t, remote).Files[0].Blob
	read(t, remote, clean, false)
	testkit.Check(t, remote.Prune(t.Context()))
	if got := read(t, remote, secret, true) + ", " + read(t, remote, clean, true); got != "not downloaded, clean" {
		t.Errorf("got %s", got)
	}
}

func TestAMirrorThatCannotBeWrittenGivesWayToTheSpareFolder(t *testing.T) {
	hub := newHub(t)
	testkit.Check(t, push(t, open(t, hub), "", "first", file("a", "content")))
	spare := func() (string, error) { return filepath.Join(t.TempDir(), "spare.git"), nil }
	remote := &Remote{URL: hub, Dir: filepath.Join(hub, "HEAD", "under-a-file"), SpareDir: spare}
	if got := read(t, remote, latest(t, remote).Files[0].Blob, false); got != "content" {
		t.Errorf("got %s", got)
	}
}

func TestAnOfflineMirrorOutlivesAFetchThatFails(t *testing.T) {
	hub := newHub(t)
	testkit.Check(t, push(t, open(t, hub), "", "first", file("a", "content")))
	remote := open(t, hub)
	tree := latest(t, remote)
	read(t, remote, tree.Files[0].Blob, false)
	testkit.Git(t, hub, "update-ref", "-d", BranchRef)
	if _, err := remote.Tree(t.Context(), strings.Repeat("1", 40)); err == nil {
		t.Fatal("a branch that is gone was fetched")
	}
	if got := read(t, remote, tree.Files[0].Blob, true); got != "content" {
		t.Errorf("got %s", got)
	}
}

func TestGitsOutputIsCheckedAgainstTheObjectsNameAndTheLimit(t *testing.T) {
	const oid = "ce013625030ba8dba906f756967f9e9ca394464a" // git hash-object of "hello\n"
	for printed, want := range map[string]error{
		" blob 6\nhello\n\n":  nil,
		" blob 6\njello\n\n":  errCorrupt,
		" blob -1\n":          errCorrupt,
		" blob 7\nhello!\n\n": disk.ErrTooLarge,
		" missing\n":          ErrAbsent,
	} {
		stream := bufio.NewReader(strings.NewReader(oid + printed))
		content, err := nextBlob(stream, oid, 6)
		if !errors.Is(errors.Join(err, content.Err), want) || stream.Buffered() > 0 {
			t.Errorf("%q gives %+v, %v, and leaves %d bytes", printed, content, err, stream.Buffered())
		}
	}
}
