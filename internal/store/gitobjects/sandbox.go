package gitobjects

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
)

// Each call to a sandbox's git is a slow request that is answered from memory, so
// blobs are read in groups that are large, but bounded.
const (
	groupBytes = 16 << 20
	groupBlobs = 400
)

// sandbox reads through a git that can only fetch into the checkout, takes no standard input,
// and may change the line ends of what it prints.
type sandbox struct{ remote *Remote }

func (s *sandbox) call(args ...string) gitinfo.Call {
	return gitinfo.Call{Dir: s.remote.Checkout, Args: args, Bulk: true}
}

// ref names the ref that the store is fetched into. It is outside refs/heads and refs/remotes, so it shows in no list of branches.
func (s *sandbox) ref() string {
	store := sha256.Sum256([]byte(gitinfo.Redact(s.remote.URL)))
	return fmt.Sprintf("refs/egg-checkpoint/%x", store[:8])
}

// fetch brings the store's branch into the checkout. It takes a lock, since git fails where two fetches meet.
func (s *sandbox) fetch(ctx context.Context) error {
	if unlock, err := disk.Lock(ctx, s.remote.Dir+".lock"); err == nil {
		defer unlock()
	}
	refspec := "+" + BranchRef + ":" + s.ref()
	_, err := s.remote.Git.Output(ctx, s.call("fetch", "--quiet", "--no-tags", "--depth=1", s.remote.address(), refspec))
	return err
}

// Tree implements backend.
func (s *sandbox) Tree(ctx context.Context, tip string) (Tree, error) {
	if err := s.fetch(ctx); err != nil {
		return Tree{}, err
	}
	tree, err := listTree(ctx, s.remote.Git, s.call(), tip, true)
	if err == nil {
		return tree, nil
	}
	later, err := s.remote.Git.Line(ctx, s.call("rev-parse", "--verify", s.ref()))
	if err != nil {
		return Tree{}, err
	}
	return listTree(ctx, s.remote.Git, s.call(), later, true)
}

// Read implements backend.
func (s *sandbox) Read(ctx context.Context, request Request, receive func(Content) error) error {
	var groups [][]Blob
	var size int64
	for _, blob := range request.Blobs {
		if blob.Size > int64(request.MaxSize) {
			if err := receive(Content{OID: blob.OID, Err: disk.TooLarge(request.MaxSize)}); err != nil {
				return err
			}
			continue
		}
		if last := len(groups) - 1; last < 0 || len(groups[last]) == groupBlobs || size+blob.Size > groupBytes {
			groups, size = append(groups, nil), 0
		}
		groups[len(groups)-1], size = append(groups[len(groups)-1], blob), size+blob.Size
	}
	for _, group := range groups {
		if err := s.readGroup(ctx, group, request, receive); err != nil {
			return err
		}
	}
	return nil
}

func (s *sandbox) readGroup(ctx context.Context, group []Blob, request Request, receive func(Content) error) error {
	joined, err := s.show(ctx, group, request.MaxSize)
	if err != nil && request.Offline {
		return reportAbsent(group, receive)
	}
	if err != nil {
		// The cache may be older than this checkout.
		err = s.fetch(ctx)
		if err == nil {
			joined, err = s.show(ctx, group, request.MaxSize)
		}
		if err != nil {
			return err
		}
	}
	for _, blob := range group {
		// The wrapper drops the line ends after the last blob.
		if short := int(blob.Size) - len(joined); short > 0 && short < 64 {
			joined = append(joined, bytes.Repeat([]byte("\n"), short)...)
		}
		size := min(int(blob.Size), len(joined))
		data := joined[:size:size]
		if len(group) == 1 {
			data = joined
		} else if !hasContent(blob.OID, data) {
			// The wrapper changed some text, so the sizes no longer tell where each blob ends.
			data, err = s.show(ctx, []Blob{blob}, request.MaxSize)
			if err != nil {
				return err
			}
		}
		if err := receive(Content{OID: blob.OID, Data: data, Costly: true}); err != nil {
			return err
		}
		joined = joined[size:]
	}
	return nil
}

func (s *sandbox) show(ctx context.Context, blobs []Blob, maxSize int) (joined []byte, err error) {
	call := s.call("show")
	for _, blob := range blobs {
		call.Args = append(call.Args, blob.OID)
	}
	err = s.remote.Git.Stream(ctx, call, func(stdout io.Reader) (err error) {
		joined, err = disk.ReadAtMost(stdout, maxSize+groupBytes)
		return err
	})
	return joined, err
}

// Prune has nothing to do: the checkout's objects are not ours.
func (*sandbox) Prune(context.Context) error { return nil }
