//go:build linux || darwin

package filetree

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// noFollow also keeps a pipe that took a file's place from blocking us.
const noFollow = syscall.O_NOFOLLOW | syscall.O_NONBLOCK

func addSystemFacts(entry *Entry, info fs.FileInfo) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		entry.Owner, entry.Group = int(stat.Uid), int(stat.Gid)
		entry.changed, entry.inode, entry.device, entry.links = changeTime(stat), int64(stat.Ino), int64(stat.Dev), int64(stat.Nlink)
	}
}

func setOwner(root *os.Root, path string, entry *Entry) error {
	return root.Lchown(path, entry.Owner, entry.Group)
}

// makePipe has no form inside a root, so the folder is opened through the root first, which refuses a way out.
func makePipe(root *os.Root, path string) error {
	dir, err := root.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return syscall.Mkfifo(filepath.Join(root.Name(), path), 0o600)
}
