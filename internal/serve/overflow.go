package serve

import (
	"bytes"
	"io"
	"net/http"
	"os"

	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/base/disk"
)

// mostInMemory is how much of an overflow stays in memory.
const mostInMemory = 512 << 10

// overflow is a buffer that moves to a file once it is large, so that a slow client or a long answer costs disk and not memory.
// Close it afterwards.
type overflow struct {
	folder string
	size   int64
	memory []byte
	file   *os.File
}

func (o *overflow) Write(p []byte) (written int, err error) {
	if o.file == nil && len(o.memory)+len(p) <= mostInMemory {
		o.memory, o.size = append(o.memory, p...), o.size+int64(len(p))
		return len(p), nil
	}
	if o.file == nil {
		err = o.moveToFile()
	}
	if err == nil {
		written, err = o.file.Write(p)
	}
	o.size += int64(written)
	if err != nil {
		return written, refuse(http.StatusServiceUnavailable, api.CodeUnavailable, "the server cannot write to its cache folder: %w", err)
	}
	return written, nil
}

func (o *overflow) moveToFile() (err error) {
	// The cache may be deleted at any time.
	err = os.MkdirAll(o.folder, disk.DirMode)
	if err == nil {
		o.file, err = os.CreateTemp(o.folder, disk.PartialPattern)
	}
	if err != nil {
		return err
	}
	// Without a name, it leaves nothing behind a killed server. Windows allows this only once it is closed.
	_ = os.Remove(o.file.Name())
	_, err = o.file.Write(o.memory)
	o.memory = nil
	return err
}

// section returns a reader of what was written from start up to end.
func (o *overflow) section(start, end int64) *io.SectionReader {
	if o.file != nil {
		return io.NewSectionReader(o.file, start, end-start)
	}
	return io.NewSectionReader(bytes.NewReader(o.memory), start, end-start)
}

func (o *overflow) Close() {
	if o.file != nil {
		_ = o.file.Close()
		_ = os.Remove(o.file.Name())
	}
}
