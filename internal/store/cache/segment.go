package cache

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"sort"
	"strconv"
	"sync"

	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/search"
	"egg-checkpoint/internal/text"
)

// layer is a group of parts that are derived together. Each has segments of its own, so a question waits only for those that it reads.
type layer int

const (
	basics layer = iota
	actions
	details
	words
	// contents has the files of the checkpoints that are slow to get again.
	contents
	layerCount
)

var layers = [layerCount]struct {
	prefix string
	parts  index.Parts
}{
	{"basics-", index.Basics}, {"actions-", index.Actions}, {"details-", index.Details},
	{"words-", index.Words}, {"contents-", index.WithContent},
}

const (
	// These limit the size of a segment, which is built in memory.
	maxSegmentEntries = 2048
	maxSegmentBytes   = 8 << 20
	// Checkpoints share a signature until it covers groupText bytes, so that small ones do not cost 8 KB each.
	groupText = 12 << 10
	// A segment with less text than unindexedText gets no signatures, since reading all of it is as quick.
	unindexedText = 256 << 10
	// slicesPerRecord is how many slices share a record, so that a page does not hold thousands of tiny ones.
	slicesPerRecord = 16

	sliceList = "slices"
	// An entry is a checkpoint's key, its number in the segment, and that of its signature.
	entrySize = 12
)

// segment is a page file with one layer of some checkpoints: a list for each part, the postings of their keys,
// and the signatures of their texts. Those are transposed: slice n holds bit n of every signature,
// so a search reads only the slices of its few bits.
type segment struct {
	file *pageReader
	// path is "" for a segment that lives in memory.
	path string
	// entries are in the order of their keys, and keySum adds those up.
	entries []byte
	keySum  contentKey
}

type entry struct {
	key           contentKey
	number, group int
}

func partList(part index.Parts) string { return strconv.Itoa(part.Number()) }

func readSegment(file *pageReader, path string) (*segment, error) {
	entries, err := file.List(keyList).Record(0)
	s := &segment{file: file, path: path, entries: entries}
	for i := range s.len() {
		e := s.entry(i)
		if e.number >= s.len() {
			return nil, index.ErrDamaged
		}
		s.keySum += e.key
	}
	return s, err
}

func (s *segment) len() int { return len(s.entries) / entrySize }

func (s *segment) entry(i int) entry {
	encoded := s.entries[i*entrySize:]
	return entry{
		key:    contentKey(binary.LittleEndian.Uint64(encoded)),
		number: int(binary.LittleEndian.Uint16(encoded[8:])),
		group:  int(binary.LittleEndian.Uint16(encoded[10:])),
	}
}

func (s *segment) find(key contentKey) (entry, bool) {
	i := sort.Search(s.len(), func(i int) bool { return contentKey(binary.LittleEndian.Uint64(s.entries[i*entrySize:])) >= key })
	if i == s.len() {
		return entry{}, false
	}
	found := s.entry(i)
	return found, found.key == key
}

// addWithAnyKey adds the checkpoints that have any of some keys to a set.
func (s *segment) addWithAnyKey(set map[contentKey]bool, keys []index.Key) error {
	var has []bool
	err := eachPosting(s.file, keys, s.len(), func(_ index.Key, p posting) {
		if has == nil {
			has = make([]bool, s.len())
		}
		has[p.number] = true
	})
	for i := range has {
		if e := s.entry(i); has[e.number] {
			set[e.key] = true
		}
	}
	return err
}

// addWithBits adds the checkpoints whose signatures have all of some bits to a set.
func (s *segment) addWithBits(set map[contentKey]bool, wanted []int) error {
	records := s.file.List(sliceList)
	if records.Len() == 0 {
		wanted = nil
	}
	var groups []byte
	for _, bit := range wanted {
		record, err := records.Record(bit / slicesPerRecord)
		if err != nil {
			return err
		}
		width := len(record) / slicesPerRecord
		slice := record[bit%slicesPerRecord*width:][:width]
		if groups == nil {
			groups = slices.Clone(slice)
		} else if len(groups) != width {
			return fmt.Errorf("%w: slices differ in width", index.ErrDamaged)
		}
		for i := range groups {
			groups[i] &= slice[i]
		}
	}
	for i := range s.len() {
		if e := s.entry(i); e.group/8 >= len(groups) || groups[e.group/8]&(1<<(e.group%8)) != 0 {
			set[e.key] = true
		}
	}
	return nil
}

