package gitobjects

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
)

var errCorrupt = errors.New("git returned a damaged object")

// receiverError wraps an error of the caller's receive function, so that it is not retried as if git had failed.
type receiverError struct{ error }

func (e receiverError) Unwrap() error { return e.error }

func isReceiverError(err error) bool {
	_, ok := errors.AsType[receiverError](err)
	return ok
}

func oidLines(blobs []Blob) io.Reader {
	var lines strings.Builder
	for _, blob := range blobs {
		lines.WriteString(blob.OID + "\n")
	}
	return strings.NewReader(lines.String())
}

// readBatch reads blobs in one call, and returns those that it did not pass on, even after an error.
func readBatch(
	ctx context.Context, git gitinfo.Git, call gitinfo.Call, request Request, receive func(Content) error,
) (unread []Blob, err error) {
	call.Args, call.Stdin, call.Bulk = []string{"cat-file", "--batch", "--buffer"}, oidLines(request.Blobs), true
	rest := request.Blobs
	err = git.Stream(ctx, call, func(stdout io.Reader) error {
		for stream := bufio.NewReaderSize(stdout, 64<<10); len(rest) > 0; rest = rest[1:] {
			content, err := nextBlob(stream, rest[0].OID, request.MaxSize)
			if err != nil {
				return err
			}
			if errors.Is(content.Err, ErrAbsent) {
				unread = append(unread, rest[0])
			} else if err := receive(content); err != nil {
				return receiverError{err}
			}
		}
		return nil
	})
	return append(unread, rest...), err
}

func nextBlob(stream *bufio.Reader, oid string, maxSize int) (Content, error) {
	header, err := stream.ReadString('\n')
	if err != nil {
		return Content{}, err
	}
	fields := strings.Fields(header)
	if len(fields) == 2 && fields[1] == "missing" {
		return Content{OID: oid, Err: ErrAbsent}, nil
	}
	if len(fields) != 3 {
		return Content{}, fmt.Errorf("%w: %.80q", errCorrupt, header)
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil || size < 0 {
		return Content{}, fmt.Errorf("%w: %.80q", errCorrupt, header)
	}
	if size > maxSize {
		_, err := stream.Discard(size + 1)
		return Content{OID: oid, Err: disk.TooLarge(maxSize)}, err
	}
	data := make([]byte, size+1)
	if _, err := io.ReadFull(stream, data); err != nil {
		return Content{}, err
	}
	if !hasContent(oid, data[:size]) {
		return Content{}, fmt.Errorf("%w: %s", errCorrupt, oid)
	}
	return Content{OID: oid, Data: data[:size]}, nil
}
