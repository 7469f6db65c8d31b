package cache

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"sort"

	"egg-checkpoint/internal/analysis/phrase"
	"egg-checkpoint/internal/cache/pagefile"
)

const (
	// These limit the size of a segment, which is built in memory.
	maxSegmentEntries = 2048
	maxSegmentBytes   = 24 << 20
	// Checkpoints share a signature until it covers groupText bytes, so that small ones do not cost 8 KB each.
	groupText = 12 << 10
	// A segment with less text than unindexedText gets no signatures, since reading all of it is as quick.
	unindexedText = 256 << 10
	// slicesPerRecord is how many slices share a record, so that a page does not hold thousands of tiny ones.
	slicesPerRecord = 16

	keyList   = "keys"
	sliceList = "slices"
	// A key's entry is its hash, the checkpoint's place in the segment, and its signature's.
	keyEntrySize = 12
)

// segment is a page file of extracts. Its signatures are transposed: slice n holds bit n of every signature.
// A search then reads only the slices of its phrase's few bits.
type segment struct {
	file *pagefile.Reader
	// path is "" for a segment that lives in memory.
	path string
	keys []byte
}

type keyEntry struct {
	key          uint64
	index, group int
}

func readSegment(reader *pagefile.Reader, path string) (*segment, error) {
	keys, err := reader.List(keyList).Record(0)
	return &segment{reader, path, keys}, err
}

func (s *segment) len() int { return len(s.keys) / keyEntrySize }

func (s *segment) entry(i int) keyEntry {
	encoded := s.keys[i*keyEntrySize:]
	return keyEntry{
		key:   binary.LittleEndian.Uint64(encoded),
		index: int(binary.LittleEndian.Uint16(encoded[8:])),
		group: int(binary.LittleEndian.Uint16(encoded[10:])),
	}
}

func (s *segment) find(key uint64) (keyEntry, bool) {
	i := sort.Search(s.len(), func(i int) bool { return binary.LittleEndian.Uint64(s.keys[i*keyEntrySize:]) >= key })
	if i == s.len() {
		return keyEntry{}, false
	}
	entry := s.entry(i)
	return entry, entry.key == key
}

// groupsWith returns a bitmap of the groups whose signature has all the wanted bits. It is nil if no group can be ruled out.
func (s *segment) groupsWith(wanted []int) ([]byte, error) {
	cursor := s.file.List(sliceList)
	if cursor.Len() == 0 {
		return nil, nil
	}
	var groups []byte
	for _, bit := range wanted {
		record, err := cursor.Record(bit / slicesPerRecord)
		if err != nil {
			return nil, err
		}
		width := len(record) / slicesPerRecord
		slice := record[bit%slicesPerRecord*width:][:width]
		if groups == nil {
			groups = slices.Clone(slice)
		} else if len(groups) != width {
			return nil, fmt.Errorf("%w: slices differ in width", pagefile.ErrDamaged)
		}
		for i := range groups {
			groups[i] &= slice[i]
		}
	}
	return groups, nil
}

type segmentBuilder struct {
	writer pagefile.Writer
	parts  [partCount]*pagefile.ListWriter
	keys   []keyEntry
	// columns[c][bit] holds that bit of signatures 8c to 8c+7: small enough to stay in the processor's cache.
	columns             []*[phrase.SignatureBits]byte
	group               int
	groupSize, textSize int
}

func newSegmentBuilder(expectedSize int) *segmentBuilder {
	b := &segmentBuilder{}
	b.writer.Grow(expectedSize)
	for part, name := range partLists {
		b.parts[part] = b.writer.List(name)
	}
	return b
}

func (b *segmentBuilder) full() bool {
	return len(b.keys) >= maxSegmentEntries || b.writer.Len() >= maxSegmentBytes
}

func (b *segmentBuilder) add(x *extract) {
	for part, record := range x.parts {
		b.parts[part].Add(record)
	}
	if b.groupSize >= groupText {
		b.group, b.groupSize = b.group+1, 0
	}
	b.groupSize += x.textSize
	b.textSize += x.textSize
	b.keys = append(b.keys, keyEntry{x.key, len(b.keys), b.group})
	if b.group/8 == len(b.columns) {
		b.columns = append(b.columns, new([phrase.SignatureBits]byte))
	}
	column, mask := b.columns[b.group/8], byte(1)<<(b.group%8)
	for i, word := range x.signature {
		for ; word != 0; word &= word - 1 {
			column[uint16(i*64+bits.TrailingZeros64(word))] |= mask
		}
	}
	signatures.Put(x.signature)
	x.signature = nil
}

func (b *segmentBuilder) finish() []byte {
	slices.SortFunc(b.keys, func(x, y keyEntry) int { return cmp.Compare(x.key, y.key) })
	var keys []byte
	for _, entry := range b.keys {
		keys = binary.LittleEndian.AppendUint64(keys, entry.key)
		keys = binary.LittleEndian.AppendUint16(keys, uint16(entry.index))
		keys = binary.LittleEndian.AppendUint16(keys, uint16(entry.group))
	}
	b.writer.List(keyList).Add(keys)
	if b.textSize >= unindexedText {
		width := len(b.columns)
		b.writer.Grow(width*phrase.SignatureBits + 64<<10)
		list, record := b.writer.List(sliceList), make([]byte, width*slicesPerRecord)
		for first := 0; first < phrase.SignatureBits; first += slicesPerRecord {
			for c, column := range b.columns {
				for i, eight := range column[first : first+slicesPerRecord] {
					record[i*width+c] = eight
				}
			}
			list.Add(record)
		}
	}
	return b.writer.Finish()
}
