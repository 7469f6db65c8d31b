package database

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"egg-checkpoint/internal/analysis/relevance"
)

// NewestSeqs returns the seqs of a selection's first checkpoints.
func (s *Snapshot) NewestSeqs(ctx context.Context, selection Selection, count int) ([]int64, error) {
	return column[int64](ctx, s.tx, fmt.Sprintf("SELECT seq %s %s LIMIT %d", selection.sql(), newestFirst, count), selection.args)
}

// Corpus is some checkpoints as a ranking needs them, newest first.
type Corpus struct {
	Seqs      []int64
	Documents []relevance.Document
	// Postings has a list for each term.
	Postings [][]relevance.Posting
}

// Corpus counts some terms in the checkpoints that have any. The others are there for their lengths.
func (s *Snapshot) Corpus(ctx context.Context, terms []Key, having, others []int64) (*Corpus, error) {
	selection := s.All().Numbered(append(others, having...))
	selection.args["terms"], selection.args["having"] = terms, append([]int64{}, having...)
	// The empty array that is appended has each long one unpacked once, and not for each term.
	const countsOfTerms = `(SELECT ARRAY(SELECT coalesce(k.counts[array_position(k.keys, term)], 0) FROM unnest(@terms::bigint[]) term)
		FROM (SELECT keys || '{}'::bigint[] AS keys, counts || '{}'::integer[] AS counts FROM egg_keys WHERE seq = c.seq OFFSET 0) k)`
	sql := "SELECT seq, session_id, lengths, CASE WHEN seq = ANY(@having) THEN " + countsOfTerms + " END " +
		selection.sql() + " " + newestFirst
	corpus, sessions := &Corpus{Postings: make([][]relevance.Posting, len(terms))}, map[string]int{}
	var seq int64
	var session string
	var lengths []int64
	var counts []int32
	rows, _ := s.tx.Query(ctx, sql, selection.args)
	_, err := pgx.ForEachRow(rows, []any{&seq, &session, &lengths, &counts}, func() error {
		if _, known := sessions[session]; !known {
			sessions[session] = len(sessions)
		}
		document := relevance.Document{Session: sessions[session]}
		for tier := range min(len(lengths), len(document.Length)) {
			document.Length[tier] = uint32(lengths[tier])
		}
		for term, packed := range counts {
			if packed != 0 {
				posting := relevance.Posting{Document: int32(len(corpus.Seqs)), Counts: unpackCounts(packed)}
				corpus.Postings[term] = append(corpus.Postings[term], posting)
			}
		}
		corpus.Seqs, corpus.Documents = append(corpus.Seqs, seq), append(corpus.Documents, document)
		return nil
	})
	return corpus, err
}
