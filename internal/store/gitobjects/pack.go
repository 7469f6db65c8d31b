package gitobjects

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"os"
	"slices"

	"github.com/klauspost/compress/zlib"

	"egg-checkpoint/internal/base/disk"
)

// The types of entries in a pack.
const (
	wholeBlob   = 3
	deltaByName = 7
)

// packWriter writes a pack and its index, as gitformat-pack has them. Git pushes the entries just as they are,
// so it need not compress a large file, hash it or search it for what changed, all of which it does slowly.
type packWriter struct {
	anyOID  string
	file    *os.File
	buffer  *bufio.Writer
	size    int64
	entries map[string]packEntry
	// fast compresses what is to be sent. plain only frames a base, which the receiver has already.
	fast, plain *zlib.Writer
	checksum    uint32
}

type packEntry struct {
	offset   int64
	checksum uint32
}

// writePack writes files to path.pack and path.idx, and returns their object names.
func writePack(path, anyOID string, files []NewFile) (oids []string, err error) {
	file, err := os.OpenFile(path+".pack", os.O_RDWR|os.O_CREATE|os.O_TRUNC, disk.FileMode)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	p := &packWriter{anyOID: anyOID, file: file, buffer: bufio.NewWriterSize(file, 1<<20), entries: map[string]packEntry{}}
	p.fast, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed)
	p.plain, _ = zlib.NewWriterLevel(nil, zlib.NoCompression)
	_, _ = p.Write(packHeader(0))
	for _, file := range files {
		oid, err := p.addFile(file)
		if err != nil {
			return nil, err
		}
		oids = append(oids, oid)
	}
	trailer, err := p.finish()
	if err != nil {
		return nil, err
	}
	return oids, os.WriteFile(path+".idx", p.index(trailer), disk.FileMode)
}

func packHeader(count int) []byte {
	return binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(count))
}

// Write implements io.Writer. The buffer keeps an error until it is flushed.
func (p *packWriter) Write(data []byte) (int, error) {
	p.size += int64(len(data))
	p.checksum = crc32.Update(p.checksum, crc32.IEEETable, data)
	return p.buffer.Write(data)
}

func (p *packWriter) addFile(file NewFile) (oid string, err error) {
	content, err := file.Content()
	if err != nil {
		return "", err
	}
	oid = p.nameOf(content, file.Name)
	var base, delta []byte
	if file.Base != nil {
		base = file.Base()
	}
	if len(base) > 0 {
		delta = deltaOf(base, content)
	}
	if len(base) == 0 || len(delta) > len(content)*9/10 {
		return oid, p.add(oid, wholeBlob, nil, content, p.fast)
	}
	baseOID := p.nameOf(base, file.BaseName)
	baseName, _ := hex.DecodeString(baseOID)
	return oid, errors.Join(p.add(baseOID, wholeBlob, nil, base, p.plain), p.add(oid, deltaByName, baseName, delta, p.fast))
}

func (p *packWriter) nameOf(content []byte, known string) string {
	if known != "" {
		return known
	}
	return BlobName(p.anyOID, content)
}

// add writes one entry, unless the pack has that object: its type and size, a delta's base, and a zlib stream.
func (p *packWriter) add(oid string, entryType byte, baseName, data []byte, compressor *zlib.Writer) error {
	if _, has := p.entries[oid]; has {
		return nil
	}
	const more = 0x80
	header := []byte{entryType<<4 | byte(len(data)&0xf)}
	if rest := uint64(len(data) >> 4); rest > 0 {
		header[0] |= more
		header = binary.AppendUvarint(header, rest)
	}
	offset := p.size
	p.checksum = 0
	_, _ = p.Write(append(header, baseName...))
	compressor.Reset(p)
	_, err := compressor.Write(data)
	err = cmp.Or(err, compressor.Close())
	p.entries[oid] = packEntry{offset, p.checksum}
	return err
}

// finish puts the count of entries in the header, and ends the pack with its hash, which it returns.
func (p *packWriter) finish() (trailer []byte, err error) {
	if err := p.buffer.Flush(); err != nil {
		return nil, err
	}
	if _, err := p.file.WriteAt(packHeader(len(p.entries)), 0); err != nil {
		return nil, err
	}
	digest := hashLike(p.anyOID)
	if _, err := io.Copy(digest, io.NewSectionReader(p.file, 0, p.size)); err != nil {
		return nil, err
	}
	trailer = digest.Sum(nil)
	_, err = p.file.WriteAt(trailer, p.size)
	return trailer, err
}

// index returns the pack's index, in version 2.
func (p *packWriter) index(trailer []byte) []byte {
	var counts [256]uint32
	var fanOut, names, checksums, offsets, largeOffsets []byte
	for _, oid := range slices.Sorted(maps.Keys(p.entries)) {
		name, _ := hex.DecodeString(oid)
		entry := p.entries[oid]
		counts[name[0]]++
		names = append(names, name...)
		checksums = binary.BigEndian.AppendUint32(checksums, entry.checksum)
		if entry.offset <= math.MaxInt32 {
			offsets = binary.BigEndian.AppendUint32(offsets, uint32(entry.offset))
		} else {
			offsets = binary.BigEndian.AppendUint32(offsets, 1<<31|uint32(len(largeOffsets)/8))
			largeOffsets = binary.BigEndian.AppendUint64(largeOffsets, uint64(entry.offset))
		}
	}
	total := uint32(0)
	for _, count := range counts {
		total += count
		fanOut = binary.BigEndian.AppendUint32(fanOut, total)
	}
	index := bytes.Join([][]byte{[]byte("\xfftOc\x00\x00\x00\x02"), fanOut, names, checksums, offsets, largeOffsets, trailer}, nil)
	digest := hashLike(p.anyOID)
	digest.Write(index)
	return digest.Sum(index)
}
