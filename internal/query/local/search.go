package local

import (
	"context"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/phrase"
	"egg-checkpoint/internal/analysis/relevance"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
)

// Search implements query.Answerer. Only the checkpoints that are visible and fit the filter have a part in the ranking.
func (a Answerer) Search(ctx context.Context, request query.SearchRequest) (*query.List, error) {
	var skipped skips
	rows, details, err := a.readableRows(ctx, &request.Filter, &skipped)
	if err != nil {
		return nil, err
	}
	ranking, err := a.rank(ctx, request.Query, rows, details)
	if err != nil {
		return nil, err
	}
	mayMatch, err := details.MayHave(signatureBits(request.Query.Phrases))
	if err != nil {
		return nil, err
	}
	results, total, err := ranking.Best(request.Limit, func(row int) ([]relevance.Passage, error) {
		if !mayMatch[row] || ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return details.Passages(row)
	})
	if err != nil {
		return nil, err
	}
	list := &query.List{Rows: make([]summary.Row, len(results)), Total: total, More: total != len(results), Meta: a.meta(&skipped)}
	for i, result := range results {
		list.Rows[i] = summary.Row{Summary: rows[result.Document].Summary, Match: &result.Match}
		err = addFacts(&list.Rows[i], details, result.Document)
		if err != nil {
			return nil, err
		}
	}
	return list, skipped.nothingKnown()
}

// readableRows returns the rows that fit all of a filter and could be read, newest first.
func (a Answerer) readableRows(ctx context.Context, filter *checkpoint.Filter, skipped *skips) ([]cache.Row, *cache.Details, error) {
	numbers, err := a.candidates(filter)
	if err != nil {
		return nil, nil, err
	}
	rows, err := a.View.Rows(numbers)
	if err != nil {
		return nil, nil, err
	}
	details, err := a.View.Load(ctx, rows)
	if err != nil {
		return nil, nil, err
	}
	kept := make([]int, 0, len(rows))
	for i := range rows {
		if !skipped.readable(rows[i].ID, details.Problem(i)) {
			continue
		}
		fits, err := fitsDetails(filter, &rows[i], details, i)
		if err != nil {
			return nil, nil, err
		}
		if fits {
			kept = append(kept, i)
		}
	}
	return pick(rows, kept), details.Only(kept), nil
}

func (a Answerer) rank(ctx context.Context, q *relevance.Query, rows []cache.Row, details *cache.Details) (*relevance.Ranking, error) {
	words, err := a.View.LoadWords(ctx, rows, details)
	if err != nil {
		return nil, err
	}
	postings := make([][]relevance.Posting, len(q.Terms))
	for i, term := range q.Terms {
		postings[i], err = words.Postings(term)
		if err != nil {
			return nil, err
		}
	}
	documents, sessions := make([]relevance.Document, len(rows)), make(map[string]int, len(rows))
	for i := range rows {
		session, known := sessions[rows[i].SessionID]
		if !known {
			session = len(sessions)
			sessions[rows[i].SessionID] = session
		}
		documents[i] = relevance.Document{Session: session, Length: words.Lengths[i]}
	}
	return relevance.Rank(q, documents, postings), nil
}

func signatureBits(phrases []string) (bits []int) {
	for _, text := range phrases {
		bits = append(bits, phrase.NewNeedle(text).Bits()...)
	}
	return bits
}
