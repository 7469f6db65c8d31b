package serve

import (
	"cmp"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/summary"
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

// spill keeps the large fields of a list's rows out of memory until the reply is written.
type spill struct {
	overflow
	limit int64
	rows  map[string]*largeFields
}

type largeFields struct{ Files, Digest, Transcript json.Marshaler }

func newSpill(folder string) *spill {
	return &spill{overflow: overflow{folder: folder}, limit: maxReply, rows: map[string]*largeFields{}}
}

// spillRow writes a row's large fields to a temporary file, and takes them out of the row.
func (s *spill) spillRow(row *summary.Row) (err error) {
	fields := cmp.Or(s.rows[row.ID], &largeFields{})
	s.rows[row.ID] = fields
	if row.Files != nil {
		fields.Files, err = spillValue(s, row.Files)
	}
	if row.Digest != nil && err == nil {
		fields.Digest, err = spillValue(s, row.Digest)
	}
	if row.Transcript != nil && err == nil {
		fields.Transcript, err = spillValue(s, row.Transcript)
	}
	row.Files, row.Digest, row.Transcript = nil, nil, nil
	return err
}

func spillValue[T any](s *spill, value T) (json.Marshaler, error) {
	data, err := output.Marshal(value)
	if err != nil {
		return nil, err
	}
	start := s.size
	if start+int64(len(data)) > s.limit {
		return nil, tooLargeAnswer(int(s.limit))
	}
	_, err = s.Write(data)
	return spilledValue{s, start, s.size}, err
}

type spilledValue struct {
	in         *spill
	start, end int64
}

func (v spilledValue) MarshalJSON() ([]byte, error) {
	data := make([]byte, v.end-v.start)
	_, err := io.ReadFull(v.in.section(v.start, v.end), data)
	return data, err
}

// listReply is a list whose rows read their large fields back as they are written.
type listReply struct {
	Rows []replyRow `json:"checkpoints"`
	*ask.CheckpointList
	api.Marks
}

type replyRow struct {
	row   *summary.Row
	large *largeFields
}

func (s *spill) listReply(list *ask.CheckpointList) listReply {
	reply := listReply{make([]replyRow, len(list.Rows)), list, api.MarksOf(list)}
	for i := range list.Rows {
		reply.Rows[i] = replyRow{&list.Rows[i], s.rows[list.Rows[i].ID]}
	}
	return reply
}

func (r replyRow) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if r.large == nil {
		return json.MarshalEncode(encoder, r.row)
	}
	return json.MarshalEncode(encoder, struct {
		*summary.Row
		Files      json.Marshaler `json:"files,omitzero"`
		Digest     json.Marshaler `json:"digest,omitzero"`
		Transcript json.Marshaler `json:"transcript,omitzero"`
	}{r.row, r.large.Files, r.large.Digest, r.large.Transcript})
}
