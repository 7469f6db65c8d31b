package cache

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"sort"
	"sync"

	"egg-checkpoint/internal/index"
)

// pageReader reads a page file. It is safe for concurrent use, and needs no closing:
// the garbage collector closes the file, so one that was replaced stays readable while in use.
type pageReader struct {
	content io.ReaderAt
	size    int64
	lists   map[string]listPages
	// retained, if set, has the records of each page that was read, by its offset.
	retained *sync.Map
}

// Retain keeps every page in memory once it is read. Call it before any use.
func (r *pageReader) Retain() { r.retained = &sync.Map{} }

type listPages struct {
	count int
	pages []byte
}

// openPageFile reads the directory of the page file at path.
func openPageFile(path string) (*pageReader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	reader, err := newPageReader(file, info.Size())
	if err != nil {
		_ = file.Close()
	}
	return reader, err
}

// pageFileOf reads a page file that is held in memory.
func pageFileOf(content []byte) (*pageReader, error) {
	return newPageReader(bytes.NewReader(content), int64(len(content)))
}

func newPageReader(content io.ReaderAt, size int64) (*pageReader, error) {
	reader := &pageReader{content: content, size: size, lists: map[string]listPages{}}
	var trailer [trailerSize]byte
	_, err := content.ReadAt(trailer[:], size-trailerSize)
	if err != nil || binary.LittleEndian.Uint32(trailer[8:]) != magic {
		return nil, fmt.Errorf("%w: a file has no trailer", index.ErrDamaged)
	}
	length := int(binary.LittleEndian.Uint32(trailer[:]))
	directoryPage := page{offset: size - trailerSize - int64(length), size: length, checksum: binary.LittleEndian.Uint32(trailer[4:])}
	data, err := reader.read(directoryPage, nil)
	if err != nil {
		return nil, err
	}
	directory := index.NewDecoder(data)
	for range directory.Items() {
		name := directory.String()
		reader.lists[name] = listPages{count: directory.Count(), pages: directory.Bytes()}
	}
	return reader, directory.Err()
}

// Size is the page file's size in bytes.
func (r *pageReader) Size() int64 { return r.size }

// read uses the room of a buffer, which may be nil.
func (r *pageReader) read(p page, buffer []byte) ([]byte, error) {
	if p.offset < 0 || p.size < 0 || p.offset > r.size-int64(p.size) {
		return nil, fmt.Errorf("%w: a page lies outside its file", index.ErrDamaged)
	}
	data := slices.Grow(buffer[:0], p.size)[:p.size]
	if _, err := r.content.ReadAt(data, p.offset); err != nil {
		return nil, fmt.Errorf("%w: %w", index.ErrDamaged, err)
	}
	if checksum(data) != p.checksum {
		return nil, fmt.Errorf("%w: a checksum differs", index.ErrDamaged)
	}
	return data, nil
}

// records uses the room of an earlier result, which may be nil.
func (r *pageReader) records(p page, room [][]byte) ([][]byte, error) {
	if r.retained != nil {
		known, _ := r.retained.Load(p.offset)
		if records, ok := known.([][]byte); ok {
			return records, nil
		}
	}
	data, err := r.read(p, nil)
	if err != nil {
		return nil, err
	}
	if r.retained != nil {
		room = nil
	}
	count := 0
	for d := index.NewDecoder(data); d.More(); count++ {
		d.Bytes()
	}
	records, d := slices.Grow(room[:0], count)[:count], index.NewDecoder(data)
	for i := range records {
		records[i] = d.Bytes()
	}
	if r.retained != nil {
		r.retained.Store(p.offset, records)
	}
	return records, nil
}

// listReader reads one list, and keeps the last page so that neighbours cost no read.
// It is not safe for concurrent use.
type listReader struct {
	reader  *pageReader
	list    listPages
	first   int
	records [][]byte
}

// List returns a cursor on a list. A list that was never written is empty.
func (r *pageReader) List(name string) *listReader {
	return &listReader{reader: r, list: r.lists[name]}
}

// Len is the number of records.
func (c *listReader) Len() int { return c.list.count }

// Record returns one record, which must not be changed.
func (c *listReader) Record(number int) ([]byte, error) {
	if number < c.first || number >= c.first+len(c.records) {
		if err := c.turnTo(number); err != nil {
			return nil, err
		}
	}
	return c.records[number-c.first], nil
}

// pageOf returns the number of the page that would hold a record, or -1.
func (l listPages) pageOf(record int) int {
	return sort.Search(len(l.pages)/pageEntrySize, func(i int) bool { return decodePage(l.pages, i).firstRecord > record }) - 1
}

var errNoRecord = fmt.Errorf("%w: a record is missing", index.ErrDamaged)

func (c *listReader) turnTo(number int) error {
	room := c.records
	c.records = nil
	if at := c.list.pageOf(number); at >= 0 {
		wanted := decodePage(c.list.pages, at)
		records, err := c.reader.records(wanted, room)
		if err != nil {
			return err
		}
		c.first, c.records = wanted.firstRecord, records
	}
	if number >= c.first+len(c.records) || number < c.first {
		return errNoRecord
	}
	return nil
}

// lentPages are a few buffers for pages, which are used again.
type lentPages [32]struct {
	reader *pageReader
	holds  page
	data   []byte
}

var spareLentPages = sync.Pool{New: func() any { return new(lentPages) }}

// Lend lends a record to use. Unlike Record, it is safe for concurrent use and keeps no page.
func (c *listReader) Lend(number int, use func([]byte) error) error {
	at := c.list.pageOf(number)
	if at < 0 {
		return errNoRecord
	}
	buffers := spareLentPages.Get().(*lentPages)
	defer spareLentPages.Put(buffers)
	// The size keeps apart the pages of files that are read side by side.
	wanted, buffer := decodePage(c.list.pages, at), &buffers[(at+int(c.reader.size>>3))%len(buffers)]
	if buffer.reader != c.reader || buffer.holds != wanted {
		data, err := c.reader.read(wanted, buffer.data)
		if err != nil {
			buffer.reader = nil
			return err
		}
		buffer.reader, buffer.holds, buffer.data = c.reader, wanted, data
	}
	records := index.NewDecoder(buffer.data)
	for range number - wanted.firstRecord {
		records.Bytes()
	}
	record := records.Bytes()
	if err := records.Err(); err != nil {
		return err
	}
	return use(record)
}
