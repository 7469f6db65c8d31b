package cache

import (
	"context"
	"errors"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/spend"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/store/source"
)

// Details reads the extracts of the rows that were passed to Load. Its methods take a row's index in that slice.
// It is not safe for concurrent use: Fork it instead.
type Details struct {
	segments []*segment
	places   []place
	problems map[int]error
	cursors  [][partCount]*pagefile.Cursor
	// spendCursors borrow each segment's facts.
	spendCursors []*pagefile.Cursor
	// kinds is room for those of the ledger being read.
	kinds []spend.Charge
	// texts has lasting copies of the texts in borrowed records.
	texts map[string]string
}

// place is where a row's extract is. Its segment counts from 1, so that zero is "nowhere".
type place struct{ segment, index, group int32 }

// locate finds each row's extract in the segments. missing has the indexes of the rows without one, in order.
func locate(segments []*segment, rows []Row) (details *Details, missing []int) {
	details = &Details{segments: segments, places: make([]place, len(rows))}
	last := 0
	for i := range rows {
		// Neighbours in time were usually read together, so the search starts where the last one ended.
		for tried := range segments {
			at := (last + tried) % len(segments)
			entry, found := segments[at].find(rows[i].key)
			if found {
				details.places[i], last = place{int32(at + 1), int32(entry.index), int32(entry.group)}, at
				break
			}
		}
		if details.places[i].segment == 0 {
			missing = append(missing, i)
		}
	}
	return details.Fork(), missing
}

// Fork returns the same details for another goroutine.
func (d *Details) Fork() *Details {
	return &Details{
		segments: d.segments, places: d.places, problems: d.problems, cursors: make([][partCount]*pagefile.Cursor, len(d.segments)),
	}
}

// Only returns the details of some of the rows, which must have no Problem. They are numbered anew, in the order given.
func (d *Details) Only(rows []int) *Details {
	only := &Details{segments: d.segments, places: make([]place, len(rows))}
	for i, row := range rows {
		only.places[i] = d.places[row]
	}
	return only.Fork()
}

// Problem returns the error that kept a row's checkpoint from being read, or nil. A row with a problem has no details.
func (d *Details) Problem(row int) error { return d.problems[row] }

func (d *Details) part(row, part int) ([]byte, error) {
	at := d.places[row]
	cursor := &d.cursors[at.segment-1][part]
	if *cursor == nil && part == ledgerPart {
		*cursor = d.segments[at.segment-1].file.Borrow(partLists[part])
	} else if *cursor == nil {
		*cursor = d.segments[at.segment-1].file.List(partLists[part])
	}
	return (*cursor).Record(int(at.index))
}

func decodePart[T any](d *Details, row, part int, decode func([]byte) (T, error)) (value T, err error) {
	record, err := d.part(row, part)
	if err != nil {
		return value, err
	}
	return decode(record)
}

// Facts returns a row's role, times and tokens.
func (d *Details) Facts(row int) (Facts, error) { return decodePart(d, row, factsPart, decodeFacts) }

// SpendFacts is Facts without the model, title and checkout. It keeps no page in memory, since `cost` reads every row.
func (d *Details) SpendFacts(row int) (Facts, error) {
	if d.spendCursors == nil {
		d.spendCursors = make([]*pagefile.Cursor, len(d.segments))
	}
	at := d.places[row]
	cursor := &d.spendCursors[at.segment-1]
	if *cursor == nil {
		*cursor = d.segments[at.segment-1].file.Borrow(partLists[factsPart])
	}
	record, err := (*cursor).Record(int(at.index))
	if err != nil {
		return Facts{}, err
	}
	return decodeFactsWith(record, d.keepText, skipText)
}

// Files returns the files that a row's agent had touched.
func (d *Details) Files(row int) ([]summary.File, error) {
	return decodePart(d, row, filesPart, decodeFiles)
}

// Texts returns a row's distinct messages.
func (d *Details) Texts(row int) ([]Text, error) { return decodePart(d, row, textPart, decodeTexts) }

// Digest returns the gist of a row's checkpoint.
func (d *Details) Digest(row int) (digest.Digest, error) {
	return decodePart(d, row, digestPart, decodeDigest)
}

// MayHave reports, for each row, whether its text may hold a phrase with these signature bits.
// A search need not read the other rows. It is false for a row with a Problem.
func (d *Details) MayHave(bits []int) ([]bool, error) {
	groups, known := make([][]byte, len(d.segments)), make([]bool, len(d.segments))
	may := make([]bool, len(d.places))
	for row, at := range d.places {
		s := at.segment - 1
		if s < 0 {
			continue
		}
		if !known[s] {
			var err error
			groups[s], err = d.segments[s].groupsWith(bits)
			if err != nil {
				return nil, err
			}
			known[s] = true
		}
		may[row] = int(at.group/8) >= len(groups[s]) || groups[s][at.group/8]&(1<<(at.group%8)) != 0
	}
	return may, nil
}

// keptJSON returns a row's whole checkpoint, or nil if the cache lacks it. Only those that are slow to get again are kept.
func (d *Details) keptJSON(row int) ([]byte, error) {
	if d.places[row].segment == 0 {
		return nil, nil
	}
	packed, err := d.part(row, rawPart)
	if err != nil || len(packed) == 0 {
		return nil, err
	}
	return decompress(packed)
}

// Stored is a checkpoint as the store holds it, or the reason why it could not be read.
type Stored struct {
	ID         string
	JSON       []byte
	Checkpoint *checkpoint.Checkpoint
	Problem    error
}

// Checkpoints passes the whole checkpoint of each row to receive, one at a time, in any order.
func (v *View) Checkpoints(ctx context.Context, rows []Row, receive func(Stored) error) error {
	sink := &segmentSink{store: v.store}
	deliver := func(item source.Item) error {
		parsed, problem := item.Parse()
		if problem != nil && v.cachedOnly {
			return problem
		}
		if problem == nil && item.Costly {
			if err := sink.add(newExtract(item, parsed)); err != nil {
				return err
			}
		}
		return receive(Stored{item.ID, checkpoint.TrimBOM(item.Data), parsed, problem})
	}
	details, _ := locate(v.store.knownSegments(), rows)
	var wanted []source.Ref
	for i, row := range rows {
		data, err := details.keptJSON(i)
		if err != nil {
			return err
		}
		if data == nil {
			wanted = append(wanted, row.ref)
			continue
		}
		if err := deliver(source.Item{Ref: row.ref, Data: data}); err != nil {
			return err
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	err := errors.Join(v.store.source.Read(ctx, wanted, v.offline, deliver), sink.flush())
	if sink.written {
		v.store.mergeUnlessBusy(ctx)
	}
	return err
}
