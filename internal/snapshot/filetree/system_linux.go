package filetree

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTimeOf(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }

// syncFile does nothing on Linux, where one syncFilesystem covers thousands of files.
func syncFile(*os.File) error { return nil }

func syncFilesystem(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		// A restored folder's own mode may shut us out.
		unix.Sync()
	} else {
		defer folder.Close()
		return unix.Syncfs(int(folder.Fd()))
	}
	return nil
}

func makePipeIn(dir *os.File, name string) error { return unix.Mkfifoat(int(dir.Fd()), name, 0o600) }
