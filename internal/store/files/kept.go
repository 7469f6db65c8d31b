package files

import (
	"os"
	"path/filepath"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store/gitobjects"
)

// kept is a folder with the files that the next write starts from, each under its name in git.
// Any may be missing or damaged, which costs only a larger transfer.
type kept string

// read returns nil unless the file is there and sound.
func (k kept) read(oid string) []byte {
	if oid == "" {
		return nil
	}
	content, err := os.ReadFile(filepath.Join(string(k), oid))
	if err != nil || gitobjects.BlobName(oid, content) != oid {
		return nil
	}
	return content
}

func (k kept) put(oid string, content []byte) {
	_ = disk.Replace(filepath.Join(string(k), oid), content)
}

func (k kept) remove(oid string) { _ = os.Remove(filepath.Join(string(k), oid)) }

// only removes every file that is not wanted.
func (k kept) only(wanted map[string]bool) {
	entries, _ := os.ReadDir(string(k))
	for _, entry := range entries {
		if !wanted[entry.Name()] {
			k.remove(entry.Name())
		}
	}
}
