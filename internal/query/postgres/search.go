package postgres

import (
	"cmp"
	"context"
	"math"
	"slices"

	"egg-checkpoint/internal/analysis/relevance"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/store/database"
)

// mostRanked is how many checkpoints are ranked for each term: its newest. As many of the newest of all
// show what is usual. So a selection of this size is ranked exactly as in any other store.
const mostRanked = 1000

// Search implements query.Answerer.
func (a Answerer) Search(ctx context.Context, request query.SearchRequest) (*query.List, error) {
	return answer(ctx, a, func(l *lookup) (*query.List, error) {
		selection, err := l.selection(ctx, &request.Filter)
		if err != nil {
			return nil, err
		}
		corpus, cut, err := l.corpus(ctx, selection, &request)
		if err != nil {
			return nil, err
		}
		ranking := relevance.Rank(request.Query, corpus.Documents, corpus.Postings)
		texts := &passageReader{lookup: l, corpus: corpus, ranking: ranking, rows: map[int64]database.Row{}}
		results, total, err := ranking.Best(request.Limit, func(document int) ([]relevance.Passage, error) { return texts.read(ctx, document) })
		if err != nil {
			return nil, err
		}
		list := &query.List{Total: total, More: total != len(results)}
		if cut {
			list.Total = 0
			list.Warn(query.Note, "a common word was looked for only in the newest %s checkpoints that have it; a filter reaches older ones",
				human.Count(mostRanked))
		}
		list.Rows, err = l.resultRows(ctx, corpus, results)
		return list, err
	})
}

// corpus gathers the checkpoints to rank. cut says that some which have a term are not among them.
func (l *lookup) corpus(
	ctx context.Context, selection database.Selection, request *query.SearchRequest,
) (_ *database.Corpus, cut bool, err error) {
	usual, err := l.newestTouching(ctx, selection, request.Filter.File, mostRanked)
	if err != nil {
		return nil, false, err
	}
	if len(usual) == mostRanked {
		// An old checkpoint with the phrase must not be crowded out by newer ones with only its words.
		selection, err = l.MayHaveText(ctx, selection, request.Query.Phrases...)
		if err != nil {
			return nil, false, err
		}
	}
	var terms []database.Key
	var having []int64
	for _, term := range request.Query.Terms {
		terms = append(terms, database.TermKey(term))
		withTerm, err := l.WithAnyKey(ctx, selection, database.TermKey(term))
		if err != nil {
			return nil, false, err
		}
		seqs, err := l.newestTouching(ctx, withTerm, request.Filter.File, mostRanked+1)
		if err != nil {
			return nil, false, err
		}
		having, cut = append(having, seqs...), cut || len(seqs) > mostRanked
	}
	slices.Sort(having)
	corpus, err := l.Corpus(ctx, terms, slices.Compact(having), usual)
	return corpus, cut, err
}

// newestTouching returns the seqs of a selection's first checkpoints that touched a file, if one is given.
func (l *lookup) newestTouching(ctx context.Context, selection database.Selection, file string, count int) (seqs []int64, err error) {
	if file == "" {
		return l.NewestSeqs(ctx, selection, count)
	}
	err = l.Pages(ctx, selection, count, cache.DetailsBundle, func(rows []database.Row) (bool, error) {
		rows, err := l.touching(ctx, rows, file)
		for i := range rows {
			seqs = append(seqs, rows[i].Written)
		}
		return len(seqs) < count, err
	})
	return seqs[:min(len(seqs), count)], err
}

// passageReader reads the passages of the best sessions, several in one statement.
type passageReader struct {
	*lookup
	corpus  *database.Corpus
	ranking *relevance.Ranking
	// next is the first of the ranking's sessions that has not been fetched.
	next int
	rows map[int64]database.Row
}

func (p *passageReader) read(ctx context.Context, document int) ([]relevance.Passage, error) {
	seq := p.corpus.Seqs[document]
	if _, fetched := p.rows[seq]; !fetched {
		err := p.fetch(ctx, document)
		if err != nil {
			return nil, err
		}
	}
	_, details, err := p.load(ctx, []database.Row{p.rows[seq]})
	delete(p.rows, seq)
	if err != nil {
		return nil, err
	}
	return details.Passages(0)
}

// fetch gets a document's row. If it is the one that its session shows, those of the next sessions come with it.
func (p *passageReader) fetch(ctx context.Context, document int) error {
	const atOnce = 21
	seqs, rest := []int64{p.corpus.Seqs[document]}, p.ranking.Sessions[p.next:]
	if len(rest) > 0 && rest[0].Documents[0] == document {
		for _, session := range rest[1:min(len(rest), atOnce)] {
			seqs = append(seqs, p.corpus.Seqs[session.Documents[0]])
		}
		p.next += len(seqs)
	}
	rows, err := p.Newest(ctx, p.All().Numbered(seqs), len(seqs), cache.TextsBundle)
	for _, row := range rows {
		p.rows[row.Written] = row
	}
	return err
}

// resultRows returns each result's row, with its match and its run.
func (l *lookup) resultRows(ctx context.Context, corpus *database.Corpus, results []relevance.Result) ([]summary.Row, error) {
	seqs, places := make([]int64, len(results)), make([]int, len(results))
	for i, result := range results {
		seqs[i], places[i] = corpus.Seqs[result.Document], i
	}
	withRuns := query.ListRequest{Include: []string{query.WithRun}}
	newestFirst, err := l.matching(ctx, l.All().Numbered(seqs), withRuns, math.MaxInt32)
	// Documents are numbered in the order of a list.
	slices.SortFunc(places, func(a, b int) int { return cmp.Compare(results[a].Document, results[b].Document) })
	rows := make([]summary.Row, len(results))
	for i, row := range newestFirst {
		row.Match = &results[places[i]].Match
		rows[places[i]] = row
	}
	return rows, err
}
