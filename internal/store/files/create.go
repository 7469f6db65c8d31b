package files

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store/gitobjects"
)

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
	// A checkout may be around it, now or later.
	if err := disk.GitIgnore(partial, "*"); err != nil {
		return err
	}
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
