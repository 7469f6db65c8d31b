package transfer

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/publish"
	"egg-checkpoint/internal/store/source"
)

// Files is a folder or a git branch, as an Origin. It is read at one state.
type Files struct {
	Source source.Source

	// entries is nil until the store has been listed.
	entries   []source.Entry
	summaries map[string]jsontext.Value
	keys      map[string]jsontext.Value
}

// Name implements Origin.
func (f *Files) Name() string { return f.Source.Info().Store }

// Size implements Origin. A file that the index lacks is copied too, and a summary without a file is reported.
func (f *Files) Size(ctx context.Context) (int, error) {
	if f.entries != nil {
		return len(f.entries), nil
	}
	listing, err := list(ctx, f.Source)
	if err != nil {
		return 0, err
	}
	f.entries = append([]source.Entry{}, listing.Entries...)
	for _, ref := range listing.Unlisted {
		f.entries = append(f.entries, source.Entry{Ref: ref})
	}
	text, err := indexOf(ctx, f.Source, listing.Head)
	// Where the index is damaged, the summaries are made from the files.
	index, _ := layout.OpenIndex(text)
	f.summaries, f.keys = map[string]jsontext.Value{}, index.ForeignKeys()
	for _, stored := range slices.Backward(index.Summaries) {
		summary, _ := checkpoint.ParseSummary(stored)
		f.summaries[summary.ID] = stored
	}
	return len(f.entries), err
}

func list(ctx context.Context, from source.Source) (*source.Listing, error) {
	head, err := from.Head(ctx)
	if err != nil {
		return nil, err
	}
	return from.List(ctx, head)
}

func indexOf(ctx context.Context, from source.Source, head string) ([]byte, error) {
	switch kind := from.(type) {
	case source.Folder:
		raw, err := kind.Raw(ctx, head)
		return raw.Index, err
	case source.Git:
		raw, err := kind.Tree(ctx, head)
		if err == nil {
			err = kind.ReadIndex(ctx, &raw)
		}
		return raw.Index, err
	}
	return nil, errors.ErrUnsupported
}

// IndexKeys implements Origin.
func (f *Files) IndexKeys(ctx context.Context) (map[string]jsontext.Value, error) {
	_, err := f.Size(ctx)
	return f.keys, err
}

// Export implements Origin.
func (f *Files) Export(ctx context.Context, receive func(Stored) error) error {
	// A source gives files in any order, so this many are in memory at once.
	const atOnce = 250
	_, err := f.Size(ctx)
	var others, markers []source.Ref
	for i := range f.entries {
		if entry := &f.entries[i]; entry.Summary.IsMarker() {
			markers = append(markers, entry.Ref)
		} else {
			others = append(others, entry.Ref)
		}
	}
	for refs := range slices.Chunk(append(others, markers...), atOnce) {
		items := make(map[string]source.Item, len(refs))
		err = f.Source.Read(ctx, refs, false, func(item source.Item) error {
			items[item.ID] = item
			return nil
		})
		for i := 0; i < len(refs) && err == nil; i++ {
			err = receive(Stored{items[refs[i].ID], f.summaries[refs[i].ID]})
		}
		if err != nil {
			break
		}
	}
	return err
}

// WrittenFiles is a folder or a git branch, as a Target. What was written is read back as any reader would read it.
type WrittenFiles struct {
	*publish.Store
	Source source.Source
}

// Fetch implements Target. A checkpoint counts as there only with both its file and its summary.
func (w WrittenFiles) Fetch(ctx context.Context, ids []string, receive func(source.Item) error) error {
	listing, err := list(ctx, w.Source)
	if errors.Is(err, source.ErrNoStore) {
		return nil
	}
	if err != nil {
		return err
	}
	if listing.Rebuilt != "" {
		// Adding to it says what is wrong with the index, or mends one that a killed copy left empty.
		return nil
	}
	ids = slices.Sorted(slices.Values(ids))
	var refs []source.Ref
	for _, entry := range listing.Entries {
		if _, wanted := slices.BinarySearch(ids, entry.Ref.ID); wanted && entry.Ref.Version != "" {
			refs = append(refs, entry.Ref)
		}
	}
	return w.Source.Read(ctx, refs, false, receive)
}
