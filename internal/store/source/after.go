package source

import (
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
)

// Continuer is a Source that can list a state without its whole index, given the listing of an earlier one.
type Continuer interface {
	// ListAfter returns what List would.
	ListAfter(ctx context.Context, head string, earlier Earlier) (*Listing, error)
}

// Earlier is a listing that the caller has.
type Earlier struct {
	// IndexVersion is that of the listing, or "" if there is none.
	IndexVersion string
	// Listing is called only if it is of use. The result may be changed.
	Listing func() (*Listing, error)
}

// ListAfter implements Continuer. Only the summaries are taken from the earlier listing: the files are always the tree's.
func (g Git) ListAfter(ctx context.Context, head string, earlier Earlier) (*Listing, error) {
	raw, err := g.Tree(ctx, head)
	if err != nil {
		return nil, err
	}
	added, known, err := g.addedSince(ctx, raw, earlier.IndexVersion)
	if err != nil {
		return nil, err
	}
	if known {
		listing, err := earlier.Listing()
		if err == nil && listing.extend(added) {
			return raw.join(listing.Entries, slices.DeleteFunc(listing.Rejected, isUnlisted)), nil
		}
	}
	if err := g.ReadIndex(ctx, &raw); err != nil {
		return nil, err
	}
	return raw.List(ctx, g)
}

// addedSince returns the summaries that the index has gained, if the store's hints prove that nothing else in it changed.
func (g Git) addedSince(ctx context.Context, raw Raw, indexVersion string) (added []checkpoint.Summary, known bool, err error) {
	if indexVersion == "" || indexVersion == raw.IndexVersion() {
		return nil, indexVersion != "", nil
	}
	text, err := g.ReadRecent(ctx, raw)
	if err != nil {
		return nil, false, err
	}
	stored, known := layout.ParseRecent(text, raw.IndexVersion()).Since(indexVersion)
	added = make([]checkpoint.Summary, len(stored))
	for i := range stored {
		var unreadable error
		added[i], unreadable = checkpoint.ParseSummary(stored[i])
		known = known && unreadable == nil
	}
	return added, known, nil
}

// extend adds entries for summaries, and reports whether that is all that reading the new index would do.
func (l *Listing) extend(summaries []checkpoint.Summary) bool {
	ids := map[string]bool{}
	for _, summary := range summaries {
		ids[summary.ID] = true
	}
	if len(l.Entries) == 0 || len(ids) < len(summaries) || slices.ContainsFunc(l.Entries, func(e Entry) bool { return ids[e.Summary.ID] }) {
		return false
	}
	for _, summary := range summaries {
		l.Entries = append(l.Entries, Entry{Summary: summary})
	}
	return true
}
