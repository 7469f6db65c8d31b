package filetree

import (
	"bytes"
	"cmp"
	"io"
	"os"
)

// sparseWriter writes a new file, and leaves a hole for each block of zeros, so that a sparse file takes no more room than before.
type sparseWriter struct {
	file *os.File
	size int64
	// endsInHole says that the file is still shorter than size.
	endsInHole bool
}

var zeros [blockSize]byte

func (w *sparseWriter) Write(block []byte) (n int, err error) {
	n = len(block)
	w.endsInHole = n == blockSize && bytes.Equal(block, zeros[:])
	if !w.endsInHole {
		n, err = w.file.WriteAt(block, w.size)
	}
	w.size += int64(n)
	return n, err
}

// writeSparse fills a new file with what write writes, and closes it.
func writeSparse(file *os.File, write func(io.Writer) error) error {
	w := &sparseWriter{file: file}
	err := write(w)
	if err == nil && w.endsInHole {
		err = file.Truncate(w.size)
	}
	return cmp.Or(err, syncFile(file), file.Close())
}
