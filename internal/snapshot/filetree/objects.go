package filetree

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"egg-checkpoint/internal/base/disk"
)

// Objects is a folder of contents, each named by its SHA-256. A manifest is one of them.
type Objects struct{ Dir string }

// path returns the file of the object with a hash, which is given as raw bytes.
func (o Objects) path(hash string) string {
	name := hex.EncodeToString([]byte(hash))
	return filepath.Join(o.Dir, name[:2], name[2:])
}

// batch adds objects. It writes them under temporary names, and renames them once they are on the disk,
// so that a power cut leaves no object with the right name and the wrong content.
type batch struct {
	objects Objects

	mutex   sync.Mutex
	staging string
	staged  map[string]string
}

func (b *batch) newFile() (file *os.File, err error) {
	b.mutex.Lock()
	if b.staging == "" {
		err = os.MkdirAll(b.objects.Dir, disk.DirMode)
		if err == nil {
			b.staging, err = os.MkdirTemp(b.objects.Dir, disk.PartialPattern)
		}
	}
	staging := b.staging
	b.mutex.Unlock()
	if err != nil {
		return nil, err
	}
	return os.CreateTemp(staging, "")
}

// blockSize is how much of a file is copied at a time.
const blockSize = 128 << 10

var buffers = sync.Pool{New: func() any { return new([blockSize]byte) }}

// hashOf returns the raw SHA-256 and the size of content, and writes the content to copyTo.
func hashOf(content io.Reader, copyTo io.Writer) (hash string, size int64, err error) {
	buffer, _ := buffers.Get().(*[blockSize]byte)
	defer buffers.Put(buffer)
	digest := sha256.New()
	// Hiding the reader's own methods makes the copy use our buffer.
	size, err = io.CopyBuffer(io.MultiWriter(digest, copyTo), struct{ io.Reader }{content}, buffer[:])
	return string(digest.Sum(nil)), size, err
}

func (b *batch) has(hash string, size int64) bool {
	b.mutex.Lock()
	_, staged := b.staged[hash]
	b.mutex.Unlock()
	info, err := os.Stat(b.objects.path(hash))
	return staged || err == nil && info.Size() == size
}

// add stages content unless it is stored already, and returns its hash. New content is read twice, so that known
// content is never written. It is hashed again as it is copied, in case it changed in between.
func (b *batch) add(content io.ReadSeeker) (hash string, size int64, err error) {
	hash, size, err = hashOf(content, io.Discard)
	if err != nil || b.has(hash, size) {
		return hash, size, err
	}
	if _, err = content.Seek(0, io.SeekStart); err != nil {
		return "", 0, err
	}
	file, err := b.newFile()
	if err != nil {
		return "", 0, err
	}
	err = writeSparse(file, func(to io.Writer) (err error) {
		hash, size, err = hashOf(content, to)
		return err
	})
	if err != nil {
		return "", 0, err
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.staged[hash] = file.Name()
	return hash, size, nil
}

func (b *batch) commit() error {
	if len(b.staged) == 0 {
		return nil
	}
	if err := syncFilesystem(b.objects.Dir); err != nil {
		return err
	}
	for hash, staged := range b.staged {
		path := b.objects.path(hash)
		if err := os.MkdirAll(filepath.Dir(path), disk.DirMode); err != nil {
			return err
		}
		if err := os.Rename(staged, path); err != nil {
			return err
		}
	}
	return syncFilesystem(b.objects.Dir)
}

// Manifest loads a manifest by the name that Save gave it.
func (o Objects) Manifest(name string) (Manifest, error) {
	hash, err := hex.DecodeString(name)
	if err != nil || len(hash) != sha256.Size {
		return nil, errManifest
	}
	data, err := os.ReadFile(o.path(string(hash)))
	if err != nil {
		return nil, fmt.Errorf("its list of files cannot be read: %w", err)
	}
	if actual := sha256.Sum256(data); !bytes.Equal(actual[:], hash) {
		return nil, errManifest
	}
	return decodeManifest(data)
}

// WithStoredContent returns a manifest without the files whose content has gone missing.
func (o Objects) WithStoredContent(m Manifest) Manifest {
	return slices.DeleteFunc(m, func(entry Entry) bool {
		if !entry.Mode.IsRegular() {
			return false
		}
		info, err := os.Stat(o.path(entry.Content))
		return err != nil || info.Size() != entry.Size
	})
}

func (o Objects) copyOut(entry *Entry, to io.Writer) error {
	if entry.generated != "" {
		_, err := io.WriteString(to, entry.generated)
		return err
	}
	file, err := os.Open(o.path(entry.Content))
	if err != nil {
		return fmt.Errorf("the saved content of %s cannot be read: %w", entry.Path, err)
	}
	defer file.Close()
	hash, _, err := hashOf(file, to)
	if err == nil && hash != entry.Content {
		return fmt.Errorf("the saved content of %s is damaged", entry.Path)
	}
	return err
}

// RemoveUnused removes every object that none of the manifests needs. Nothing may be saving meanwhile.
func (o Objects) RemoveUnused(manifests []string) (freed int64, err error) {
	needed := map[string]bool{}
	for _, name := range manifests {
		m, err := o.Manifest(name)
		if err != nil {
			return 0, err
		}
		hash, _ := hex.DecodeString(name)
		needed[o.path(string(hash))] = true
		for i := range m {
			if m[i].Mode.IsRegular() {
				needed[o.path(m[i].Content)] = true
			}
		}
	}
	err = filepath.WalkDir(o.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || needed[path] {
			return err
		}
		if info, err := entry.Info(); err == nil {
			freed += info.Size()
		}
		return os.Remove(path)
	})
	disk.SweepPartials(o.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return freed, err
}
