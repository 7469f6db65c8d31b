package cache

import (
	"context"
	"os"
	"slices"

	"egg-checkpoint/internal/store/source"
)

// Segments are merged within tiers of size, so that each extract is rewritten only a few times.
const segmentsPerTier = 8

var tierEntries = []int{16, 128, maxSegmentEntries / 2}

// mergeUnlessBusy merges segments unless another process is at work on them.
func (s *Store) mergeUnlessBusy(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, briefWait/100)
	defer cancel()
	unlock, held := s.lock(ctx, "fill")
	defer unlock()
	if held {
		s.mergeSmallSegments()
	}
}

func (s *Store) mergeSmallSegments() {
	smallest := 0
	for _, largest := range tierEntries {
		tier := slices.DeleteFunc(slices.Clone(s.scanSegments()), func(other *segment) bool {
			return other.path == "" || other.len() < smallest || other.len() >= largest || other.file.Size() > maxSegmentBytes/2
		})
		if len(tier) > segmentsPerTier {
			s.rewrite(tier, func(uint64) bool { return true })
		}
		smallest = largest
	}
}

// dropRemoved deletes the cached data of checkpoints that have left the store, as after a force-push that took out a secret.
// Answers do not depend on it, since no row leads to that data any more.
func (s *Store) dropRemoved(ctx context.Context, listing *source.Listing) {
	live := make(map[uint64]bool, len(listing.Entries))
	for i := range listing.Entries {
		live[keyOf(listing.Entries[i].Ref)] = true
	}
	s.dropOtherCopies()
	s.dropRemovedWords(ctx, live)
	unlock, _ := s.lock(ctx, "fill")
	defer unlock()
	affected := slices.DeleteFunc(slices.Clone(s.scanSegments()), func(other *segment) bool {
		for i := range other.len() {
			if !live[other.entry(i).key] {
				return false
			}
		}
		return true
	})
	s.removeWorkIndex()
	s.rewrite(affected, func(key uint64) bool { return live[key] })
	if pruner, ok := s.source.(source.Pruner); ok {
		_ = pruner.Prune(ctx)
	}
}

// rewrite replaces segments with new ones that hold what keep selects.
// A failure loses only extracts, which are read again when they are needed.
func (s *Store) rewrite(old []*segment, keep func(key uint64) bool) {
	sink, copied := &segmentSink{store: s}, map[uint64]bool{}
	for _, from := range old {
		entries := make([]keyEntry, from.len())
		for i := range entries {
			entries[i] = from.entry(i)
		}
		slices.SortFunc(entries, func(a, b keyEntry) int { return a.index - b.index })
		details := (&Details{segments: []*segment{from}, places: make([]place, 1)}).Fork()
		for _, entry := range entries {
			if copied[entry.key] || !keep(entry.key) {
				continue
			}
			details.places[0] = place{segment: 1, index: int32(entry.index)}
			x, err := copyExtract(details, entry.key)
			if err == nil {
				copied[entry.key] = sink.add(x) == nil
			}
		}
	}
	_ = sink.flush()
	for _, replaced := range old {
		_ = os.Remove(replaced.path)
	}
	s.scanSegments()
}

// copyExtract reads back the extract of the only row of single. The signature is computed again, since segments store only groups'.
func copyExtract(single *Details, key uint64) (*extract, error) {
	x := &extract{key: key}
	for part := range x.parts {
		var err error
		x.parts[part], err = single.part(0, part)
		if err != nil {
			return nil, err
		}
	}
	texts, err := decodeTexts(x.parts[textPart])
	if err != nil {
		return nil, err
	}
	others, err := single.OtherPassages(0)
	x.sign(texts, others)
	return x, err
}
