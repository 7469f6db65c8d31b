package filetree

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/internal/base/disk"
)

// verify checks, before anything is touched, that the content needed to get from present to wanted is whole.
func (o Objects) verify(wanted, present Manifest) error {
	now := present.byPath()
	for i := range wanted {
		entry, existing := &wanted[i], now[wanted[i].Path]
		if entry.Mode.IsRegular() && (existing == nil || !existing.sameState(entry)) {
			if err := o.copyOut(entry, io.Discard); err != nil {
				return err
			}
		}
	}
	return nil
}

// Restore brings a folder to its saved state, and returns the Plan's LeftAlone. Running it again finishes one that was cut short.
// Every step goes through an os.Root, so no link, old or planted, leads outside.
func (o Objects) Restore(ctx context.Context, folder Folder, saved Manifest) (leftAlone []string, err error) {
	if err := refuseLinksAbove(filepath.Dir(folder.Path)); err != nil {
		return nil, err
	}
	plan, err := o.Plan(ctx, folder, saved)
	if err != nil {
		return nil, err
	}
	return plan.LeftAlone, o.apply(folder, plan.wanted, plan.present)
}

func (o Objects) apply(folder Folder, wanted, present Manifest) error {
	if err := o.verify(wanted, present); err != nil {
		return err
	}
	if len(present) > 0 {
		_, _ = grantAccess(os.Chmod, folder.Path, &present[0], 0o700)
	} else if err := recreateFolder(folder.Path); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	r := &restorer{o, root, present.byPath(), map[string]bool{}}
	if err := r.removeUnwanted(present, wanted.byPath(), folder.Excluded); err != nil {
		return err
	}
	if err := r.writeWanted(wanted); err != nil {
		return err
	}
	return syncFilesystem(folder.Path)
}

// refuseLinksAbove refuses a path on which any folder, even above one that is gone, has become a link.
func refuseLinksAbove(dir string) error {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && info.Mode().Type() == fs.ModeSymlink {
			return fmt.Errorf("%s has become a link, which a restore must not follow", dir)
		}
	}
	return nil
}

// recreateFolder creates a folder that is gone. A file in its place is in no snapshot, so it is moved aside and not removed.
func recreateFolder(dir string) (err error) {
	if info, statErr := os.Lstat(dir); statErr == nil && info.Mode().IsRegular() {
		err = os.Rename(dir, dir+".before-restore-"+rand.Text()[:6])
	} else if statErr == nil {
		err = os.Remove(dir)
	}
	if err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o700)
}

type restorer struct {
	objects   Objects
	root      *os.Root
	present   map[string]*Entry
	rewritten map[string]bool
}

// removeUnwanted removes each entry that is not wanted, or is wanted as another kind. It runs first, to free space.
func (r *restorer) removeUnwanted(present Manifest, wanted map[string]*Entry, excluded string) error {
	for i := range present {
		if dir := &present[i]; dir.Mode.IsDir() && dir.Mode&0o700 != 0o700 {
			// If this fails, the step that needs the access fails too, with a better message.
			_ = r.root.Chmod(dir.Path, dir.Mode|0o700)
		}
	}
	for _, entry := range slices.Backward(present) {
		if want := wanted[entry.Path]; entry.Path == "." || want != nil && want.kind() == entry.kind() {
			continue
		}
		if disk.Within(excluded, filepath.Join(r.root.Name(), entry.Path)) {
			continue
		}
		if err := r.root.RemoveAll(entry.Path); err != nil {
			return err
		}
		delete(r.present, entry.Path)
	}
	return nil
}

