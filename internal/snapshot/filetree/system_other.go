//go:build !linux && !darwin

package filetree

import (
	"errors"
	"io/fs"
	"os"
)

const nonBlocking = 0

// addSystemMetadata does nothing on this system, so every file is read for every snapshot.
func addSystemMetadata(*Entry, fs.FileInfo) {}

func setOwner(*os.Root, string, *Entry) error { return nil }

func makePipe(*os.Root, string) error { return errors.ErrUnsupported }

func syncFile(file *os.File) error { return file.Sync() }

func syncFilesystem(string) error { return nil }
