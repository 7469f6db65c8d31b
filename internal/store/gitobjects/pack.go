package gitobjects

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/zlib"
)

// addBlobs stores files in the mirror, and returns their object names.
// It hands git a finished pack, because git's own compression is much slower than ours.
func (m *mirror) addBlobs(ctx context.Context, anyOID string, files []NewFile) (oids []string, err error) {
	stream, feed := io.Pipe()
	written := make(chan error, 1)
	go func() {
		var err error
		oids, err = writePack(feed, anyOID, files)
		written <- err
		feed.CloseWithError(err)
	}()
	call := m.call("index-pack", "--stdin")
	call.Stdin = stream
	_, err = m.remote.Git.Output(ctx, call)
	_ = stream.Close()
	if writeErr := <-written; writeErr != nil && !errors.Is(writeErr, io.ErrClosedPipe) {
		return nil, writeErr
	}
	return oids, err
}

// packedBlob is one entry of a pack, as gitformat-pack has it: type and size, then a zlib stream.
type packedBlob struct {
	oid   string
	entry []byte
	err   error
}

func packBlob(compressor *zlib.Writer, anyOID string, file NewFile) packedBlob {
	const blobType, more = 3 << 4, 0x80
	content, err := file.Content()
	if err != nil {
		return packedBlob{err: err}
	}
	header := append(make([]byte, 0, len(content)/2+32), blobType|byte(len(content)&0xf))
	if rest := uint64(len(content) >> 4); rest > 0 {
		header[0] |= more
		header = binary.AppendUvarint(header, rest)
	}
	entry := bytes.NewBuffer(header)
	compressor.Reset(entry)
	_, err = compressor.Write(content)
	err = cmp.Or(err, compressor.Close())
	return packedBlob{blobName(anyOID, content), entry.Bytes(), err}
}

// writePack writes files as a git pack, and returns their object names. It compresses a few files ahead, while git reads.
func writePack(to io.Writer, anyOID string, files []NewFile) (oids []string, err error) {
	packed, stop := make(chan packedBlob, 4), make(chan struct{})
	defer close(stop)
	go func() {
		compressor, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed)
		for _, file := range files {
			select {
			case packed <- packBlob(compressor, anyOID, file):
			case <-stop:
				return
			}
		}
	}()
	checksum := hashLike(anyOID)
	stream := io.MultiWriter(to, checksum)
	_, err = stream.Write(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(files))))
	for err == nil && len(oids) < len(files) {
		blob := <-packed
		oids, err = append(oids, blob.oid), blob.err
		if err == nil {
			_, err = stream.Write(blob.entry)
		}
	}
	if err == nil {
		_, err = to.Write(checksum.Sum(nil))
	}
	return oids, err
}