// writeWanted creates or replaces each entry that is missing or differs.
func (r *restorer) writeWanted(wanted Manifest) error {
	for _, entry := range wanted {
		now := r.present[entry.Path]
		var err error
		switch {
		case entry.Mode.IsDir():
			if now == nil && entry.Path != "." {
				err = r.root.MkdirAll(entry.Path, 0o700)
			}
		case !entry.Special() && (now == nil || !now.sameState(&entry) || r.rewritten[entry.HardLinkTo]):
			if now != nil && !entry.attributes.known {
				// The snapshot says nothing of attributes, so the file keeps those that it has.
				entry.attributes = now.attributes
			}
			r.rewritten[entry.Path] = true
			err = r.replaceInFolder(&entry)
		}
		if err != nil {
			return err
		}
	}
	// Folders get their modes and times last, from the inside out, since filling them would spoil both.
	for _, dir := range slices.Backward(wanted) {
		if dir.Mode.IsDir() {
			if err := r.setFolderMetadata(&dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

func (r *restorer) setFolderMetadata(dir *Entry) error {
	info, err := r.root.Lstat(dir.Path)
	if err != nil {
		return err
	}
	now, before := newEntry(dir.Path, info), r.present[dir.Path]
	// A new folder may have inherited an access list.
	if now.sameState(dir) && before != nil && !before.attributes.differsFrom(dir.attributes) {
		// Only its owner may set a folder's time, and that is not worth failing for.
		_ = r.root.Chtimes(dir.Path, time.Time{}, time.Unix(0, dir.Modified))
		return nil
	}
	return r.setMetadata(dir.Path, dir)
}

// replaceInFolder replaces an entry, and makes its folder again if that has just gone.
// Git, run in another worktree, removes the empty folders of objects and refs at any moment.
func (r *restorer) replaceInFolder(entry *Entry) error {
	const retries = 5
	err := r.replace(entry)
	for try := 0; try < retries && errors.Is(err, fs.ErrNotExist); try++ {
		err = r.root.MkdirAll(filepath.Dir(entry.Path), 0o777)
		if err == nil {
			err = r.replace(entry)
		}
	}
	return err
}

// partialPrefix starts the name of a file until it is whole. One that a killed restore has left is removed by the next.
const partialPrefix = ".egg-restore-"

func isPartial(path string) bool { return strings.HasPrefix(filepath.Base(path), partialPrefix) }

// replace creates an entry under a temporary name, and renames it into place.
// It never writes into a file that is there, which may be a hard link to one outside.
func (r *restorer) replace(entry *Entry) (err error) {
	partial := filepath.Join(filepath.Dir(entry.Path), partialPrefix+rand.Text()[:10])
	switch {
	case entry.HardLinkTo != "":
		err = r.root.Link(entry.HardLinkTo, partial)
	case entry.kind() == fs.ModeSymlink:
		err = r.root.Symlink(entry.Content, partial)
	case entry.kind() == fs.ModeNamedPipe:
		err = makePipe(r.root, partial)
	default:
		err = r.writeFile(partial, entry)
	}
	if err == nil && entry.HardLinkTo == "" {
		err = r.setMetadata(partial, entry)
	}
	if err == nil {
		err = r.root.Rename(partial, entry.Path)
	}
	// Renaming one hard link over another of the same file leaves both.
	_ = r.root.Remove(partial)
	if err != nil {
		return fmt.Errorf("restoring %s: %w", entry.Path, err)
	}
	return nil
}

func (r *restorer) writeFile(path string, entry *Entry) error {
	file, err := r.root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return writeSparse(file, func(to io.Writer) error { return r.objects.copyOut(entry, to) })
}

// setMetadata sets an entry's owner, attributes, time and mode. Where we may not set a file's owner,
// it loses its setuid and setgid bits, so that nobody can run it as us.
func (r *restorer) setMetadata(path string, entry *Entry) error {
	mode := entry.Mode
	err := setOwner(r.root, path, entry)
	if errors.Is(err, fs.ErrPermission) && mode.IsRegular() {
		mode &^= fs.ModeSetuid | fs.ModeSetgid
	}
	if entry.kind() == fs.ModeSymlink {
		return nil
	}
	if err := r.setAttributes(path, entry.attributes); err != nil {
		return err
	}
	return cmp.Or(r.root.Chtimes(path, time.Time{}, time.Unix(0, entry.Modified)), r.root.Chmod(path, mode))
}

func (r *restorer) setAttributes(path string, wanted attributes) error {
	if !wanted.known {
		return nil
	}
	file, err := r.root.OpenFile(path, os.O_RDONLY|nonBlocking, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return writeAttributes(file, wanted)
}
