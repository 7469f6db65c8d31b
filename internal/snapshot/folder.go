package snapshot

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/snapshot/filetree"
)

// savedFolder is a folder that a snapshot holds, and the name of its manifest.
type savedFolder struct{ path, manifest string }

// savedFolders lists a snapshot's own folder, if it has one, and then the git folder g, if that is not nil.
func (r *Record) savedFolders(g *gitDir) (folders []savedFolder) {
	if r.Manifest != "" {
		folders = append(folders, savedFolder{filepath.FromSlash(string(r.Folder)), r.Manifest})
	}
	if g != nil {
		folders = append(folders, savedFolder{g.Path, g.Manifest})
	}
	return folders
}

// folder describes a folder to save or restore. It includes the folder's newest manifest, so that unchanged files are not read.
func (m *Manager) folder(path string) filetree.Folder {
	folder := filetree.Folder{Path: path, Excluded: m.dataDir}
	// A record or a manifest that cannot be read only means that more files are read.
	records, _ := m.Records()
	for _, record := range records {
		for _, saved := range record.savedFolders(record.Git) {
			if saved.path != path {
				continue
			}
			folder.Previous, _ = m.objects.Manifest(saved.manifest)
			folder.PreviousAt = record.CreatedAt.In(time.UTC)
			if m.checkContent {
				folder.Previous = m.objects.WithStoredContent(folder.Previous)
			}
			return folder
		}
	}
	return folder
}

func (m *Manager) saveFolder(ctx context.Context, target *Target, record *Record) error {
	manifest, name, err := m.objects.Save(ctx, m.folder(target.Folder))
	if err != nil {
		return err
	}
	record.Manifest = name
	for i := range manifest {
		if manifest[i].Special() {
			record.NotCovered = append(record.NotCovered, filepath.Join(target.Folder, manifest[i].Path)+" (a socket or a device)")
		} else if !manifest[i].Mode.IsDir() {
			record.Files++
		}
	}
	if disk.Within(m.dataDir, target.Folder) {
		record.NotCovered = append(record.NotCovered, m.dataDir+" (the data folder)")
	}
	return m.saveGitDir(ctx, target, record)
}

// folderChanges lists what has changed in a snapshot's folders, by paths that are relative to its own folder.
func (m *Manager) folderChanges(ctx context.Context, record *Record) ([]Change, error) {
	changes := []Change{}
	add := func(kind, path string) {
		relative, _ := filepath.Rel(string(record.Folder), path)
		changes = append(changes, Change{filetree.Change{Kind: kind, Path: filepath.ToSlash(relative)}, InFolder})
	}
	g := m.restorableGitDir(ctx, record)
	for _, saved := range record.savedFolders(g) {
		manifest, err := m.objects.Manifest(saved.manifest)
		if err != nil {
			return nil, fmt.Errorf("cannot use %s: %w", record.ID, err)
		}
		plan, err := m.objects.Plan(ctx, m.folder(saved.path), manifest)
		if err != nil {
			return nil, err
		}
		m.warnLeftAlone(plan.LeftAlone)
		for _, change := range plan.Changes() {
			add(change.Kind, filepath.Join(saved.path, change.Path))
		}
	}
	for _, branch := range slices.Sorted(maps.Keys(m.movedBranches(ctx, g))) {
		add(filetree.Modified, filepath.Join(g.repository(), branch))
	}
	return changes, nil
}

func (m *Manager) restoreFolder(ctx context.Context, record *Record) error {
	g := m.restorableGitDir(ctx, record)
	// The branch comes first, while the git folder still shows who moved it.
	if err := m.restoreBranches(ctx, g); err != nil {
		return err
	}
	for _, saved := range record.savedFolders(g) {
		manifest, err := m.objects.Manifest(saved.manifest)
		if err != nil {
			return fmt.Errorf("cannot use %s: %w", record.ID, err)
		}
		leftAlone, err := m.objects.Restore(ctx, m.folder(saved.path), manifest)
		if err != nil {
			return err
		}
		m.warnLeftAlone(leftAlone)
	}
	return nil
}
