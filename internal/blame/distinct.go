package blame

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Seen remembers edits and commits, since each checkpoint of a session repeats those of the one before.
type Seen map[uint64]bool

// New returns the part of a writer's work that has not been seen, and remembers it.
func (seen Seen) New(writer SessionWork) (work Work) {
	// One call may make the same change in several places, so an identity includes its number among its equals.
	equals := map[uint64]uint64{}
	isNew := func(description []byte) bool {
		identity := xxhash.Sum64(fmt.Appendf(description, "\x00%s\x00%s", writer.SessionID, writer.Repo))
		equals[identity]++
		identity += equals[identity]
		wasSeen := seen[identity]
		seen[identity] = true
		return !wasSeen
	}
	for _, edit := range writer.Edits {
		if isNew(fmt.Appendf(edit.Lines.Bytes(), "%s %d %s", edit.Removed.Bytes(), edit.At, edit.Path)) {
			work.Edits = append(work.Edits, edit)
		}
	}
	for _, made := range writer.Commits {
		if isNew(fmt.Appendf(nil, "%s %d %s", made.SHA, made.At, made.Subject)) {
			work.Commits = append(work.Commits, made)
		}
	}
	return work
}

// Distinct sorts writers from the newest checkpoint, and leaves each edit and commit in the first that has it.
func Distinct(writers []SessionWork) []SessionWork {
	slices.SortStableFunc(writers, func(a, b SessionWork) int { return cmp.Compare(b.CreatedAt, a.CreatedAt) })
	seen := Seen{}
	for i := range writers {
		writers[i].Work = seen.New(writers[i])
	}
	return slices.DeleteFunc(writers, func(w SessionWork) bool { return len(w.Edits)+len(w.Commits) == 0 })
}
