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

// ErrNotText is wrapped by every refusal of a file for its zero bytes.
// The next step is part of the message, because callers attach steps of their own.
var ErrNotText = errors.New("not text: it holds zero bytes, as UTF-16 without a byte-order mark does; save it as UTF-8")

// TooLarge returns the error for input of more than limit bytes.
func TooLarge(limit int) error {
	return fmt.Errorf("%w: the limit is %d MB", ErrTooLarge, limit>>20)
}

// ReadAtMost reads all of r. It stops and returns ErrTooLarge as soon as it has read more than limit bytes.
func ReadAtMost(r io.Reader, limit int) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(content) > limit {
		return nil, TooLarge(limit)
	}
	return content, err
}

// ReadText returns a file as UTF-8 with LF line ends, however an editor saved it. It refuses a file with zero bytes.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := ReadAtMost(AsUTF8(file), MaxTextFile)
	switch {
	case errors.Is(err, ErrTooLarge):
		return nil, fmt.Errorf("%s is %w", path, err)
	case err != nil:
		return nil, err
	case bytes.IndexByte(content, 0) >= 0:
		return nil, fmt.Errorf("%s is %w", path, ErrNotText)
	}
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(content, []byte("\r"), []byte("\n")), nil
}

// AsUTF8 reads r in the encoding that its byte-order mark names, and drops the mark. Without one, the bytes pass unchanged.
func AsUTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
