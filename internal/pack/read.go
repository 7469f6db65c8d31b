package pack

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"sort"
	"unsafe"
)

// Reader reads a pack. It is safe for concurrent use, and needs no closing:
// its file is closed when it is collected, so a replaced pack stays readable while in use.
type Reader struct {
	content io.ReaderAt
	size    int64
	lists   map[string]list
}

type list struct {
	count int
	pages []byte
}

// Open reads the directory of the pack at path.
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

// FromBytes reads a pack that is held in memory.
func FromBytes(content []byte) (*Reader, error) {
	return newReader(bytes.NewReader(content), int64(len(content)))
}

func newReader(content io.ReaderAt, size int64) (*Reader, error) {
	reader := &Reader{content: content, size: size, lists: map[string]list{}}
	var trailer [trailerSize]byte
	if _, err := content.ReadAt(trailer[:], size-trailerSize); err != nil || binary.LittleEndian.Uint32(trailer[8:]) != magic {
		return nil, fmt.Errorf("%w: a file has no trailer", ErrDamaged)
	}
	length := int(binary.LittleEndian.Uint32(trailer[:]))
	data, err := reader.read(page{offset: size - trailerSize - int64(length), size: length, checksum: binary.LittleEndian.Uint32(trailer[4:])})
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

// Size is the pack's size in bytes.
func (r *Reader) Size() int64 { return r.size }

func (r *Reader) read(p page) ([]byte, error) {
	if p.offset < 0 || p.size < 0 || p.offset > r.size-int64(p.size) {
		return nil, fmt.Errorf("%w: a page lies outside its file", ErrDamaged)
	}
	data := make([]byte, p.size)
	if _, err := r.content.ReadAt(data, p.offset); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if checksum(data) != p.checksum {
		return nil, fmt.Errorf("%w: a checksum differs", ErrDamaged)
	}
	return data, nil
}

// Cursor reads one list, and keeps the last page so that neighbours cost no read.
// It is not safe for concurrent use.
type Cursor struct {
	reader  *Reader
	list    list
	first   int
	records [][]byte
}

// List returns a cursor on a list. A list that was never written is empty.
func (r *Reader) List(name string) *Cursor { return &Cursor{reader: r, list: r.lists[name]} }

// Len is the number of records.
func (c *Cursor) Len() int { return c.list.count }

// Record returns one record. It stays valid for ever, and must not be changed.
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
		data, err := c.reader.read(wanted)
		if err != nil {
			return err
		}
		c.first = wanted.firstRecord
		for records := Decode(data); records.More(); {
			c.records = append(c.records, records.Bytes())
		}
	}
	if index >= c.first+len(c.records) || index < c.first {
		return fmt.Errorf("%w: a record is missing", ErrDamaged)
	}
	return nil
}

// Text views bytes that never change as a string, sparing a copy of each field of each record.
func Text(immutable []byte) string { return unsafe.String(unsafe.SliceData(immutable), len(immutable)) }
