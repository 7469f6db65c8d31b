package gitobjects

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
)

// onlyTransfer returns the settings that switch off all that git might do besides the transfer that we ask for.
func onlyTransfer() []gitinfo.Setting {
	return []gitinfo.Setting{
		{Key: "gc.auto", Value: "0"},
		{Key: "maintenance.auto", Value: "false"},
		{Key: "core.hooksPath", Value: os.DevNull},
		{Key: "fetch.unpackLimit", Value: "1"},
		{Key: "fetch.writeCommitGraph", Value: "false"},
		// A host sends something every few seconds even while it works, so this ends only a transfer that has stalled.
		{Key: "http.lowSpeedLimit", Value: "1"},
		{Key: "http.lowSpeedTime", Value: "45"},
	}
}

// blobless returns the settings that make remoteName a partial-clone remote for one call.
func blobless() []gitinfo.Setting {
	return []gitinfo.Setting{
		{Key: "remote." + remoteName + ".promisor", Value: "true"},
		{Key: "remote." + remoteName + ".partialclonefilter", Value: "blob:none"},
	}
}

func (m *mirror) fetch(ctx context.Context, stdin io.Reader, args ...string) error {
	transport, err := m.remote.transport(ctx, m.call())
	if err != nil {
		return err
	}
	options := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"}
	call := m.call(append(options, args...)...)
	call.Stdin, call.Config = stdin, slices.Concat(transport, onlyTransfer())
	if !m.unfiltered.Load() {
		call.Config = append(call.Config, blobless()...)
	}
	_, err = m.remote.Git.Output(ctx, call)
	return err
}

func (m *mirror) fetchBranch(ctx context.Context) error {
	const refspec = "+" + BranchRef + ":" + BranchRef
	err := m.fetch(ctx, nil, "--depth=1", remoteName, refspec)
	if gitinfo.Said(err, "does not support shallow") {
		return m.fetch(ctx, nil, remoteName, refspec)
	}
	return err
}

// download fetches the blobs that the mirror lacks. A sound mirror is locked only to take them in, so a slow host holds up nobody else.
func (m *mirror) download(ctx context.Context, blobs []Blob) error {
	if packCount(m.folder()) > 0 && packCount(m.folder()) <= maxPacks {
		err := m.fetchMissing(ctx, blobs, func(incoming string) error {
			unlock, err := m.lock(ctx)
			if err != nil {
				return err
			}
			defer unlock()
			return movePacks(incoming, m.folder())
		})
		if !newMirrorMayHelp(ctx, err) {
			return err
		}
	}
	return m.write(ctx, blobs[0].OID, func() error {
		err := m.fetchBlobs(ctx, blobs)
		if gitinfo.Said(err, "unadvertised object", "not our ref") && !m.unfiltered.Swap(true) {
			return m.startOver(ctx, blobs[0].OID, func() error { return m.fetchBranch(ctx) })
		}
		return err
	})
}

// fetchBlobs fetches the blobs that the mirror lacks. The caller holds its lock.
func (m *mirror) fetchBlobs(ctx context.Context, blobs []Blob) error {
	if packCount(m.folder()) == 0 {
		if err := m.fetchBranch(ctx); err != nil {
			return err
		}
	}
	return m.fetchMissing(ctx, blobs, func(incoming string) error { return movePacks(incoming, m.folder()) })
}

// fetchMissing fetches blobs into an empty repository, and hands that to takeIn. The mirror would offer its commit, from which
// the server would conclude that we have the blobs. It may also hold a damaged pack of the same name, which git would keep.
func (m *mirror) fetchMissing(ctx context.Context, blobs []Blob, takeIn func(incoming string) error) error {
	missing, err := m.missing(ctx, blobs)
	if err != nil || len(missing) == 0 {
		return err
	}
	beside := filepath.Dir(m.folder())
	disk.SweepPartials(beside)
	dir, err := os.MkdirTemp(beside, disk.PartialPattern)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := initBare(ctx, m.remote.Git, dir, blobs[0].OID); err != nil {
		return err
	}
	incoming := &mirror{remote: m.remote, dir: dir}
	if err := incoming.fetch(ctx, oidLines(missing), "--stdin", remoteName); err != nil {
		return err
	}
	return takeIn(dir)
}
