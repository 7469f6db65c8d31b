package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/search"
	"egg-checkpoint/internal/store"
)

// bundles are the columns that hold a record's parts, from the smallest. Parts that are often needed together share one.
var bundles = [...]struct {
	parts index.Parts
	sql   string
	// pageLength is how many rows with it are fetched at once.
	pageLength int
}{
	{index.WithFacts | index.Charges | index.WithTrail, "c.facts", 500},
	{
		index.WithFiles | index.WithEntries | index.Actions | index.WithSightings | index.WithIncidents,
		"(SELECT details FROM egg_contents b WHERE b.seq = c.seq)", 200,
	},
	{index.WithTexts | index.WithPassages, "(SELECT texts FROM egg_contents b WHERE b.seq = c.seq)", 32},
}

func pageLength(parts index.Parts) int {
	length := 1000
	for _, bundle := range bundles {
		if parts.Has(bundle.parts) {
			length = bundle.pageLength
		}
	}
	return length
}

func encodeBundles(derived *index.Derived) (encoded [len(bundles)][]byte) {
	for i, bundle := range bundles {
		var parts index.Derived
		for part := range bundle.parts.Each() {
			parts.Parts[part.Number()] = derived.Parts[part.Number()]
		}
		encoded[i] = index.Encode(nil, &parts.Parts)
	}
	return encoded
}

// countsOfTerms is how often each term stands in the row c. The empty array that is appended has each long one unpacked once,
// and not for each term.
const countsOfTerms = `(SELECT ARRAY(SELECT coalesce(k.counts[array_position(k.keys, term)], 0) FROM unnest(@terms::bigint[]) term)
	FROM (SELECT keys || '{}'::bigint[] AS keys, counts || '{}'::integer[] AS counts FROM egg_keys WHERE seq = c.seq OFFSET 0) k)`

// fetched is the parts of one row.
type fetched struct {
	version string
	bundles [len(bundles)][]byte
	lengths []int64
	counts  []int32
}

// fetch gives the wanted parts to the record that recordOf returns for each row of a selection.
func (v *view) fetch(
	ctx context.Context, s selection, tail string, want store.Want, recordOf func(seq int64, summary []byte) (*store.Record, error),
) error {
	selected := []string{"c.seq, c.summary, c.extracted_by, c.lengths"}
	for _, bundle := range bundles {
		selected = append(selected, orNull(bundle.sql, want.Parts.Has(bundle.parts)))
	}
	columns := strings.Join(append(selected, orNull(countsOfTerms, len(want.Terms) > 0)), ", ")
	terms := make([]index.Key, len(want.Terms))
	for i, term := range want.Terms {
		terms[i] = index.TermKey(term)
	}
	s = s.with("terms", terms)

	var seq int64
	var summary []byte
	var row fetched
	var toDerive []*store.Record
	rows, _ := v.tx.Query(ctx, fmt.Sprintf("SELECT %s FROM (SELECT * %s %s) c", columns, s.sql(), tail), s.args)
	into := []any{&seq, &summary, &row.version, &row.lengths, &row.bundles[0], &row.bundles[1], &row.bundles[2], &row.counts}
	_, err := pgx.ForEachRow(rows, into, func() error {
		r, err := recordOf(seq, summary)
		if err == nil && want.Parts != 0 && (row.version != derivation || row.giveTo(r, want) != nil) {
			toDerive = append(toDerive, r)
		}
		return err
	})
	if err != nil {
		return err
	}
	return v.fillFromBodies(ctx, toDerive, want)
}

func orNull(sql string, wanted bool) string {
	if wanted {
		return sql
	}
	return "NULL"
}

func (row *fetched) giveTo(r *store.Record, want store.Want) error {
	for i, bundle := range bundles {
		if !want.Parts.Has(bundle.parts) {
			continue
		}
		var derived index.Derived
		if err := index.Decode(row.bundles[i], &derived.Parts); err != nil {
			return err
		}
		for part := range (want.Parts & bundle.parts).Each() {
			// A copy lets the rest of the bundle be freed.
			if err := r.Set(part, bytes.Clone(derived.Parts[part.Number()])); err != nil {
				return err
			}
		}
	}
	if !want.Parts.Has(index.Words) {
		return nil
	}
	if slices.ContainsFunc(row.counts, func(packed int32) bool { return packed != 0 }) {
		r.Counts = make([]search.Counts, len(row.counts))
		for i, packed := range row.counts {
			r.Counts[i] = unpackCounts(packed)
		}
	}
	var length search.Counts
	for tier := range min(len(row.lengths), len(length)) {
		length[tier] = uint32(row.lengths[tier])
	}
	return r.Set(index.WithLength, index.Encode(nil, &length))
}

// fillFromBodies reads checkpoints' files, and gives their records the wanted parts from those.
func (v *view) fillFromBodies(ctx context.Context, records []*store.Record, want store.Want) error {
	if len(records) == 0 {
		return nil
	}
	seqs, bySeq := make([]int64, len(records)), make(map[int64]*store.Record, len(records))
	for i, r := range records {
		seqs[i], bySeq[r.Number] = r.Number, r
	}
	return eachBody(ctx, v.tx, seqs, func(seq int64, content []byte, problem error) error { return bySeq[seq].Fill(content, problem, want) })
}

// eachBody passes checkpoints' files to receive, one at a time. receive must not use the transaction.
func eachBody(ctx context.Context, tx pgx.Tx, seqs []int64, receive func(seq int64, content []byte, problem error) error) error {
	var seq int64
	var body []byte
	rows, _ := tx.Query(ctx, `SELECT seq, (SELECT body FROM egg_contents b WHERE b.seq = wanted.seq)
		FROM unnest($1::bigint[]) wanted (seq)`, seqs)
	_, err := pgx.ForEachRow(rows, []any{&seq, &body}, func() error {
		content, err := index.Decompress(body)
		if err != nil || len(content) == 0 {
			return receive(seq, nil, errDamagedBody)
		}
		return receive(seq, content, nil)
	})
	return err
}

var errDamagedBody = errors.New("its body in the database is missing or damaged")
