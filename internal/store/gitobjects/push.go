package gitobjects

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"
)

// NewFile is a file to commit. Its content is asked for only when its turn comes, which bounds memory.
type NewFile struct {
	Path    string
	Content func() ([]byte, error)
}

// Push adds one commit on top of parent, which Tree has fetched, or "" for a new branch.
// It is never forced, so it fails if the branch has moved. The caller has the mirror to itself.
func (r *Remote) Push(ctx context.Context, parent, message string, files []NewFile) error {
	m, isMirror := r.chooseBackend(ctx).(*mirror)
	if !isMirror {
		return fault.WithNext(errors.New("a sandbox's git cannot write to the store"),
			"Deliver through `egg-checkpoint serve`, by setting GATEWAY_URL and EGG_SESSION_TOKEN.")
	}
	if parent != "" {
		return m.commitAndPush(ctx, parent, parent, message, files)
	}
	// An empty repository does not tell which hash it uses, except by refusing the other.
	var err error
	for _, anyOID := range []string{strings.Repeat("0", 40), strings.Repeat("0", 64)} {
		err = os.RemoveAll(m.folder())
		if err == nil {
			err = initBare(ctx, r.Git, m.folder(), anyOID)
		}
		if err == nil {
			err = m.commitAndPush(ctx, anyOID, "", message, files)
		}
		if !gitinfo.Said(err, "hash algorithm") {
			break
		}
	}
	return err
}

const outgoingRef = "refs/egg-checkpoint/outgoing"

func (m *mirror) commitAndPush(ctx context.Context, anyOID, parent, message string, files []NewFile) error {
	oids, err := m.addBlobs(ctx, anyOID, files)
	if err != nil {
		return err
	}
	script := fmt.Sprintf("commit %s\ncommitter egg-checkpoint <egg-checkpoint@localhost> %d +0000\ndata %d\n%s\n",
		outgoingRef, time.Now().Unix(), len(message), message)
	if parent != "" {
		script += "from " + parent + "\n"
	}
	changes := make([]string, len(files))
	for i, file := range files {
		changes[i] = fmt.Sprintf("M 644 %s %s\n", oids[i], file.Path)
	}
	commit := m.call("fast-import", "--quiet", "--force", "--done")
	commit.Stdin = strings.NewReader(script + strings.Join(changes, "") + "done\n")
	if _, err := m.remote.Git.Output(ctx, commit); err != nil {
		return err
	}
	transport, err := m.remote.transport(ctx, m.call())
	if err != nil {
		return err
	}
	// A thin pack would need the old blobs, which a blobless mirror lacks.
	push := m.call("push", "--quiet", "--no-thin", "--no-verify", "--no-signed", "--recurse-submodules=no",
		remoteName, outgoingRef+":"+BranchRef)
	push.Config = slices.Concat(transport, onlyTransfer(), []gitinfo.Setting{{Key: "pack.window", Value: "0"}})
	_, err = m.remote.Git.Output(ctx, push)
	return err
}
