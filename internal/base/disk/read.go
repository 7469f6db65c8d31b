package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxTextFile bounds settings, prices and the other files that people write.
const MaxTextFile = 4 << 20

// ErrTooLarge is wrapped by every refusal of input past a size limit.
var ErrTooLarge = errors.New("too large")

// TooLarge is the refusal of input of more than limit bytes.
func TooLarge(limit int) error {
	return fmt.Errorf("%w: the limit is %d MB", ErrTooLarge, limit>>20)
}

// ReadAtMost reads all of r, or stops as soon as it has passed limit.
func ReadAtMost(r io.Reader, limit int) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(content) > limit {
		return nil, TooLarge(limit)
	}
	return content, err
}

// ReadText returns a file as UTF-8 with LF line ends, however an editor saved it.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := ReadAtMost(file, MaxTextFile)
	if errors.Is(err, ErrTooLarge) {
		return nil, fmt.Errorf("%s is %w", path, err)
	} else if err != nil {
		return nil, err
	}
	if content, _, err = transform.Bytes(Decoder(content), content); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return nil, fmt.Errorf("%s is not a text file in UTF-8 or UTF-16", path)
	}
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(content, []byte("\r"), []byte("\n")), nil
}

// Decoder turns text that begins with start into UTF-8 without a byte-order mark.
func Decoder(start []byte) transform.Transformer {
	unmarked := transform.Transformer(transform.Nop)
	switch {
	case len(start) < 2:
	case start[0] != 0 && start[1] == 0:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case start[0] == 0 && start[1] != 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return unicode.BOMOverride(unmarked)
}
