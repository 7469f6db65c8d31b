package gitobjects

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/internal/base/disk"
)

// maxPacks is how many packs a mirror may have before it is compacted. More would slow git down, and keep old copies of the index.
const maxPacks = 64

func packFiles(dir string) (folder string, names []string) {
	folder = filepath.Join(dir, "objects", "pack")
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return folder, names
}

func packCount(dir string) (count int) {
	_, names := packFiles(dir)
	for _, name := range names {
		if strings.HasSuffix(name, ".idx") {
			count++
		}
	}
	return count
}

// movePacks moves all packs to another repository. The indexes go last, since git takes a pack to be there once its index is.
func movePacks(fromRepository, toRepository string) error {
	from, names := packFiles(fromRepository)
	to, _ := packFiles(toRepository)
	for _, isIndex := range []bool{false, true} {
		for _, name := range names {
			if strings.HasSuffix(name, ".idx") != isIndex {
				continue
			}
			if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeLeftovers clears what a killed git left. The caller holds our lock, so no git is using them.
func removeLeftovers(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil || entry.IsDir() {
			return nil
		}
		name := entry.Name()
		if strings.HasSuffix(name, ".lock") || strings.HasSuffix(name, ".keep") ||
			strings.HasPrefix(name, "tmp_") || strings.HasPrefix(name, "shallow_") {
			_ = os.Remove(path)
		}
		return nil
	})
}

func (m *mirror) missing(ctx context.Context, blobs []Blob) ([]Blob, error) {
	call := m.call("cat-file", "--batch-check=%(objectname)", "--buffer")
	if len(blobs) <= fewBlobs {
		call.Stdin = oidLines(blobs)
	} else {
		call.Args = append(call.Args, "--batch-all-objects", "--unordered")
	}
	listing, err := m.remote.Git.Output(ctx, call)
	absent := make(map[string]bool, len(blobs))
	for _, blob := range blobs {
		absent[blob.OID] = true
	}
	for oid := range strings.SplitSeq(string(listing), "\n") {
		delete(absent, oid)
	}
	return slices.DeleteFunc(slices.Clone(blobs), func(blob Blob) bool { return !absent[blob.OID] }), err
}

// Prune implements backend. What cannot be pruned is removed whole, since it may hold text that must not stay.
func (m *mirror) Prune(ctx context.Context) error {
	if m.folder() != m.remote.Dir {
		_ = os.RemoveAll(m.remote.Dir)
	}
	unlock, err := m.lock(ctx)
	if err == nil {
		defer unlock()
		err = m.compact(ctx)
	}
	if err != nil {
		return os.RemoveAll(m.folder())
	}
	return nil
}

// compact replaces all packs with one that has only what the tip holds. `git repack` would keep all that a partial clone ever fetched.
func (m *mirror) compact(ctx context.Context) error {
	git := m.remote.Git
	reachable, err := m.heldAtTip(ctx)
	if err != nil {
		return err
	}
	folder, old := packFiles(m.folder())
	call := m.call("pack-objects", "--quiet", "--window=0", filepath.Join(folder, "pack"))
	call.Stdin = bytes.NewReader(reachable)
	hash, err := git.Line(ctx, call)
	if err != nil {
		return err
	}
	kept := "pack-" + hash
	if err := os.WriteFile(filepath.Join(folder, kept+".promisor"), nil, disk.FileMode); err != nil {
		return err
	}
	for _, name := range old {
		if !strings.HasPrefix(name, kept) {
			_ = os.Remove(filepath.Join(folder, name))
		}
	}
	return nil
}

// heldAtTip lists the objects of the tip that the mirror has, one to a line.
// `git rev-list` would too, but it looks through every pack again for each blob that is missing, which takes seconds.
func (m *mirror) heldAtTip(ctx context.Context) ([]byte, error) {
	git := m.remote.Git
	held, err := git.Output(ctx, m.call("rev-parse", BranchRef, BranchRef+"^{tree}"))
	if err != nil {
		return nil, err
	}
	entries, err := git.Output(ctx, m.call("ls-tree", "-r", "-t", BranchRef))
	if err != nil {
		return nil, err
	}
	all, err := git.Output(ctx, m.call("cat-file", "--batch-check=%(objectname)", "--batch-all-objects", "--unordered"))
	if err != nil {
		return nil, err
	}
	present := map[string]bool{}
	for oid := range strings.FieldsSeq(string(all)) {
		present[oid] = true
	}
	for line := range strings.Lines(string(entries)) {
		if fields := strings.Fields(line); len(fields) > 2 && present[fields[2]] {
			held = append(append(held, fields[2]...), '\n')
		}
	}
	return held, nil
}
