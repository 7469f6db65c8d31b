//go:build linux || darwin

package filetree

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// nonBlocking opens a file without blocking on a pipe that took its place.
const nonBlocking = syscall.O_NONBLOCK

func addSystemMetadata(entry *Entry, info fs.FileInfo) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		entry.Owner, entry.Group = int(stat.Uid), int(stat.Gid)
		entry.changeTime = changeTimeOf(stat)
		entry.device, entry.inode = int64(stat.Dev), int64(stat.Ino)
		entry.links = int64(stat.Nlink)
	}
}

func setOwner(root *os.Root, path string, entry *Entry) error {
	err := root.Lchown(path, entry.Owner, entry.Group)
	if err != nil {
		// We may still be allowed to set the group, which the mode's permissions are meant for.
		_ = root.Lchown(path, -1, entry.Group)
	}
	return err
}

// makePipe creates a named pipe. os.Root cannot, so the folder is first opened through the root, which refuses a path that leads outside.
func makePipe(root *os.Root, path string) error {
	dir, err := root.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return makePipeIn(dir, filepath.Base(path))
}
