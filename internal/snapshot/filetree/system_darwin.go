package filetree

import (
	"os"
	"syscall"
)

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }

// syncFile is the plain fsync: File.Sync also empties the drive's cache, which is far too slow for each file.
func syncFile(file *os.File) error { return syscall.Fsync(int(file.Fd())) }

func syncFilesystem(string) error { return syscall.Sync() }
