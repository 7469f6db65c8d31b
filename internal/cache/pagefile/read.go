package pagefile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"sort"
	"sync"
	"unsafe"
)

// Reader reads a page file. It is safe for concurrent use, and needs no closing:
// the garbage collector closes the file, so one that was replaced stays readable while in use.
type Reader struct {
	content io.ReaderAt
	size    int64
	lists   map[string]list
	// retained, if set, has the records of each page that was read, by its offset.
	retained *sync.Map
}

// Retain keeps every page in memory once it is read. Call it before any use.
func (r *Reader) Retain() { r.retained = &sync.Map{} }

type list struct {
	count int
	pages []byte
}

// Open reads the directory of the page file at path.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	reader, err := newReader(file, info.Size())
	if err != nil {
		_ = file.Close()
	}
	return reader, err
}

// FromBytes reads a page file that is held in memory.
func FromBytes(content []byte) (*Reader, error) {
	return newReader(bytes.NewReader(content), int64(len(content)))
}

func newReader(content io.ReaderAt, size int64) (*Reader, error) {
	reader := &Reader{content: content, size: size, lists: map[string]list{}}
	var trailer [trailerSize]byte
	_, err := content.ReadAt(trailer[:], size-trailerSize)
	if err != nil || binary.LittleEndian.Uint32(trailer[8:]) != magic {
		return nil, fmt.Errorf("%w: a file has no trailer", ErrDamaged)
	}
	length := int(binary.LittleEndian.Uint32(trailer[:]))
	directoryPage := page{offset: size - trailerSize - int64(length), size: length, checksum: binary.LittleEndian.Uint32(trailer[4:])}
	data, err := reader.read(directoryPage, nil)
	if err != nil {
		return nil, err
	}
	directory := Decode(data)
	for range directory.Items() {
		name := directory.String()
		reader.lists[name] = list{count: directory.Count(), pages: directory.Bytes()}
	}
	return reader, directory.Err()
}

// Size is the page file's size in bytes.
func (r *Reader) Size() int64 { return r.size }

// read returns a page's bytes, in room if that is large enough.
func (r *Reader) read(p page, room []byte) ([]byte, error) {
	if p.offset < 0 || p.size < 0 || p.offset > r.size-int64(p.size) {
		return nil, fmt.Errorf("%w: a page lies outside its file", ErrDamaged)
	}
	data := slices.Grow(room[:0], p.size)[:p.size]
	if _, err := r.content.ReadAt(data, p.offset); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if checksum(data) != p.checksum {
		return nil, fmt.Errorf("%w: a checksum differs", ErrDamaged)
	}
	return data, nil
}

func (r *Reader) records(p page) ([][]byte, error) {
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
	count := 0
	for d := Decode(data); d.More(); count++ {
		d.Bytes()
	}
	records, d := make([][]byte, count), Decode(data)
	for i := range records {
		records[i] = d.Bytes()
	}
	if r.retained != nil {
		r.retained.Store(p.offset, records)
	}
	return records, nil
}

// Cursor reads one list, and keeps the last page so that neighbours cost no read.
// It is not safe for concurrent use.
type Cursor struct {
	reader  *Reader
	list    list
	first   int
	records [][]byte
	// borrows says that each page is read into room, over the one before it.
	borrows bool
	room    []byte
}

// List returns a cursor on a list. A list that was never written is empty.
func (r *Reader) List(name string) *Cursor { return &Cursor{reader: r, list: r.lists[name]} }

// Borrow is List for a pass over much data. A record, and any text decoded from it, lasts only until the next is asked for.
func (r *Reader) Borrow(name string) *Cursor {
	return &Cursor{reader: r, list: r.lists[name], borrows: r.retained == nil}
}

// Len is the number of records.
func (c *Cursor) Len() int { return c.list.count }

// Record returns one record, which must not be changed. Unless it is borrowed, it stays valid for ever.
func (c *Cursor) Record(index int) ([]byte, error) {
	if index < c.first || index >= c.first+len(c.records) {
		if err := c.turnTo(index); err != nil {
			return nil, err
		}
	}
	return c.records[index-c.first], nil
}

func (c *Cursor) turnTo(index int) error {
	pages := c.list.pages
	after := sort.Search(len(pages)/pageEntrySize, func(i int) bool { return decodePage(pages, i).firstRecord > index })
	c.records = c.records[:0]
	if after > 0 {
		wanted := decodePage(pages, after-1)
		err := c.load(wanted)
		if err != nil {
			return err
		}
		c.first = wanted.firstRecord
	}
	if index >= c.first+len(c.records) || index < c.first {
		return fmt.Errorf("%w: a record is missing", ErrDamaged)
	}
	return nil
}

func (c *Cursor) load(p page) (err error) {
	if !c.borrows {
		c.records, err = c.reader.records(p)
		return err
	}
	c.room, err = c.reader.read(p, c.room)
	for d := Decode(c.room); d.More(); {
		c.records = append(c.records, d.Bytes())
	}
	return err
}

// Text returns the bytes as a string without copying them, so they must never change.
func Text(immutable []byte) string { return unsafe.String(unsafe.SliceData(immutable), len(immutable)) }
