package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/relevance"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/store/tenant"
)

// derivation is the version of all that is derived from a checkpoint. Raise its number when keys, labels or sums change.
const derivation = cache.ExtractVersion + ".2"

// record is a checkpoint on its way into the tables.
type record struct {
	seq     int64
	summary checkpoint.Summary
	// storedSummary is the summary's JSON, if it came from an index. It may have keys that we do not know.
	storedSummary []byte
	content       []byte

	// derive fills in the rest.
	body    []byte
	sentID  string
	extract cache.Extract
	facts   cache.Facts
	keys    keys
	// spentFrom is the time of its first response, or else its own.
	spentFrom checkpoint.Time
}

// counters is a pool of term counters, which are quicker for the words that they have met.
var counters = sync.Pool{New: func() any { return new(relevance.Counter) }}

func (r *record) derive() error {
	c, err := source.Item{Ref: source.Ref{ID: r.summary.ID}, Data: r.content}.Parse()
	if err != nil {
		return fmt.Errorf("cannot store %s: %w", r.summary.ID, err)
	}
	if r.storedSummary == nil {
		r.storedSummary, err = layout.Stored(r.summary)
		if err != nil {
			return err
		}
	}
	var findable cache.Findable
	r.extract, findable, err = cache.ExtractOf(c)
	r.facts, r.body, r.sentID = findable.Facts, compressor().EncodeAll(r.content, nil), tenant.SentID(c.ID, r.content)
	counter, _ := counters.Get().(*relevance.Counter)
	defer counters.Put(counter)
	r.keys = keysOf(cmp.Or(r.summary.Person, checkpoint.Label(r.facts.Person)), c.Responses(), &findable, counter)
	r.spentFrom = r.summary.CreatedAt
	if responses := c.Responses(); len(responses) > 0 {
		r.spentFrom = responses[0].At
	}
	return err
}

func deriveAll(records []*record) error {
	workers := min(runtime.GOMAXPROCS(0), len(records))
	var working errgroup.Group
	for worker := range workers {
		working.Go(func() (err error) {
			for i := worker; i < len(records) && err == nil; i += workers {
				err = records[i].derive()
			}
			return err
		})
	}
	return working.Wait()
}

// table says how records become the rows of a table.
type table struct {
	name, columns string
	values        func(*record) []any
}

var tables = []table{
	{
		"egg_checkpoints",
		`seq id summary size sent_id created_at started_at spent_from spent_until forgotten session_id repo delivered_by
		commit_sha pipeline branch issue pr trigger_type status phase agent_type role program lengths extracted_by facts`,
		func(r *record) []any {
			s := &r.summary
			return []any{
				r.seq, s.ID, r.storedSummary, len(r.content), r.sentID, int64(s.CreatedAt), int64(r.facts.StartedAt),
				int64(r.spentFrom), int64(r.facts.SpentUntil(s.CreatedAt)), s.IsMarker(),
				label(s.SessionID), repoLabel(s.Repo), label(r.facts.DeliveredBy), label(strings.ToLower(string(s.CommitSHA))),
				label(s.Pipeline), label(s.Branch), int64(s.Issue), int64(s.PR),
				keywordLabel(s.Trigger), keywordLabel(s.Status), keywordLabel(s.Phase), keywordLabel(s.AgentType), keywordLabel(r.facts.Role),
				label(cmp.Or(string(s.Program), r.facts.Program)), r.keys.lengths[:], derivation, r.extract[cache.FactsBundle],
			}
		},
	},
	{
		"egg_contents", "seq body details texts",
		func(r *record) []any {
			return []any{r.seq, r.body, r.extract[cache.DetailsBundle], r.extract[cache.TextsBundle]}
		},
	},
	{
		"egg_keys", "seq grams keys counts",
		func(r *record) []any { return []any{r.seq, r.keys.grams, r.keys.keys, r.keys.counts} },
	},
}

func insert(ctx context.Context, tx pgx.Tx, records []*record) error {
	for _, t := range tables {
		rows := pgx.CopyFromSlice(len(records), func(i int) ([]any, error) { return t.values(records[i]), nil })
		_, err := tx.CopyFrom(ctx, pgx.Identifier{t.name}, strings.Fields(t.columns), rows)
		if err != nil {
			return err
		}
	}
	return nil
}

func remove(ctx context.Context, tx pgx.Tx, seqs []int64) error {
	for _, t := range tables {
		_, err := tx.Exec(ctx, "DELETE FROM "+t.name+" WHERE seq = ANY($1)", seqs)
		if err != nil {
			return err
		}
	}
	return nil
}

// The zstd encoder and decoder are made on first use, and cannot fail with these options. Each frame has a checksum.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(checkpoint.MaxCheckpointSize))
		return decoder
	})
)

// eachBody passes checkpoints' files to receive, one at a time. receive must not use the transaction.
func eachBody(ctx context.Context, tx pgx.Tx, seqs []int64, receive func(seq int64, content []byte, problem error) error) error {
	var seq int64
	var body []byte
	rows, _ := tx.Query(ctx, `SELECT seq, (SELECT body FROM egg_contents b WHERE b.seq = wanted.seq)
		FROM unnest($1::bigint[]) wanted (seq)`, seqs)
	_, err := pgx.ForEachRow(rows, []any{&seq, &body}, func() error {
		content, err := decompressor().DecodeAll(body, nil)
		if err != nil || len(content) == 0 {
			return receive(seq, nil, errDamagedBody)
		}
		return receive(seq, content, nil)
	})
	return err
}

var errDamagedBody = errors.New("its body in the database is missing or damaged")
