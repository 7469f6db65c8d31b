package filetree

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pkg/xattr"

	"egg-checkpoint/internal/testkit"
)

const (
	accessList  = "system.posix_acl_access"
	defaultList = "system.posix_acl_default"
)

// denyGroup is an access list, in the kernel's format, that lets the owner and one user in and keeps the group out.
func denyGroup() []byte {
	const noID = 1<<32 - 1
	type rule struct {
		Tag, Permissions uint16
		ID               uint32
	}
	rules := []rule{{1, 7, noID}, {2, 7, uint32(os.Getuid())}, {4, 0, noID}, {16, 7, noID}, {32, 0, noID}}
	return testkit.Must(binary.Append([]byte{2, 0, 0, 0}, binary.LittleEndian, rules))
}

func setAttribute(t *testing.T, folder Folder, path, name string, value []byte) {
	t.Helper()
	if err := xattr.Set(filepath.Join(folder.Path, path), name, value); err != nil {
		t.Skipf("this filesystem has no such attributes: %v", err)
	}
}

// allAttributes reads the attributes of a folder's entries without the code under test.
func allAttributes(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	testkit.Check(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		for _, name := range testkit.Must(xattr.LList(path)) {
			all[path+" "+name] = string(testkit.Must(xattr.LGet(path, name)))
		}
		return err
	}))
	return all
}

func TestAttributesAndAccessListsComeBack(t *testing.T) {
	for name, damage := range map[string]func(Folder){
		"a file is rewritten":    func(f Folder) { sh(t, f.Path, "echo bad >same; rm sub/deep/b") },
		"the folder is removed":  func(f Folder) { sh(t, f.Path, "chmod -R u+w .; rm -r ../work") },
		"a subfolder is removed": func(f Folder) { sh(t, f.Path, "rm -r sub/deep") },
		"only attributes change": func(f Folder) {
			setAttribute(t, f, "run", "user.later", []byte("x"))
			setAttribute(t, f, "same", "user.origin", []byte("other"))
			setAttribute(t, f, "empty", defaultList, denyGroup())
			testkit.Check(t, xattr.Remove(filepath.Join(f.Path, "sub"), defaultList))
		},
	} {
		_, folder, objects := setUp(t)
		setAttribute(t, folder, ".", "user.empty", nil)
		setAttribute(t, folder, "same", "user.origin", []byte("scanner\x00\xff"))
		setAttribute(t, folder, "same", accessList, denyGroup())
		setAttribute(t, folder, "sub", defaultList, denyGroup())
		want, wantState := allAttributes(t, folder.Path), state(t, folder.Path)
		_, id, err := objects.Save(t.Context(), folder)
		testkit.Check(t, err)
		damage(folder)
		testkit.Must(objects.Restore(t.Context(), folder, testkit.Must(objects.Manifest(id))))
		if difference := cmp.Diff(want, allAttributes(t, folder.Path)) + cmp.Diff(wantState, state(t, folder.Path)); difference != "" {
			t.Errorf("after %s:\n%s", name, difference)
		}
	}
}

func TestASnapshotWithoutAttributesLeavesThePresentOnes(t *testing.T) {
	_, folder, objects := setUp(t)
	for _, path := range []string{"same", "run", "sub"} {
		setAttribute(t, folder, path, "user.origin", []byte("scanner"))
	}
	want := allAttributes(t, folder.Path)
	saved, _, err := objects.Save(t.Context(), folder)
	testkit.Check(t, err)
	for i := range saved {
		saved[i].attributes = attributes{}
	}
	sh(t, folder.Path, "echo bad >same; chmod 700 sub")
	changes := Diff(saved, testkit.Must(Scan(t.Context(), folder)))
	testkit.Must(objects.Restore(t.Context(), folder, saved))
	sh(t, folder.Path, "grep -q one same")
	if difference := cmp.Diff(want, allAttributes(t, folder.Path)); difference != "" || len(changes) != 2 {
		t.Errorf("the changes are %v, and the attributes differ by\n%s", changes, difference)
	}
}

func TestASparseFileStaysSparse(t *testing.T) {
	const size = 16 << 20
	_, folder, objects := setUp(t)
	path := filepath.Join(folder.Path, "disk")
	testkit.WriteFile(t, path, "start")
	testkit.Check(t, os.Truncate(path, size))
	saved, _, err := objects.Save(t.Context(), folder)
	testkit.Check(t, err)
	testkit.Check(t, os.Remove(path))
	testkit.Must(objects.Restore(t.Context(), folder, saved))
	for _, file := range []string{path, objects.path(saved.byPath()["disk"].Content)} {
		var stat syscall.Stat_t
		testkit.Check(t, syscall.Stat(file, &stat))
		isWhole := string(testkit.Must(os.ReadFile(file))) == "start"+strings.Repeat("\x00", size-5)
		if !isWhole || stat.Blocks*512 > size/4 {
			t.Errorf("%s takes %d blocks, and whole is %v", file, stat.Blocks, isWhole)
		}
	}
}
