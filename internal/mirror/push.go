package mirror

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/fault"
)

// NewFile is a file to commit. Its content is asked for only when its turn comes, which bounds memory.
type NewFile struct {
	Path    string
	Content func() ([]byte, error)
}

// Push adds one commit on top of parent, which Tree has fetched, or "" for a new branch.
// It is never forced, so it fails if the branch has moved. The caller has the mirror to itself.
func (r *Remote) Push(ctx context.Context, parent, message string, files []NewFile) error {
	p, isPrivate := r.choose(ctx).(*private)
	if !isPrivate {
		return fault.WithNext(errors.New("a sandbox's git cannot write to the store"), "Deliver through `egg-checkpoint serve`, by setting GATEWAY_URL and EGG_SESSION_TOKEN.")
	}
	if parent != "" {
		return p.commitAndPush(ctx, parent, message, files)
	}
	// An empty repository does not tell which hash it uses, except by refusing the other.
	var err error
	for _, length := range []int{40, 64} {
		if err = os.RemoveAll(p.folder()); err == nil {
			err = initBare(ctx, r.Git, p.folder(), strings.Repeat("0", length))
		}
		if err == nil {
			err = p.commitAndPush(ctx, "", message, files)
		}
		if !gitinfo.Said(err, "hash algorithm") {
			break
		}
	}
	return err
}

const outgoingRef = "refs/egg-checkpoint/outgoing"

func (p *private) commitAndPush(ctx context.Context, parent, message string, files []NewFile) error {
	stream, feed := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := writeCommit(feed, parent, message, files)
		written <- err
		feed.CloseWithError(err)
	}()
	commit := p.call("fast-import", "--quiet", "--force", "--done", "--depth=0")
	// The fastest level is four times as quick, for a store that is a fifth larger.
	commit.Stdin, commit.Config = stream, []gitinfo.Setting{{Key: "pack.compression", Value: "1"}}
	_, err := p.remote.Git.Output(ctx, commit)
	_ = stream.Close()
	if writeErr := <-written; writeErr != nil && !errors.Is(writeErr, io.ErrClosedPipe) {
		return writeErr
	} else if err != nil {
		return err
	}
	transport, err := p.remote.transport(ctx, p.call())
	if err != nil {
		return err
	}
	// A thin pack would need the old blobs, which a blobless mirror lacks.
	push := p.call("push", "--quiet", "--no-thin", "--no-verify", "--no-signed", "--recurse-submodules=no", remoteName, outgoingRef+":"+BranchRef)
	push.Config = slices.Concat(transport, quiet(), []gitinfo.Setting{{Key: "pack.window", Value: "0"}})
	_, err = p.remote.Git.Output(ctx, push)
	return err
}

// writeCommit ends with "done", without which git commits nothing: a stream that is cut off is harmless.
func writeCommit(to io.Writer, parent, message string, files []NewFile) error {
	stream := bufio.NewWriter(to)
	_, _ = fmt.Fprintf(stream, "commit %s\ncommitter egg-checkpoint <egg-checkpoint@localhost> %d +0000\ndata %d\n%s\n", outgoingRef, time.Now().Unix(), len(message), message)
	if parent != "" {
		_, _ = fmt.Fprintf(stream, "from %s\n", parent)
	}
	for _, file := range files {
		content, err := file.Content()
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(stream, "M 644 inline %s\ndata %d\n", file.Path, len(content))
		if _, err := stream.Write(content); err != nil {
			return err
		}
	}
	_, _ = stream.WriteString("done\n")
	return stream.Flush()
}