// signed is what was derived from one checkpoint, ready for a segment.
type signed struct {
	*index.Derived
	key       contentKey
	signature *text.Signature
	textSize  int
}

// signatures is a pool of spare signatures. At 8 KB, one is larger than all that is derived from a small checkpoint.
var signatures = sync.Pool{New: func() any { return new(text.Signature) }}

func sign(key contentKey, derived *index.Derived) signed {
	s := signed{Derived: derived, key: key}
	if len(derived.Texts) > 0 {
		s.signature = signatures.Get().(*text.Signature)
		*s.signature = text.Signature{}
	}
	for _, text := range derived.Texts {
		s.signature.Add(text)
		s.textSize += len(text)
	}
	return s
}

type segmentWriter struct {
	file     pageWriter
	parts    [index.PartCount]*listWriter
	entries  []entry
	postings postingsWriter
	// columns[c][bit] holds that bit of signatures 8c to 8c+7: small enough to stay in the processor's cache.
	columns             []*[text.SignatureBits]byte
	group               int
	groupSize, textSize int
}

func newSegmentWriter(l layer, expectedSize int) *segmentWriter {
	w := &segmentWriter{}
	w.file.Grow(expectedSize)
	for part := range layers[l].parts.Each() {
		w.parts[part.Number()] = w.file.List(partList(part))
	}
	return w
}

func (w *segmentWriter) full() bool {
	return len(w.entries) >= maxSegmentEntries || w.file.Len()+w.postings.size >= maxSegmentBytes
}

func (w *segmentWriter) add(s signed) {
	for part, list := range w.parts {
		if list != nil {
			list.Add(s.Parts[part])
		}
	}
	for i, key := range s.Keys {
		var counts search.Counts
		if s.Counts != nil {
			counts = s.Counts[i]
		}
		w.postings.add(key, posting{len(w.entries), counts})
	}
	if w.groupSize >= groupText {
		w.group, w.groupSize = w.group+1, 0
	}
	w.groupSize, w.textSize = w.groupSize+s.textSize, w.textSize+s.textSize
	w.entries = append(w.entries, entry{s.key, len(w.entries), w.group})
	if s.signature == nil {
		return
	}
	for w.group/8 >= len(w.columns) {
		w.columns = append(w.columns, new([text.SignatureBits]byte))
	}
	column, mask := w.columns[w.group/8], byte(1)<<(w.group%8)
	for i, word := range s.signature {
		for ; word != 0; word &= word - 1 {
			column[uint16(i*64+bits.TrailingZeros64(word))] |= mask
		}
	}
	signatures.Put(s.signature)
}

func (w *segmentWriter) finish() []byte {
	slices.SortFunc(w.entries, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	var entries []byte
	for _, e := range w.entries {
		entries = binary.LittleEndian.AppendUint64(entries, uint64(e.key))
		entries = binary.LittleEndian.AppendUint16(entries, uint16(e.number))
		entries = binary.LittleEndian.AppendUint16(entries, uint16(e.group))
	}
	w.file.List(keyList).Add(entries)
	w.postings.writeTo(&w.file)
	if w.textSize < unindexedText {
		return w.file.Finish()
	}
	width := len(w.columns)
	w.file.Grow(width*text.SignatureBits + 64<<10)
	list, record := w.file.List(sliceList), make([]byte, width*slicesPerRecord)
	for first := 0; first < text.SignatureBits; first += slicesPerRecord {
		for c, column := range w.columns {
			for i, eight := range column[first : first+slicesPerRecord] {
				record[i*width+c] = eight
			}
		}
		list.Add(record)
	}
	return w.file.Finish()
}

// place is where a checkpoint is among some segments. Its segment is -1 if none has it.
type place struct{ segment, number int }

func locate(segments []*segment, keys []contentKey) []place {
	places, last := make([]place, len(keys)), 0
	for i, key := range keys {
		places[i].segment = -1
		// Neighbours in time were usually read together, so the search starts where the last one ended.
		for tried := range segments {
			at := (last + tried) % len(segments)
			if e, found := segments[at].find(key); found {
				places[i], last = place{at, e.number}, at
				break
			}
		}
	}
	return places
}
