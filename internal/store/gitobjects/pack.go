package gitobjects

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"sync"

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
	anyOID   string
	file     *os.File
	buffer   *bufio.Writer
	size     int64
	entries  map[string]packEntry
	checksum uint32
}

type packEntry struct {
	offset   int64
	checksum uint32
}

// writePack writes files to path.pack and path.idx, and returns their object names.
func writePack(path, anyOID string, files []NewFile) (oids []string, err error) {
	// What a killed writer left may be linked into a store, so it must not be written over.
	_, _ = os.Remove(path+".idx"), os.Remove(path+".pack")
	file, err := os.OpenFile(path+".pack", os.O_RDWR|os.O_CREATE|os.O_EXCL, disk.FileMode)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	p := &packWriter{anyOID: anyOID, file: file, buffer: bufio.NewWriterSize(file, 1<<20), entries: map[string]packEntry{}}
	_, _ = p.Write(packHeader(0))
	oids, err = p.addFiles(files)
	if err != nil {
		return nil, err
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

// addFiles compresses files on all cores, and writes them in order. Their contents are asked for one at a time.
func (p *packWriter) addFiles(files []NewFile) (oids []string, err error) {
	// These bound the files that wait in memory.
	const mostFiles, mostBytes = 16, 16 << 20
	var waiting []*packedFile
	size := 0
	for i, file := range files {
		f := &packedFile{done: make(chan struct{})}
		content, err := file.Content()
		if err != nil {
			return nil, err
		}
		if file.Base != nil {
			f.base = file.Base()
		}
		f.weight = len(content) + len(f.base)
		go p.compress(f, file, content)
		waiting, size = append(waiting, f), size+f.weight
		for len(waiting) > 0 && (len(waiting) >= mostFiles || size >= mostBytes || i == len(files)-1) {
			first := waiting[0]
			waiting, size = slices.Delete(waiting, 0, 1), size-first.weight
			oids = append(oids, p.addPacked(first))
		}
	}
	return oids, nil
}

// packedFile is a file on its way into a pack: whole, or as a delta if it has a baseOID.
type packedFile struct {
	oid, baseOID string
	base         []byte
	// size is that of what was compressed, and weight that of all it holds until then.
	size, weight int
	compressed   bytes.Buffer
	done         chan struct{}
}

// compressors is a pool, since each takes half a megabyte.
var compressors = sync.Pool{New: func() any {
	compressor, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed)
	return compressor
}}

func (p *packWriter) compress(f *packedFile, file NewFile, content []byte) {
	defer close(f.done)
	f.oid = p.nameOf(content, file.Name)
	if len(f.base) > 0 {
		if delta := deltaOf(f.base, content); len(delta) <= len(content)*9/10 {
			content, f.baseOID = delta, p.nameOf(f.base, file.BaseName)
		}
	}
	f.size = len(content)
	f.compressed.Grow(len(content) / 3)
	compressor := compressors.Get().(*zlib.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&f.compressed)
	// Writing to memory cannot fail.
	_, _ = compressor.Write(content)
	_ = compressor.Close()
}

func (p *packWriter) addPacked(f *packedFile) (oid string) {
	<-f.done
	entryType := byte(wholeBlob)
	if f.baseOID != "" {
		entryType = deltaByName
		// The receiver has the base already, so it is only framed.
		p.add(f.baseOID, wholeBlob, "", len(f.base), func() {
			plain, _ := zlib.NewWriterLevel(p, zlib.NoCompression)
			_, _ = plain.Write(f.base)
			_ = plain.Close()
		})
	}
	p.add(f.oid, entryType, f.baseOID, f.size, func() { _, _ = f.compressed.WriteTo(p) })
	return f.oid
}

func (p *packWriter) nameOf(content []byte, known string) string {
	if known != "" {
		return known
	}
	return BlobName(p.anyOID, content)
}

// add writes one entry, unless the pack has that object: its type and size, a delta's base, and a zlib stream.
func (p *packWriter) add(oid string, entryType byte, baseOID string, size int, writeStream func()) {
	if _, has := p.entries[oid]; has {
		return
	}
	const more = 0x80
	header := []byte{entryType<<4 | byte(size&0xf)}
	if rest := uint64(size >> 4); rest > 0 {
		header[0] |= more
		header = binary.AppendUvarint(header, rest)
	}
	header, _ = hex.AppendDecode(header, []byte(baseOID))
	offset := p.size
	p.checksum = 0
	_, _ = p.Write(header)
	writeStream()
	p.entries[oid] = packEntry{offset, p.checksum}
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
