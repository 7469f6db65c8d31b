package agent

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/internal/testkit"
)

// named is a folder of files whose names are their heads: an order, an id and a parent, with dots between.
type named struct {
	dir    string
	opened []string
}

func (n *named) Roots() ([]string, string) { return []string{n.dir}, n.dir }
func (n *named) RootOf(string) string      { return n.dir }
func (*named) IsTalk([]byte) bool          { return true }
func (*named) Files(root string) []string  { return Under(root, 0, func(string) bool { return true }) }

func (n *named) Head(file string, _ Peek) (Head, error) {
	n.opened = append(n.opened, filepath.Base(file))
	words := strings.Split(filepath.Base(file), ".")
	if len(words) != 3 {
		return Head{}, errors.New("damaged")
	}
	return Head{ID: words[1], Parent: words[2], Folder: "/gone/shop"}, nil
}

func folderOf(t *testing.T, names ...string) *named {
	layout := &named{dir: t.TempDir()}
	for _, name := range names {
		testkit.WriteFile(t, filepath.Join(layout.dir, name), "")
	}
	return layout
}

func TestAFileThatCannotBeReadIsListedAndStopsNoOther(t *testing.T) {
	found, _ := (&Finder{Layout: folderOf(t, "1.a.", "bad", "2.loop.loop")}).OfCheckout("/gone/shop", time.Time{})
	if len(found) != 3 || found[0].Unreadable == nil || found[1].Unreadable != nil {
		t.Errorf("found %v", found)
	}
}

func TestASubagentsFileStandsForItsSessionIfThatIsThere(t *testing.T) {
	layout := folderOf(t, "1.a.", "2.a.", "3.b.a", "4.c.gone")
	finder := &Finder{Layout: layout}
	if found, _ := finder.Claim(filepath.Join(layout.dir, "3.b.a"), nil); len(found) != 1 || filepath.Base(found[0]) != "2.a." {
		t.Errorf("it stands for %v", found)
	}
	if found, isPart := finder.Claim(filepath.Join(layout.dir, "4.c.gone"), nil); len(found) > 0 || !isPart {
		t.Errorf("an orphan stands for %v", found)
	}
}

func TestAHookOpensNoOldFileAndStillSeesASubagentAtWork(t *testing.T) {
	layout := folderOf(t, "1.a.", "2.b.a")
	testkit.Check(t, os.Chtimes(filepath.Join(layout.dir, "1.a."), time.Time{}, time.Now().Add(-time.Hour)))
	found, _ := (&Finder{Layout: layout}).OfCheckout("/gone/shop", time.Now().Add(-time.Minute))
	if len(found) != 1 || len(layout.opened) != 1 {
		t.Errorf("found %v by opening %v", found, layout.opened)
	}
}
