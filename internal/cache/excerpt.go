package cache

import (
	"cmp"
	"errors"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/blame"
	"egg-checkpoint/internal/analysis/incident"
	"egg-checkpoint/internal/analysis/relevance"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/store/source"
)

// A database keeps extracts itself. It finds the rows that a question is about, and hands them over as an excerpt:
// a small view, in memory, on which the question is finished as it is for any other store.

// ExtractVersion changes with what is extracted, and how it is encoded.
const ExtractVersion = formatFolder

// Bundle is a group of an extract's parts that are fetched together.
type Bundle int

// The bundles, from the smallest.
const (
	FactsBundle Bundle = iota
	// DetailsBundle has the files, the digest and whatever else is neither facts nor text.
	DetailsBundle
	TextsBundle
	BundleCount
)

func bundleOf(part int) Bundle {
	switch part {
	case factsPart, ledgerPart:
		return FactsBundle
	case textPart, passagesPart:
		return TextsBundle
	}
	return DetailsBundle
}

// Extract is a checkpoint's extract, in bundles. One that was not fetched is nil.
type Extract [BundleCount][]byte

// Findable is what a checkpoint can be looked up by, besides its summary.
type Findable struct {
	Facts     Facts
	Files     []summary.File
	Texts     []Text
	Passages  []relevance.Passage
	Work      blame.Work
	Sightings []incident.Sighting
}

// ExtractOf extracts a checkpoint.
func ExtractOf(c *checkpoint.Checkpoint) (extract Extract, findable Findable, err error) {
	x := newExtract(source.Item{}, c)
	signatures.Put(x.signature)
	for part, record := range x.parts {
		(*pagefile.Encoder)(&extract[bundleOf(part)]).Bytes(record)
	}
	var problems [6]error
	findable.Facts, problems[0] = decodeFacts(x.parts[factsPart])
	findable.Files, problems[1] = decodeFiles(x.parts[filesPart])
	findable.Texts, problems[2] = decodeTexts(x.parts[textPart])
	findable.Passages, problems[3] = decodePassages(x.parts[passagesPart], findable.Texts)
	findable.Work, problems[4] = decodeWork(x.parts[workPart])
	findable.Sightings, problems[5] = decodeSightings(x.parts[sightingsPart])
	return extract, findable, errors.Join(problems[:]...)
}

// Excerpted is a checkpoint of an excerpt. If its Extract has no facts, it is read from the source and extracted again.
type Excerpted struct {
	checkpoint.Summary
	// Version tells the source which checkpoint is meant. Written orders the checkpoints as they were added.
	Version string
	Written int64
	Extract Extract
}

// Excerpt returns a view of some checkpoints, whose extracts must all have the same bundles.
// Asking it for a part that was not fetched is an error, never an empty answer.
func Excerpt(from source.Source, rows []Excerpted) (*View, error) {
	rows = slices.SortedFunc(slices.Values(rows), func(a, b Excerpted) int { return cmp.Compare(a.Written, b.Written) })
	listing := &source.Listing{Entries: make([]source.Entry, len(rows))}
	for i := range rows {
		listing.Entries[i] = source.Entry{Summary: rows[i].Summary, Ref: rows[i].ref()}
	}
	store := &Store{source: from, scanned: true}
	extracted := slices.DeleteFunc(rows, func(row Excerpted) bool { return row.Extract[FactsBundle] == nil })
	for some := range slices.Chunk(extracted, maxSegmentEntries) {
		made, err := segmentOf(some)
		if err != nil {
			return nil, err
		}
		store.segments = append(store.segments, made)
	}
	catalog, err := catalogInMemory(from.Info().Store, listing)
	return &View{store: store, catalog: catalog}, err
}

func (e *Excerpted) ref() source.Ref { return source.Ref{ID: e.ID, Version: e.Version} }

// segmentOf makes a segment without signatures.
func segmentOf(rows []Excerpted) (*segment, error) {
	builder := newSegmentBuilder(0)
	for i := range rows {
		builder.keys = append(builder.keys, keyEntry{key: keyOf(rows[i].ref()), index: i})
		var bundles [BundleCount]pagefile.Decoder
		for bundle, encoded := range rows[i].Extract {
			bundles[bundle] = *pagefile.Decode(encoded)
		}
		for part, list := range builder.parts {
			bundle := &bundles[bundleOf(part)]
			if bundle.More() {
				list.Add(bundle.Bytes())
			} else if part == rawPart {
				list.Add(nil)
			}
			if bundle.Err() != nil {
				return nil, bundle.Err()
			}
		}
	}
	reader, err := pagefile.FromBytes(builder.finish())
	if err != nil {
		return nil, err
	}
	return readSegment(reader, "")
}
