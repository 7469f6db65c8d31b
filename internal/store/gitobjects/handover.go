package gitobjects

import (
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"egg-checkpoint/internal/base/disk"
)

// A push makes git unpack and hash every file again, on one core, which for a first import takes a third of the time.
// So a private repository on this machine gets the packs of its first commit by hard links, unless it has rules for pushes.

// smallestHandedOver is the size under which a pack is pushed about as quickly.
const smallestHandedOver = 1 << 20

// canHandOver reports whether a commit that starts the branch may go to the host without a push.
func (m *mirror) canHandOver(ctx context.Context, host localHost, made string) bool {
	pack, err := os.Stat(filepath.Join(m.folder(), "objects", "pack", outgoingPack+".pack"))
	if err != nil || pack.Size() < smallestHandedOver || len(made) != sha1Digits {
		return false
	}
	// A signed commit is in no pack.
	if exists(filepath.Join(m.folder(), "objects", made[:2], made[2:])) || exists(filepath.Join(host.Dir, "hooks")) {
		return false
	}
	if info, err := os.Stat(host.Dir); err != nil || info.Mode().Perm()&0o077 != 0 {
		return false
	}
	settings, err := host.Git.Line(ctx, host.call("config", "--list", "--name-only"))
	for name := range strings.Lines(settings) {
		for _, rule := range []string{"receive.", "transfer.", "extensions.", "hook.", "core.hookspath", "core.sharedrepository"} {
			if strings.HasPrefix(name, rule) {
				return false
			}
		}
	}
	return err == nil
}

const sha1Digits = 40

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// handOver links the mirror's packs into the host, and starts the branch there unless somebody else has.
// Packs stay after a failure, as those of a push do, since another writer may have come to rely on them.
func (m *mirror) handOver(ctx context.Context, host localHost, made string) error {
	from, to := filepath.Join(m.folder(), "objects", "pack"), filepath.Join(host.Dir, "objects", "pack")
	indexes, err := fs.Glob(os.DirFS(from), "*.idx")
	if err != nil {
		return err
	}
	for _, index := range indexes {
		if err := linkPack(filepath.Join(from, strings.TrimSuffix(index, ".idx")), to); err != nil {
			return err
		}
	}
	disk.SyncFolder(to)
	_, err = host.Git.Output(ctx, host.call("update-ref", BranchRef, made, strings.Repeat("0", sha1Digits)))
	return err
}

// linkPack names a pack by its hash, which stands second to last in its index. Git sees it once the index is there.
func linkPack(pack, folder string) error {
	const hashBytes = sha1Digits / 2
	index, err := os.ReadFile(pack + ".idx")
	if err != nil || len(index) < 2*hashBytes {
		return errors.Join(err, fs.ErrInvalid)
	}
	name := filepath.Join(folder, "pack-"+hex.EncodeToString(index[len(index)-2*hashBytes:][:hashBytes]))
	for _, ending := range []string{".pack", ".idx"} {
		file, err := os.Open(pack + ending)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Chmod(0o444), file.Sync(), file.Close()); err != nil {
			return err
		}
		if err := os.Link(pack+ending, name+ending); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
