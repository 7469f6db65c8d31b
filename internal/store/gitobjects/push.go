package gitobjects

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
)

// Commit is a change to the store's branch.
type Commit struct {
	// Parent is the commit that Tree has fetched, or "" for a new branch.
	Parent, Message string
	Files           []NewFile
	// Removed are the paths of files or folders to take out.
	Removed []string
	// ReplacesHistory makes it the branch's only commit.
	ReplacesHistory bool
}

// NewFile is a file to commit. Its content is asked for only when its turn comes, which bounds memory.
type NewFile struct {
	Path    string
	Content func() ([]byte, error)
	// Base, if set, returns an earlier version, or nil. Only the difference is sent
	// if that version is another file of the commit, or is at the same Path or Alias in the parent.
	Base func() []byte
	// Name and BaseName, if set, are the BlobName of each, which spares hashing a large file again.
	Name, BaseName string
	// Alias, if set, is a second path of the file. It must sort before Path, since git goes by the first that it meets.
	Alias string
}

// Push moves the branch from the commit's parent to the commit. It fails if the branch has moved, so it never
// replaces what others pushed. If the host declines, the error is a *Refusal. The caller has the mirror to itself.
// It starts no branch that strangers could read, unless PublicStore allows that.
func (r *Remote) Push(ctx context.Context, commit Commit) (pushed string, err error) {
	m, isMirror := r.chooseBackend(ctx).(*mirror)
	if !isMirror {
		return "", fault.WithNext(errors.New("a sandbox's git cannot write to the store"),
			"Deliver through `egg-checkpoint serve`, by setting GATEWAY_URL and EGG_SESSION_TOKEN.")
	}
	if commit.Parent != "" {
		return m.commitAndPush(ctx, commit.Parent, commit)
	}
	// An empty repository does not tell which hash it uses, except by refusing the other.
	for _, anyOID := range []string{strings.Repeat("0", 40), strings.Repeat("0", 64)} {
		err = os.RemoveAll(m.folder())
		if err == nil {
			err = initBare(ctx, r.Git, m.folder(), anyOID)
		}
		if err == nil {
			err = m.checkPrivate(ctx)
		}
		if err == nil {
			pushed, err = m.commitAndPush(ctx, anyOID, commit)
		}
		if !gitinfo.Said(err, "hash algorithm") {
			break
		}
	}
	return pushed, err
}

const (
	outgoingRef = "refs/egg-checkpoint/outgoing"
	// outgoingPack holds the files of the commit that is being pushed, and no longer.
	outgoingPack = "pack-outgoing"
	ourName      = "egg-checkpoint"
	ourAddress   = "egg-checkpoint@localhost"
)

func removeOutgoing(dir string) {
	for _, path := range []string{outgoingRef, "objects/pack/" + outgoingPack + ".idx", "objects/pack/" + outgoingPack + ".pack"} {
		_ = os.Remove(filepath.Join(dir, path))
	}
}

func (m *mirror) commitAndPush(ctx context.Context, anyOID string, commit Commit) (string, error) {
	defer removeOutgoing(m.folder())
	made, err := m.importCommit(ctx, anyOID, commit)
	if err == nil && commit.ReplacesHistory {
		made, err = m.commitAgain(ctx, commit, ourIdentity())
	}
	if err != nil {
		return "", err
	}
	made, err = m.signIfWanted(ctx, commit, made, func(made string) error { return m.push(ctx, commit, made) })
	if err != nil {
		return "", err
	}
	// The next write then need not fetch this commit. If that fails, it does.
	if m.cutHistoryAt(made) == nil {
		_ = disk.Replace(filepath.Join(m.folder(), BranchRef), []byte(made+"\n"))
	}
	return made, nil
}

// cutHistoryAt tells git that the mirror has nothing older than a commit.
func (m *mirror) cutHistoryAt(commit string) error {
	return disk.Replace(filepath.Join(m.folder(), "shallow"), []byte(commit+"\n"))
}

