package httpserver

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/output"
)

const (
	// maxReply is all that a client reads.
	maxReply = checkpoint.MaxIndexSize
	// maxHeld bounds the files, digests and transcripts that one question, such as a brief, works on in memory.
	maxHeld = 64 << 20
)

func tooLargeAnswer(limit int) error {
	return fault.Usagef("the answer is %w: use a lower --limit, or a narrower filter", disk.TooLarge(limit))
}

// inspected is an answerer that passes each row's details to a function as they are read.
type inspected struct {
	query.Answerer
	onDetails func(*summary.Row) error
}

func (i inspected) List(ctx context.Context, request query.ListRequest) (*query.List, error) {
	request.OnDetails = i.onDetails
	return i.Answerer.List(ctx, request)
}

// holdAtMost returns a function that refuses rows once their details pass a number of bytes.
func holdAtMost(limit int) func(*summary.Row) error {
	held := 0
	return func(row *summary.Row) error {
		details, err := output.Marshal(summary.Row{Files: row.Files, Digest: row.Digest, Transcript: row.Transcript})
		held += len(details)
		if held > limit {
			return tooLargeAnswer(limit)
		}
		return err
	}
}

// shelf keeps the large parts of a list's rows as JSON, out of memory, until the reply is written.
type shelf struct {
	overflow
	limit int64
	parts map[part]span
}

// part is one key of one row.
type part struct{ id, key string }

type span struct{ start, end int64 }

// The keys of a row that can be large.
const (
	filesKey      = "files"
	digestKey     = "digest"
	transcriptKey = "transcript"
)

func newShelf(folder string) *shelf {
	return &shelf{overflow: overflow{folder: folder}, limit: maxReply, parts: map[part]span{}}
}

// take moves a row's details to the shelf. It leaves an empty transcript, which an answerer may still withdraw.
func (s *shelf) take(row *summary.Row) (err error) {
	if len(row.Files) > 0 {
		err = shelve(s, part{row.ID, filesKey}, row.Files)
		row.Files = nil
	}
	if row.Digest != nil {
		err = cmp.Or(err, shelve(s, part{row.ID, digestKey}, row.Digest))
		row.Digest = nil
	}
	if len(row.Transcript) > 0 {
		err = cmp.Or(err, shelve(s, part{row.ID, transcriptKey}, row.Transcript))
		row.Transcript = []conversation.Entry{}
	}
	return err
}

func shelve[T any](s *shelf, p part, value T) error {
	data, err := output.Marshal(value)
	if err != nil {
		return err
	}
	if s.size+int64(len(data)) > s.limit {
		return tooLargeAnswer(int(s.limit))
	}
	s.parts[p] = span{s.size, s.size + int64(len(data))}
	_, err = s.Write(data)
	return err
}

// writeList writes the reply for a list one row at a time, each with what the shelf has of it.
func (s *shelf) writeList(to io.Writer, list *query.List) error {
	const opening = `"data":{"checkpoints":[`
	rowless := *list
	rowless.Rows = []summary.Row{}
	frame, err := envelopeOf(&rowless)
	if err != nil {
		return err
	}
	// No string can hold the opening, since its quotes would be escaped.
	rowsAt := bytes.Index(frame, []byte(opening)) + len(opening)
	// Flush reports the first write that failed.
	out := bufio.NewWriter(to)
	_, _ = out.Write(frame[:rowsAt])
	for i, row := range list.Rows {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		err = s.writeRow(out, row)
		if err != nil {
			return err
		}
	}
	_, _ = out.Write(frame[rowsAt:])
	return out.Flush()
}

func (s *shelf) writeRow(out *bufio.Writer, row summary.Row) error {
	keys := []string{digestKey}
	if row.Files == nil {
		keys = append(keys, filesKey)
	}
	if _, shelved := s.parts[part{row.ID, transcriptKey}]; shelved && row.Transcript != nil {
		keys, row.Transcript = append(keys, transcriptKey), nil
	}
	data, err := output.Marshal(row)
	if err != nil {
		return err
	}
	_, _ = out.Write(data[:len(data)-len("}")])
	for _, key := range keys {
		at, shelved := s.parts[part{row.ID, key}]
		if !shelved {
			continue
		}
		_, _ = out.WriteString(`,"` + key + `":`)
		_, err = out.ReadFrom(s.section(at.start, at.end))
		if err != nil {
			return err
		}
	}
	return out.WriteByte('}')
}
