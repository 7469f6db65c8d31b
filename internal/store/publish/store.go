// Package publish changes a store: it adds checkpoints, and checks and repairs the index.
// Each change is one commit on top of what others wrote, and is never forced.
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/source"
)

type readable interface {
	source.Source
	Raw(ctx context.Context, head string) (source.Raw, error)
}

// Store is a store that can be changed. It is safe for concurrent use.
type Store struct {
	from readable
	// lockFile keeps this machine's writers from racing. Git itself settles races between machines.
	lockFile string
	// staging is a mirror that lives for one change, so a killed writer leaves nothing to trip the next.
	staging string
	write   func(ctx context.Context, parent, message string, files []gitobjects.NewFile) error
}

// ToRemote opens a store on a git branch. It stages its commits in workFolder.
func ToRemote(name string, remote *gitobjects.Remote, workFolder string) *Store {
	remote.Dir = filepath.Join(workFolder, "outgoing.git")
	return &Store{source.Git{Name: name, Objects: remote}, filepath.Join(workFolder, "write.lock"), remote.Dir, remote.Push}
}

// ToFolder opens a store of plain files. The folder itself is the lock, since its writers may share nothing else.
func ToFolder(dir string) *Store {
	// The index is the last file, so that it never lists one that is not there yet.
	write := func(_ context.Context, _, _ string, files []gitobjects.NewFile) error {
		for _, file := range files {
			content, err := file.Content()
			if err == nil {
				err = disk.Edit(filepath.Join(dir, file.Path), content, disk.FileMode)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return &Store{from: source.Folder{Name: dir, Files: os.DirFS(dir)}, lockFile: dir, write: write}
}

// Create makes an empty bare repository, private to the user, unless something is at dir already.
func Create(ctx context.Context, git gitinfo.Git, dir string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), disk.DirMode); err != nil {
		return err
	}
	// It appears whole or not at all, however many writers race or are killed.
	disk.SweepPartials(filepath.Dir(dir))
	partial, err := os.MkdirTemp(filepath.Dir(dir), disk.PartialPattern)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(partial) }()
	for _, args := range [][]string{
		{"init", "--quiet", "--bare", "--template=", "--object-format=sha1"},
		{"symbolic-ref", "HEAD", gitobjects.BranchRef},
		{"config", "uploadpack.allowFilter", "true"},
		// Git does not wait for the disk by default, and the spool's copy goes once the push returns.
		{"config", "core.fsync", "objects,reference"},
	} {
		if _, err := git.Output(ctx, gitinfo.Call{Dir: partial, Args: args, Env: []string{"GIT_DIR=."}}); err != nil {
			return fmt.Errorf("making the store %s: %w", dir, err)
		}
	}
	// This removes only an empty folder.
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		_ = os.Remove(dir)
	}
	if err := os.Rename(partial, dir); err != nil {
		if entries, _ := os.ReadDir(dir); len(entries) == 0 {
			return err
		}
	}
	return nil
}

// Name returns the store's name, as people are shown it.
func (s *Store) Name() string { return s.from.Info().Store }

// change is what to write on top of a state. With no files, nothing is written.
type change struct {
	message string
	files   []gitobjects.NewFile
}

const (
	// mostRaces limits the attempts in all. It is high, because each lost race means that another writer got through.
	mostRaces = 100
	// mostRefusals limits the failures after which the store had not moved, and which were therefore no race.
	mostRefusals = 3
)

// update reads the store, asks plan for a change, and writes it. After a failed push it reads and plans again,
// so a push that arrived but was reported as failed is not made twice.
func (s *Store) update(ctx context.Context, plan func(source.Raw) (change, error)) error {
	unlock, err := disk.Lock(ctx, s.lockFile)
	if err != nil {
		return err
	}
	defer unlock()
	defer func() { _ = os.RemoveAll(s.staging) }()
	var writeErr error
	var failedAt string
	for attempt, refusals := 0, 0; attempt < mostRaces; attempt++ {
		raw, err := s.read(ctx)
		if err != nil {
			return cmp.Or(writeErr, err)
		}
		planned, err := plan(raw)
		if err != nil || len(planned.files) == 0 {
			return err
		}
		if writeErr != nil && raw.Head == failedAt {
			refusals++
			if refusals == mostRefusals {
				break
			}
		}
		writeErr = s.write(ctx, raw.Head, planned.message, planned.files)
		failedAt = raw.Head
		if _, byGit := errors.AsType[*gitinfo.Error](writeErr); !byGit {
			break
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(rand.N(time.Duration(min(attempt+1, 10)) * 100 * time.Millisecond)):
		}
	}
	return writeErr
}

// read returns the store's present files and index. Where there is no store yet, the result has no Head.
func (s *Store) read(ctx context.Context) (source.Raw, error) {
	if err := os.RemoveAll(s.staging); err != nil {
		return source.Raw{}, err
	}
	head, err := s.from.Head(ctx)
	if errors.Is(err, source.ErrNoStore) {
		return source.Raw{IndexErr: source.ErrNoIndex}, nil
	} else if err != nil {
		return source.Raw{}, err
	}
	return s.from.Raw(ctx, head)
}
