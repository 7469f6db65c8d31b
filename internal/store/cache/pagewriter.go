package cache

import (
	"encoding/binary"
	"hash/crc32"

	"egg-checkpoint/internal/index"
)

// A page file holds named lists of records, and never changes. It is pages of records, then a directory of the pages,
// then a trailer. Each has a checksum that is verified when it is read, so damage is an error and never a wrong record.

const (
	// pageSize trades the cost of reading one record against the size of the directory.
	pageSize    = 8 << 10
	trailerSize = 12
	magic       = 0x31676765
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

type page struct {
	firstRecord int
	offset      int64
	size        int
	checksum    uint32
}

// pageWriter builds a page file in memory. The zero value is ready to use.
type pageWriter struct {
	data  []byte
	lists []*listWriter
}

// listWriter appends to one list of a page file.
type listWriter struct {
	file    *pageWriter
	name    string
	count   int
	pages   []page
	open    index.Encoder
	records int
}

// Grow reserves room for size more bytes.
func (w *pageWriter) Grow(size int) {
	if cap(w.data)-len(w.data) < size {
		w.data = append(make([]byte, 0, len(w.data)+size), w.data...)
	}
}

// Len is about the size of what has been added.
func (w *pageWriter) Len() int { return len(w.data) }

// List starts a list.
func (w *pageWriter) List(name string) *listWriter {
	list := &listWriter{file: w, name: name}
	w.lists = append(w.lists, list)
	return list
}

// Add appends a copy of record.
func (l *listWriter) Add(record []byte) {
	if len(l.open)+binary.MaxVarintLen32+len(record) > pageSize {
		l.closePage()
	}
	l.open.Bytes(record)
	l.count++
	l.records++
}

func (l *listWriter) closePage() {
	if l.records == 0 {
		return
	}
	l.pages = append(l.pages, page{l.count - l.records, int64(len(l.file.data)), len(l.open), checksum(l.open)})
	if data := l.file.data; cap(data)-len(data) < len(l.open) {
		// append grows a large slice by only a quarter, and so would copy it many times.
		l.file.Grow(len(data) + len(l.open))
	}
	l.file.data = append(l.file.data, l.open...)
	l.open, l.records = l.open[:0], 0
}

// Finish returns the file's content. The writer must not be used again.
func (w *pageWriter) Finish() []byte {
	var directory index.Encoder
	directory.Count(len(w.lists))
	for _, list := range w.lists {
		list.closePage()
		directory.String(list.name)
		directory.Count(list.count)
		directory.Bytes(encodePages(list.pages))
	}
	w.data = append(w.data, directory...)
	data := binary.LittleEndian.AppendUint32(w.data, uint32(len(directory)))
	data = binary.LittleEndian.AppendUint32(data, checksum(directory))
	return binary.LittleEndian.AppendUint32(data, magic)
}

// pageEntrySize is the size of a page's entry in the directory. It is fixed, so a reader can search entries without decoding all.
const pageEntrySize = 20

func encodePages(pages []page) []byte {
	table := make([]byte, 0, len(pages)*pageEntrySize)
	for _, p := range pages {
		table = binary.LittleEndian.AppendUint32(table, uint32(p.firstRecord))
		table = binary.LittleEndian.AppendUint64(table, uint64(p.offset))
		table = binary.LittleEndian.AppendUint32(table, uint32(p.size))
		table = binary.LittleEndian.AppendUint32(table, p.checksum)
	}
	return table
}

func decodePage(table []byte, number int) page {
	entry := table[number*pageEntrySize:]
	return page{
		firstRecord: int(binary.LittleEndian.Uint32(entry)),
		offset:      int64(binary.LittleEndian.Uint64(entry[4:])),
		size:        int(binary.LittleEndian.Uint32(entry[12:])),
		checksum:    binary.LittleEndian.Uint32(entry[16:]),
	}
}
