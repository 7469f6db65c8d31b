package filetree

import (
	"os"
	"syscall"
)

func changeTimeOf(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }

// syncFile is the plain fsync: File.Sync also empties the drive's cache, which is far too slow for each file.
func syncFile(file *os.File) error { return syscall.Fsync(int(file.Fd())) }

func syncFilesystem(string) error { return syscall.Sync() }

// makePipeIn goes by the whole path, since this system has mkfifoat only in its later releases.
func makePipeIn(dir *os.File, name string) error { return syscall.Mkfifo(dir.Name()+"/"+name, 0o600) }
