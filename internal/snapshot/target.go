package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/snapshot/container"
)

// Labels that the devcontainers CLI gives a container.
const (
	localFolderLabel = "devcontainer.local_folder"
	metadataLabel    = "devcontainer.metadata"
)

// Target is something to save.
type Target struct {
	Type string
	// Name is a container's name, or a folder's path.
	Name string
	// Folder is what gets copied: the folder itself, or a dev container's workspace.
	Folder string
	// container is nil for a folder, and for a container that no longer exists.
	container *container.Info
	// workDir is the workspace as the container sees it.
	workDir string
	// git is the git folder of the snapshot that is being restored, if it has one. The target's .git file may be gone.
	git gitDir
}

func realFolder(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", fault.WithNext(err, "Give a folder that exists.")
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fault.WithNext(fmt.Errorf("%s is not a folder", dir), "Give the folder that holds it.")
	}
	return dir, nil
}

// FindFolder returns a folder as a target.
func (m *Manager) FindFolder(dir string) (*Target, error) {
	dir, err := realFolder(dir)
	if err == nil && disk.Within(dir, m.dataDir) {
		err = fmt.Errorf("%s is in the data folder, where the snapshots themselves are", dir)
	}
	return &Target{Type: Directory, Name: dir, Folder: dir}, err
}

// FindContainer returns a container as a target. A dev container is recognised by its label,
// so that its workspace is saved even when it is asked for by name.
func (m *Manager) FindContainer(ctx context.Context, name string) (*Target, error) {
	containers, err := m.connect(ctx)
	if err != nil {
		return nil, err
	}
	c, err := containers.Inspect(ctx, name)
	if err != nil {
		return nil, fault.WithNext(err, "Check the name with `docker ps --all`, and DOCKER_HOST.")
	}
	target := &Target{Type: Container, Name: c.Name, container: c}
	labelled := c.Config.Labels[localFolderLabel]
	local, err := realFolder(labelled)
	if err != nil || labelled == "" {
		return target, nil //nolint:nilerr // Without a workspace here, it is a plain container.
	}
	withWorkspace := *target
	withWorkspace.findWorkspace(local)
	if withWorkspace.Folder != "" && containers.SeesFolder(ctx, c.ID, withWorkspace.workDir, local) {
		return &withWorkspace, nil
	}
	return target, nil
}

// findWorkspace makes the target a dev container, if one of its mounts holds the folder local.
// The workspace is at most the checkout, even where a whole home folder is mounted.
func (t *Target) findWorkspace(local string) {
	top, _ := gitinfo.TopFolder(local)
	nearest := ""
	for _, mount := range t.container.Mounts {
		source := hostFolder(mount)
		if source != "" && disk.Within(local, source) && len(source) > len(nearest) {
			inside, _ := filepath.Rel(source, local)
			nearest = source
			t.Type = Devcontainer
			t.Folder = local
			t.workDir = path.Join(mount.Destination, filepath.ToSlash(inside))
			if disk.Within(top, source) {
				t.Folder = top
			}
		}
	}
}

// hostFolder is the folder on this machine behind a bind mount, or "".
func hostFolder(mount container.Mount) string {
	if mount.Type != "bind" {
		return ""
	}
	// Docker Desktop shows this machine's paths under a prefix.
	source, _ := filepath.EvalSymlinks(strings.TrimPrefix(mount.Source, "/host_mnt"))
	return source
}

// FindDevcontainer returns the dev container of a folder as a target.
func (m *Manager) FindDevcontainer(ctx context.Context, dir string) (*Target, error) {
	resolved, err := realFolder(dir)
	if err != nil {
		return nil, err
	}
	containers, err := m.connect(ctx)
	if err != nil {
		return nil, err
	}
	typed, _ := filepath.Abs(dir)
	names, err := containers.NamesWithLabel(ctx, localFolderLabel, typed)
	if err == nil && len(names) == 0 {
		names, err = containers.NamesWithLabel(ctx, localFolderLabel, resolved)
	}
	// During a restore, the old and the new container both have the label.
	for i := range names {
		names[i], _, _ = strings.Cut(names[i], temporaryMark)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	switch {
	case err != nil:
		return nil, err
	case len(names) == 0:
		return nil, fault.WithNext(fmt.Errorf("no container has the label %s=%s", localFolderLabel, typed),
			"Start the dev container, or save only the folder with --dir.")
	case len(names) > 1:
		return nil, fault.WithNext(fmt.Errorf("%s has several dev containers: %s", typed, strings.Join(names, ", ")),
			"Choose one with --container.")
	}
	target, err := m.FindContainer(ctx, names[0])
	if err == nil && target.Type != Devcontainer {
		err = fault.WithNext(
			fmt.Errorf("the workspace of %s at %s is not a folder on this machine, so it cannot be saved", names[0], containers.Host()),
			"Use --container %s to save the container without it.", names[0])
	}
	return target, err
}

// notCovered names each writable mount that a restore leaves as it finds it.
func (t *Target) notCovered() (mounts []string) {
	for _, mount := range t.container.Mounts {
		source := hostFolder(mount)
		mayOverlap := source != "" && t.Folder != ""
		switch {
		case !mount.RW:
		case mount.Type == "tmpfs" && slices.Contains(t.container.TmpfsMounts(), mount.Destination):
			// It is named below.
		case mayOverlap && disk.Within(source, t.Folder):
			// It is saved with the workspace.
		case mayOverlap && disk.Within(t.Folder, source):
			mounts = append(mounts, fmt.Sprintf("%s (bind of %s), apart from the workspace", mount.Destination, mount.Source))
		default:
			kind := strings.TrimSpace(mount.Type + " " + cmp.Or(mount.Name, mount.Source))
			mounts = append(mounts, fmt.Sprintf("%s (%s)", mount.Destination, kind))
		}
	}
	for _, destination := range t.container.TmpfsMounts() {
		mounts = append(mounts, destination+" (tmpfs, which a restore empties)")
	}
	slices.Sort(mounts)
	return mounts
}
