package blame

import (
	"path"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/internal/session"
)

// A key is a Hash under which a store indexes work. There are keys of files, commits and subjects, which have no size,
// and a sample of an edit's lines, which finds it when its file has had another name.

func keyOf(kind, text string) Hash { return Hash(uint32(xxhash.Sum64String(kind + text))) }

// IsLine reports whether a key is the hash of a line. An index need keep only the newest few edits of such a key:
// a line that many have written says nothing of where a file came from.
func (h Hash) IsLine() bool { return h.size() > 0 }

// FileKeys returns the keys under which the edits of a file are found.
// They have only the end of its path, since the top of a session's checkout is not always known.
func FileKeys(name string) Hashes {
	folder, base := path.Split(name)
	if folder == "" {
		return Hashes{keyOf("file ", base)}
	}
	return Hashes{keyOf("file ", path.Base(folder)+"/"+base), keyOf("file ", base)}
}

// Keys returns the keys under which an edit is indexed.
func (e *Edit) Keys() Hashes {
	const sampled = 4
	keys := FileKeys(e.Path)
	if e.FromTop {
		keys = keys[:1]
	}
	var written Hashes
	for i, mark := range []byte(e.Marks) {
		if mark == markAdded {
			written = append(written, e.Lines[i])
		}
	}
	if written.size() < renamedSize {
		return keys
	}
	return append(keys, sampleOf(written, sampled)...)
}

// sampleOf picks the long lines with the smallest hashes, so that texts which share most lines share most of their samples.
func sampleOf(lines Hashes, count int) Hashes {
	const long = 20
	lines = slices.DeleteFunc(slices.Clone(lines), func(hash Hash) bool { return hash.size() < long })
	slices.SortFunc(lines, func(a, b Hash) int { return int(int64(uint32(a))>>1 - int64(uint32(b))>>1) })
	lines = slices.Compact(lines)
	return lines[:min(len(lines), count)]
}

// Keys returns the keys under which a commit is indexed.
func (m *SessionCommit) Keys() Hashes { return commitKeys(m.SHA, m.Subject) }

func commitKeys(sha, subject string) (keys Hashes) {
	if len(sha) >= shortSHA {
		keys = append(keys, keyOf("commit ", sha[:shortSHA]))
	}
	if subject != "" {
		keys = append(keys, keyOf("subject ", subject))
	}
	return keys
}

// IsOf reports whether the edit was made to a file, which is named from the top of the repository.
func (e *Edit) IsOf(name string) bool {
	endsWithName := strings.HasSuffix(e.Path, "/"+name)
	if e.FromTop {
		return e.Path == name || endsWithName && strings.Contains(name, "/")
	}
	return e.Path == name || endsWithName || strings.HasSuffix(name, "/"+e.Path)
}

func distinct(keys Hashes) Hashes {
	slices.Sort(keys)
	return slices.Compact(keys)
}

// isPlainRelative reports whether a path could start at the top of a repository.
func isPlainRelative(file string) bool {
	return !session.IsAbsPath(file) && !strings.HasPrefix(file, "..") && !strings.ContainsAny(file, "$~\x00") && file != "."
}
