package cache

import (
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/search"
	"egg-checkpoint/internal/store"
)

// setParts gives each record, whose key is in the same place, its derived parts or its problem.
func (f *filled) setParts(records []*store.Record, keys []contentKey, want store.Want) error {
	for i := 0; i < len(records) && len(f.problems) > 0; i++ {
		records[i].Problem = f.problems[keys[i]]
	}
	for _, l := range []layer{basics, actions, details, words} {
		parts := want.Parts & layers[l].parts
		if parts == 0 {
			continue
		}
		held, err := bySegment(records, f.segments[l], keys)
		if err != nil {
			return err
		}
		var reading errgroup.Group
		for _, some := range held {
			read := func() error { return some.setParts(parts, want.Terms) }
			if len(records) >= worthAThread {
				reading.Go(read)
			} else if err := read(); err != nil {
				return err
			}
		}
		if err := reading.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// worthAThread is how many records take longer to read than a thread takes to start.
const worthAThread = 1000

// heldRecords are those that one segment has.
type heldRecords struct {
	segment *segment
	records []heldRecord
}

type heldRecord struct {
	*store.Record
	inSegment int
}

// bySegment leaves out the records with a problem.
func bySegment(records []*store.Record, segments []*segment, keys []contentKey) ([]heldRecords, error) {
	held := make([]heldRecords, len(segments))
	for i, at := range locate(segments, keys) {
		if records[i].Problem != nil {
			continue
		}
		if at.segment < 0 {
			return nil, fmt.Errorf("%w: it has lost a checkpoint", index.ErrDamaged)
		}
		h := &held[at.segment]
		if h.records == nil {
			h.segment = segments[at.segment]
			h.records = make([]heldRecord, 0, min(len(records), h.segment.len()))
		}
		h.records = append(h.records, heldRecord{records[i], at.number})
	}
	return slices.DeleteFunc(held, func(h heldRecords) bool { return h.records == nil }), nil
}

func (h heldRecords) setParts(parts index.Parts, terms []string) error {
	// In this order, no page is read twice.
	slices.SortFunc(h.records, func(a, b heldRecord) int { return a.inSegment - b.inSegment })
	if parts.Has(index.Charges) {
		lender := &chargeLender{h.segment.file.List(partList(index.WithCharges)), h.segment.file.List(partList(index.WithDailyCharges))}
		for _, r := range h.records {
			if !r.Loaded().Has(index.Charges) {
				r.SetChargeLender(lender, r.inSegment)
			}
		}
	}
	for part := range (parts &^ index.Charges).Each() {
		if err := h.setPart(part); err != nil {
			return err
		}
	}
	if !parts.Has(index.Words) {
		return nil
	}
	return h.countTerms(terms)
}

// chargeLender is the index.Lender of one segment.
type chargeLender struct{ all, daily *listReader }

func (l *chargeLender) Lend(part index.Parts, number int, use func([]byte) error) error {
	if part == index.WithDailyCharges {
		return l.daily.Lend(number, use)
	}
	return l.all.Lend(number, use)
}

func (h heldRecords) setPart(part index.Parts) error {
	list := h.segment.file.List(partList(part))
	for _, r := range h.records {
		if r.Loaded().Has(part) {
			continue
		}
		data, err := list.Record(r.inSegment)
		if err == nil {
			err = r.Set(part, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h heldRecords) countTerms(terms []string) error {
	keys := make([]index.Key, len(terms))
	for i, term := range terms {
		keys[i] = index.TermKey(term)
	}
	byNumber := make([]*store.Record, h.segment.len())
	for _, r := range h.records {
		byNumber[r.inSegment] = r.Record
	}
	return eachPosting(h.segment.file, keys, len(byNumber), func(key index.Key, p posting) {
		r := byNumber[p.number]
		if r == nil {
			return
		}
		if r.Counts == nil {
			r.Counts = make([]search.Counts, len(keys))
		}
		r.Counts[slices.Index(keys, key)] = p.counts
	})
}
