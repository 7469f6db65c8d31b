// Package jsonl reads files of JSON lines, as agents leave them: long, growing, compressed, or cut by a crash.
package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
)

const (
	// LongestLine is four times the longest that has been reported.
	LongestLine = 64 << 20
	// StartBytes is how much of a file is looked at to tell how it begins, so that its size does not matter.
	StartBytes = 2 << 20

	firstRead  = 4 << 10
	readBuffer = 256 << 10
	// largestUnpacked keeps a small compressed file from taking hours.
	largestUnpacked = 2000 << 20
)

// ErrStop ends Each early, and is no error of it.
var ErrStop = errors.New("enough lines")

// Parse returns nil for text that is not a T. Its raw values last only as long as text.
func Parse[T any](text []byte) *T {
	parsed := new(T)
	if len(text) > LongestLine || checkpoint.Decode(text, parsed) != nil {
		return nil
	}
	return parsed
}

// Each passes on each line among the first length bytes of a file, or all if that is 0. A line lasts only until visit returns.
func Each(path string, length int64, visit func(text []byte) error) error {
	content, done, err := open(path)
	if err != nil {
		return err
	}
	defer done()
	if length > 0 {
		content = io.LimitReader(content, length)
	}
	room := rooms.Get().(*lineRoom)
	defer rooms.Put(room)
	room.reader.Reset(&growingReads{content, firstRead})
	lines := asUTF8(room.reader)
	// A crash can leave zero bytes in some lines, so a file is refused only if every line has them.
	var hasContent, hasCleanLine bool
	for text := []byte(nil); err == nil; {
		text, err = room.readLine(lines)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		hasContent = hasContent || len(bytes.TrimLeft(text, "\x00")) > 0
		hasCleanLine = hasCleanLine || bytes.IndexByte(text, 0) < 0
		switch err := visit(text); {
		case errors.Is(err, ErrStop):
			return nil
		case err != nil:
			return err
		}
	}
	if hasContent && !hasCleanLine {
		return fmt.Errorf("%s is %w", filepath.Base(path), disk.ErrNotText)
	}
	return nil
}

// asUTF8 spares a file that begins with a brace the cost of decoding.
func asUTF8(lines *bufio.Reader) *bufio.Reader {
	first, _ := lines.Peek(1)
	if string(first) == "{" {
		return lines
	}
	return bufio.NewReaderSize(disk.AsUTF8(lines), readBuffer)
}

// open unpacks a file whose name ends in .zst.
func open(path string) (content io.Reader, done func(), err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	if !strings.HasSuffix(path, ".zst") {
		return file, func() { _ = file.Close() }, nil
	}
	unpacked, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	done = func() {
		unpacked.Close()
		_ = file.Close()
	}
	return io.MultiReader(io.LimitReader(unpacked, largestUnpacked), refusal{unpacked}), done, nil
}

// refusal fails if anything is left to read.
type refusal struct{ rest io.Reader }

func (r refusal) Read(into []byte) (int, error) {
	count, err := r.rest.Read(into)
	if count > 0 {
		return 0, disk.TooLarge(largestUnpacked)
	}
	return 0, err
}

// lineRoom is the memory for reading one file.
type lineRoom struct {
	reader *bufio.Reader
	// long holds a line that does not fit the reader's buffer.
	long []byte
}

// rooms is a pool, since a capture looks at the start of every file.
var rooms = sync.Pool{New: func() any { return &lineRoom{reader: bufio.NewReaderSize(nil, readBuffer)} }}

// readLine keeps no more of a line than it takes to see that it is too long.
func (r *lineRoom) readLine(lines *bufio.Reader) ([]byte, error) {
	part, err := lines.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return part, err
	}
	r.long = append(r.long[:0], part...)
	for errors.Is(err, bufio.ErrBufferFull) {
		part, err = lines.ReadSlice('\n')
		if len(r.long) <= LongestLine {
			r.long = append(r.long, part...)
		}
	}
	return r.long, err
}

// growingReads reads little at first, which is often all that is wanted.
type growingReads struct {
	from io.Reader
	most int
}

func (g *growingReads) Read(into []byte) (int, error) {
	into = into[:min(len(into), g.most)]
	g.most = min(2*g.most, readBuffer)
	return g.from.Read(into)
}

// Opening returns the first few thousand bytes of a file's text, which tell cheaply whose it may be.
func Opening(path string) ([]byte, error) {
	const enough = 4 << 10
	content, done, err := open(path)
	if err != nil {
		return nil, err
	}
	defer done()
	opening := make([]byte, enough)
	count, err := io.ReadFull(content, opening)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if opening[0] == '{' {
		return opening[:count], nil
	}
	return io.ReadAll(io.LimitReader(disk.AsUTF8(io.MultiReader(bytes.NewReader(opening[:count]), content)), enough))
}

// HasAfter reports whether a line that is wanted stands past a length of a file. So much text that it cannot tell counts as one.
func HasAfter(path string, length int64, wanted func(text []byte) bool) bool {
	const enough = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	added, _ := io.ReadAll(io.NewSectionReader(file, length, enough))
	for text := range bytes.Lines(added) {
		if wanted(text) {
			return true
		}
	}
	return len(added) == enough
}
