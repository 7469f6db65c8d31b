package gitobjects

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/internal/base/disk"
)

// hasMuchLoose reports whether it is time to repack. Git unpacks a push, so each version of a session and of the index
// lies whole until then. Repacking takes longer in a larger store, which therefore waits for more pushes.
func (h localHost) hasMuchLoose(ctx context.Context) bool {
	listing, _ := h.Git.Line(ctx, h.call("count-objects", "-v"))
	counts := map[string]int{}
	for line := range strings.Lines(listing) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		counts[name], _ = strconv.Atoi(value)
	}
	const leastKB, packedKBPerObject, mostObjects = 256, 256, 200
	looseKB, packedKB := counts["size"], counts["size-pack"]
	return looseKB > max(leastKB, packedKB/4) && counts["count"] >= min(packedKB/packedKBPerObject, mostObjects)
}

// repack puts all objects into one pack, with each session's checkpoints as differences from one another.
//
// Git compares only files that it first met at the same path. `git repack` starts at the newest commit, and so meets each
// checkpoint at a path of its own. From the oldest commit on, it meets each at its session's alias.
func (h localHost) repack(ctx context.Context) error {
	unlock, err := disk.TryLock(filepath.Join(h.Dir, "egg-checkpoint-repack"))
	if err != nil {
		return err
	}
	defer unlock()
	folder, old := packFiles(h.Dir)
	named, err := h.run(ctx, nil, "rev-list", "--objects", "--reverse", BranchRef)
	if err != nil {
		return err
	}
	// What is not on the branch stays too, since a push that is under way may count on it.
	all, err := h.run(ctx, nil, "cat-file", "--batch-check=%(objectname)", "--batch-all-objects", "--unordered")
	if err != nil {
		return err
	}
	objects := io.MultiReader(bytes.NewReader(named), bytes.NewReader(all))
	hash, err := h.run(ctx, objects, "pack-objects", "--quiet", "--local", "--delta-base-offset", filepath.Join(folder, "pack"))
	if err != nil {
		return err
	}
	removePacks(folder, old, strings.Fields(string(hash)))
	_, err = h.run(ctx, nil, "prune-packed", "--quiet")
	return err
}

// removePacks removes the named files of a folder of packs, but for the packs with the kept hashes and those that are marked to stay.
func removePacks(folder string, names, kept []string) {
	_ = os.Remove(filepath.Join(folder, "multi-pack-index"))
	for _, name := range names {
		stem := strings.TrimSuffix(name, filepath.Ext(name))
		hash, isPack := strings.CutPrefix(stem, "pack-")
		if isPack && !slices.Contains(kept, hash) && !slices.Contains(names, stem+".keep") {
			_ = os.Remove(filepath.Join(folder, name))
		}
	}
}