// importCommit makes the commit in the mirror, at outgoingRef, and returns its name.
func (m *mirror) importCommit(ctx context.Context, anyOID string, commit Commit) (string, error) {
	oids, err := writePack(filepath.Join(m.folder(), "objects", "pack", outgoingPack), anyOID, commit.Files)
	if err != nil {
		return "", err
	}
	var script strings.Builder
	fmt.Fprintf(&script, "commit %s\nmark :1\ncommitter %s <%s> %d +0000\n", outgoingRef, ourName, ourAddress, time.Now().Unix())
	fmt.Fprintf(&script, "data %d\n%s\n", len(commit.Message), commit.Message)
	if commit.Parent != "" {
		fmt.Fprintf(&script, "from %s\n", commit.Parent)
	}
	for _, path := range commit.Removed {
		fmt.Fprintf(&script, "D %s\n", path)
	}
	for i, file := range commit.Files {
		fmt.Fprintf(&script, "M 644 %s %s\n", oids[i], file.Path)
		if file.Alias != "" {
			fmt.Fprintf(&script, "M 644 %s %s\n", oids[i], file.Alias)
		}
	}
	call := m.call("fast-import", "--quiet", "--force", "--done")
	call.Stdin = strings.NewReader(script.String() + "\nget-mark :1\ndone\n")
	call.Config = []gitinfo.Setting{{Key: "fastimport.unpackLimit", Value: "0"}}
	return m.remote.Git.Line(ctx, call)
}

// commitAgain makes another commit with the files of outgoingRef, in the way that `as` has settings and arguments for.
func (m *mirror) commitAgain(ctx context.Context, commit Commit, as gitinfo.Call) (string, error) {
	call := m.call(slices.Concat([]string{"commit-tree", "-m", commit.Message}, as.Args, []string{outgoingRef + "^{tree}"})...)
	if commit.Parent != "" && !commit.ReplacesHistory {
		call.Args = append(call.Args, "-p", commit.Parent)
	}
	call.Config, call.Env = as.Config, append(call.Env, as.Env...)
	return m.remote.Git.Line(ctx, call)
}

func ourIdentity() gitinfo.Call {
	return gitinfo.Call{Args: []string{"--no-gpg-sign"}, Env: []string{
		"GIT_AUTHOR_NAME=" + ourName, "GIT_AUTHOR_EMAIL=" + ourAddress, "GIT_COMMITTER_NAME=" + ourName, "GIT_COMMITTER_EMAIL=" + ourAddress,
	}}
}

// packing returns the settings with which git sends our deltas as they are, finds those of trees, and loads no large file.
func packing() []gitinfo.Setting {
	return []gitinfo.Setting{{Key: "pack.window", Value: "2"}, {Key: "pack.depth", Value: "50"}, {Key: "core.bigFileThreshold", Value: "1m"}}
}

// plainPush undoes what people set for pushing their own branches. A push option may open a merge request, or be refused.
func plainPush() []gitinfo.Setting {
	return []gitinfo.Setting{{Key: "push.pushOption"}, {Key: "push.negotiate", Value: "false"}, {Key: "push.followTags", Value: "false"}}
}

func (m *mirror) push(ctx context.Context, commit Commit, made string) error {
	transport, err := m.remote.transport(ctx, m.call())
	if err != nil {
		return err
	}
	call := m.call("push", "--quiet", "--thin", "--no-verify", "--no-signed", "--recurse-submodules=no")
	if commit.ReplacesHistory {
		// Only from a shallow repository does git leave out the files of a commit that is no parent, and the mirror lacks those.
		if err := m.cutHistoryAt(commit.Parent); err != nil {
			return err
		}
		call.Args = append(call.Args, "--force-with-lease="+BranchRef+":"+commit.Parent)
	}
	call.Args = append(call.Args, remoteName, made+":"+BranchRef)
	call.Config = slices.Concat(transport, onlyTransfer(), packing(), plainPush())
	send := func() error {
		_, err := m.remote.Git.Output(ctx, call)
		return asRefusal(err)
	}
	if host, isHere := m.remote.hostHere(); isHere {
		return host.receive(ctx, func() error {
			// Whatever keeps the packs from being linked, such as another disk, a push either overcomes or explains.
			if commit.Parent == "" && m.canHandOver(ctx, host, made) && m.handOver(ctx, host, made) == nil {
				return nil
			}
			return send()
		})
	}
	return send()
}
