// Package gitobjects gets at the git objects of a store's branch: through a private
// mirror, through a sandbox's restricted git, or in a repository on this machine.
package gitobjects

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
)

// BranchRef is the full name of the store's branch.
const BranchRef = "refs/heads/" + checkpoint.Branch

// Objects reads the store's branch of one repository.
type Objects interface {
	// Tip returns the branch's commit, or "" if there is no such branch.
	Tip(ctx context.Context) (string, error)
	// Tree lists the files at tip, or at a later commit if the branch has moved since.
	Tree(ctx context.Context, tip string) (Tree, error)
	// Read passes each blob to receive, one at a time, in any order.
	Read(ctx context.Context, request Request, receive func(Content) error) error
	// Prune drops our copies of what is no longer on the branch.
	Prune(ctx context.Context) error
}

// Tree is the files of a commit.
type Tree struct {
	Commit string
	Files  []File
}

// File is a blob at a path.
type File struct {
	Path string
	Blob
}

// Blob names content. Size is 0 where it is not known.
type Blob struct {
	OID  string
	Size int64
}

// Request asks for distinct blobs.
type Request struct {
	Blobs   []Blob
	MaxSize int
	Offline bool
}

// Content is a blob's data, or the reason why this one blob has none.
type Content struct {
	OID    string
	Data   []byte
	Err    error
	Costly bool
}

// ErrAbsent is the Err of a blob that an offline request would have had to download.
var ErrAbsent = errors.New("not downloaded")

// listTree lists the files of a commit. Sizes are optional, because in a blobless mirror each takes a download.
func listTree(ctx context.Context, git gitinfo.Git, call gitinfo.Call, commit string, withSizes bool) (Tree, error) {
	call.Args, call.Bulk = []string{"ls-tree", "-r", "--full-tree", commit}, true
	if withSizes {
		call.Args = []string{"ls-tree", "-r", "--full-tree", "-l", commit}
	}
	listing, err := git.Output(ctx, call)
	if err != nil {
		return Tree{}, err
	}
	tree := Tree{Commit: commit, Files: make([]File, 0, bytes.Count(listing, []byte("\n")))}
	for line := range strings.Lines(string(listing)) {
		about, path, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		fields := strings.Fields(about)
		if len(fields) < 3 || !validOID(fields[2]) {
			return Tree{}, fmt.Errorf("git ls-tree printed %.80q", line)
		}
		file := File{Path: path, Blob: Blob{OID: fields[2]}}
		if len(fields) > 3 {
			file.Size, _ = strconv.ParseInt(fields[3], 10, 64)
		}
		if fields[1] == "blob" {
			tree.Files = append(tree.Files, file)
		}
	}
	return tree, nil
}

func validOID(text string) bool {
	return (len(text) == 2*sha1.Size || len(text) == 2*sha256.Size) && strings.Trim(text, "0123456789abcdef") == ""
}

// hasContent checks a blob against its name, which git itself does not do when it reads.
func hasContent(oid string, data []byte) bool { return BlobName(oid, data) == oid }

// hashLike returns the hash function that gives names like anyOID.
func hashLike(anyOID string) hash.Hash {
	if len(anyOID) == 2*sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}

// BlobName returns the name that git gives a file's content, in a repository whose names are like anyOID.
func BlobName(anyOID string, data []byte) string {
	digest := hashLike(anyOID)
	digest.Write(fmt.Appendf(nil, "blob %d\x00", len(data)))
	digest.Write(data)
	return hex.EncodeToString(digest.Sum(nil))
}
