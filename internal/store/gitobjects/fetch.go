package gitobjects

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"egg-checkpoint/gitinfo"
)

// quiet switches off everything that git might do besides the transfer that we ask for.
func quiet() []gitinfo.Setting {
	return []gitinfo.Setting{
		{Key: "gc.auto", Value: "0"},
		{Key: "maintenance.auto", Value: "false"},
		{Key: "core.hooksPath", Value: os.DevNull},
		{Key: "fetch.unpackLimit", Value: "1"},
		{Key: "fetch.writeCommitGraph", Value: "false"},
	}
}

// blobless makes remoteName a partial-clone remote for one call, without writing that down.
func blobless() []gitinfo.Setting {
	return []gitinfo.Setting{
		{Key: "remote." + remoteName + ".promisor", Value: "true"},
		{Key: "remote." + remoteName + ".partialclonefilter", Value: "blob:none"},
	}
}

func (p *private) fetch(ctx context.Context, stdin io.Reader, args ...string) error {
	transport, err := p.remote.transport(ctx, p.call())
	if err != nil {
		return err
	}
	call := p.call(append([]string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"}, args...)...)
	call.Stdin, call.Config = stdin, slices.Concat(transport, quiet())
	if !p.whole.Load() {
		call.Config = append(call.Config, blobless()...)
	}
	_, err = p.remote.Git.Output(ctx, call)
	return err
}

func (p *private) fetchBranch(ctx context.Context) error {
	const refspec = "+" + BranchRef + ":" + BranchRef
	err := p.fetch(ctx, nil, "--depth=1", remoteName, refspec)
	if gitinfo.Said(err, "does not support shallow") {
		return p.fetch(ctx, nil, remoteName, refspec)
	}
	return err
}

// download fetches the blobs that the mirror lacks.
func (p *private) download(ctx context.Context, blobs []Blob) error {
	return p.write(ctx, blobs[0].OID, func() error {
		err := p.fetchBlobs(ctx, blobs)
		if gitinfo.Said(err, "unadvertised object", "not our ref") && !p.whole.Swap(true) {
			return p.startOver(ctx, blobs[0].OID, func() error { return p.fetchBranch(ctx) })
		}
		return err
	})
}

func (p *private) fetchBlobs(ctx context.Context, blobs []Blob) error {
	if packCount(p.folder()) == 0 {
		if err := p.fetchBranch(ctx); err != nil {
			return err
		}
	}
	// Another process may have fetched them while we waited for the lock.
	missing, err := p.missing(ctx, blobs)
	if err != nil || len(missing) == 0 {
		return err
	}
	// An empty repository has no commit to offer, which would tell the server that we have its
	// blobs, and no damaged pack of the same name, which git would keep in place of the new one.
	incoming := &private{remote: p.remote, dir: filepath.Join(p.folder(), "incoming.git")}
	defer func() { _ = os.RemoveAll(incoming.dir) }()
	if err = os.RemoveAll(incoming.dir); err == nil {
		err = initBare(ctx, p.remote.Git, incoming.dir, blobs[0].OID)
	}
	if err == nil {
		err = incoming.fetch(ctx, oidLines(missing), "--stdin", remoteName)
	}
	if err != nil {
		return err
	}
	return movePacks(incoming.dir, p.folder())
}
