package tenant

import (
	"context"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/source"
)

// Narrow returns the part of a listing that is in the scope, with each checkpoint under the id that it was sent with.
// Its refs are read through Restoring. settled is false if a file that had to be opened could not be, as happens offline.
func (s Scope) Narrow(ctx context.Context, from source.Source, whole *source.Listing, offline bool) (
	part *source.Listing, settled bool, err error,
) {
	part = &source.Listing{Head: whole.Head}
	toOpen := slices.Clone(whole.Unlisted)
	for _, entry := range whole.Entries {
		if !s.Sees(entry.Summary.Repo) {
			continue
		}
		part.Entries = append(part.Entries, entry)
		if isAlias(entry.Ref.ID) {
			toOpen = append(toOpen, entry.Ref)
		}
	}
	found, err := readMarks(ctx, from, toOpen, offline)
	if err != nil {
		return nil, false, err
	}
	restoreIDs(part.Entries, found)

	// Damage that names no repository counts as a checkpoint that names none.
	hidden := map[string]bool{}
	for _, file := range whole.Unlisted {
		m, opened := found[file.ID]
		hidden[file.ID] = !s.Sees(m.Repo) || !opened && offline
		if !hidden[file.ID] {
			part.Unlisted = append(part.Unlisted, file)
		}
	}
	for _, rejected := range whole.Rejected {
		isHidden, hasFile := hidden[rejected.Name]
		if hasFile && !isHidden || !hasFile && s.Sees("") {
			part.Rejected = append(part.Rejected, rejected)
		}
	}
	return part, !offline || len(found) == len(toOpen), nil
}

// aliasMark joins an alias to the version of a ref, in a ref that has the id that was sent.
const aliasMark = " as "

// restoreIDs gives aliased entries their first ids back. An entry keeps its alias where the scope has that id already.
func restoreIDs(entries []source.Entry, found map[string]marks) {
	for i := range entries {
		entry := &entries[i]
		sentID := found[entry.Ref.ID].DeliveredAs
		if !checkpoint.ValidID(sentID) || slices.ContainsFunc(entries, func(other source.Entry) bool { return other.Ref.ID == sentID }) {
			continue
		}
		entry.Ref.Version += aliasMark + entry.Ref.ID
		entry.Ref.ID, entry.Summary.ID = sentID, sentID
	}
}

// Restoring is a store on a git branch that can also read the refs that Narrow makes.
type Restoring struct{ source.Git }

// Read implements source.Source. A checkpoint that is stored under an alias arrives as it was sent.
func (r Restoring) Read(ctx context.Context, refs []source.Ref, offline bool, receive func(source.Item) error) error {
	stored, asked := slices.Clone(refs), map[source.Ref]source.Ref{}
	for i, ref := range refs {
		if version, storedID, aliased := strings.Cut(ref.Version, aliasMark); aliased {
			stored[i].ID, stored[i].Version = storedID, version
			asked[stored[i]] = ref
		}
	}
	return r.Git.Read(ctx, stored, offline, func(item source.Item) error {
		ref, aliased := asked[item.Ref]
		if aliased {
			item.Ref = ref
		}
		if aliased && item.Err == nil {
			item.Data, item.Err = Restored(item.Data, ref.ID)
		}
		return receive(item)
	})
}
