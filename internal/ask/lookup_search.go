package ask

import (
	"context"
	"slices"
	"time"

	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/search"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
)

// SearchLookup asks for the sessions that fit some words best. The answer has one row for each, with its Match and its Run.
// Its Total counts sessions, and its Limit keeps the best. Only the checkpoints that fit the filter have a part in the ranking.
type SearchLookup struct {
	Selection
	Query *search.Query
	// Role is "user" to look only in what the person typed.
	Role string
}

const searchRoute = "/api/v1/search"

func wordsParam(field **search.Query) param.Param {
	return param.Param{
		Name: "words", Placeholder: "WORDS...", Type: param.String, Positional: true,
		Usage: "A few words, in any order and form; a phrase in double quotes is required",
		Get: func() string {
			if *field == nil {
				return ""
			}
			return (*field).Text
		},
		Set: func(value string, _ time.Time) (err error) {
			*field, err = search.ParseQuery(value)
			return err
		},
	}
}

func roleParam(field *string) param.Param {
	role := param.OneOf(field, "role", "ROLE", "Only in what people typed", []string{"user"})
	role.Protocol = 4
	return role
}

// Search puts a SearchLookup.
func (a Answerer) Search(ctx context.Context, lookup SearchLookup) (*CheckpointList, error) {
	return lookUp[*CheckpointList](ctx, a, &lookup)
}

// Fetch implements Lookup.
func (l *SearchLookup) Fetch(ctx context.Context, server Server) (Answer, error) {
	params := append(l.Params(), wordsParam(&l.Query), roleParam(&l.Role))
	return fetch(ctx, server, searchRoute, params, nil, func(list *CheckpointList) bool {
		return list.Rows != nil && !slices.ContainsFunc(list.Rows, func(row summary.Row) bool { return row.Match == nil })
	})
}

// corpus is the checkpoints that a search ranks, newest first.
type corpus struct {
	records []*store.Record
	// mayHavePhrases has the ids of those that may have the query's phrases. It is nil if all may.
	mayHavePhrases map[string]bool
	// cut says that some checkpoints which have a word are not among them.
	cut bool
}

func (l *SearchLookup) from(ctx context.Context, r *reading) (Answer, error) {
	if l.Role != "" {
		l = &SearchLookup{Selection: l.Selection, Query: l.Query.OnlyTyped()}
	}
	query, err := r.queryFor(ctx, l.Filter)
	if err != nil {
		return nil, err
	}
	gather := l.everything
	if r.about.Vast {
		gather = l.newestOfEachWord
	}
	c, err := gather(ctx, r, query)
	if err != nil {
		return nil, err
	}
	ranking, err := l.rank(c.records)
	if err != nil {
		return nil, err
	}
	results, total, err := ranking.Best(l.Limit, c.passageReader(ctx, ranking))
	if err != nil {
		return nil, err
	}

	list := &CheckpointList{Rows: make([]summary.Row, len(results)), Total: total, More: total != len(results)}
	best := make([]*store.Record, len(results))
	for i, result := range results {
		best[i] = c.records[result.Document]
	}
	err = store.Load(ctx, best, store.Want{Parts: store.SpendParts})
	for i := 0; i < len(best) && err == nil; i++ {
		list.Rows[i] = summary.Row{Summary: best[i].Summary, Match: &results[i].Match}
		if r.canRead(best[i]) {
			err = addParts(&list.Rows[i], best[i], store.SpendParts)
		}
	}
	list.Meta = r.meta()
	if c.cut {
		list.Total = 0
		list.Warn(Note, "of the checkpoints that have only one common word, the newest %s were ranked; a filter reaches older ones",
			text.Count(mostRanked))
	}
	return list, err
}

func (l *SearchLookup) everything(ctx context.Context, r *reading, query store.Query) (c corpus, err error) {
	query.Want = store.Want{Parts: index.Words, Terms: l.Query.Terms}
	c.records, err = r.all(ctx, query, 0)
	if err != nil || len(l.Query.Phrases) == 0 {
		return c, err
	}
	query.EveryText, query.Terms = l.Query.Phrases, nil
	withPhrases, err := r.all(ctx, query, 0)
	c.mayHavePhrases = map[string]bool{}
	for _, record := range withPhrases {
		c.mayHavePhrases[record.ID] = true
	}
	return c, err
}

// mostRanked is how many checkpoints of a vast store are ranked for each set of terms. As many of the newest of all
// show what is usual. So a selection of this size is ranked exactly as in any other store.
const mostRanked = 1000

// newestOfEachWord takes the newest checkpoints with each term. An old one with several common terms must not be
// crowded out by newer ones with only one, so it also takes those with each pair of common terms, and with all.
func (l *SearchLookup) newestOfEachWord(ctx context.Context, r *reading, query store.Query) (c corpus, err error) {
	usual, err := r.all(ctx, query, mostRanked)
	if err != nil {
		return c, err
	}
	if len(usual) == mostRanked {
		query.EveryText = l.Query.Phrases
	}
	taken := map[string]bool{}
	take := func(terms ...string) (isCommon bool) {
		query.EveryTerm = terms
		var found []*store.Record
		if err == nil {
			found, err = r.all(ctx, query, mostRanked+1)
		}
		for _, record := range found {
			if !taken[record.ID] {
				c.records, taken[record.ID] = append(c.records, record.Bare()), true
			}
		}
		return len(found) > mostRanked
	}
	var common []string
	for _, term := range l.Query.Terms {
		if take(term) {
			common = append(common, term)
		}
	}
	const mostPaired = 5
	paired := common[:min(len(common), mostPaired)]
	for i, term := range paired {
		for _, other := range paired[:i] {
			take(term, other)
		}
	}
	if len(common) > 2 {
		take(common...)
	}

	usual = slices.DeleteFunc(usual, func(record *store.Record) bool { return taken[record.ID] })
	if err == nil {
		err = store.Load(ctx, c.records, store.Want{Parts: index.Words, Terms: l.Query.Terms})
	}
	if err == nil {
		err = store.Load(ctx, usual, store.Want{Parts: index.Words})
	}
	c.records = slices.DeleteFunc(append(c.records, usual...), func(record *store.Record) bool { return !r.canRead(record) })
	slices.SortFunc(c.records, store.NewestFirst)
	c.cut = len(common) > 0
	return c, err
}

func (l *SearchLookup) rank(records []*store.Record) (*search.Ranking, error) {
	documents, postings := make([]search.Document, len(records)), make([][]search.Posting, len(l.Query.Terms))
	sessions := make(map[string]int, len(records))
	for i, record := range records {
		session, known := sessions[record.SessionID]
		if !known {
			session = len(sessions)
			sessions[record.SessionID] = session
		}
		length, err := record.Length()
		if err != nil {
			return nil, err
		}
		documents[i] = search.Document{Session: session, Length: length}
		for term, counts := range record.Counts {
			if counts != (search.Counts{}) {
				postings[term] = append(postings[term], search.Posting{Document: int32(i), Counts: counts})
			}
		}
	}
	return search.Rank(l.Query, documents, postings), nil
}

// passageReader reads the passages of a document. With one that a session shows, it loads those of the next few sessions.
func (c *corpus) passageReader(ctx context.Context, ranking *search.Ranking) func(document int) ([]search.Passage, error) {
	const atOnce = 21
	mayMatch := func(document int) bool { return c.mayHavePhrases == nil || c.mayHavePhrases[c.records[document].ID] }
	loaded, unread := map[int]*store.Record{}, ranking.Sessions
	return func(document int) ([]search.Passage, error) {
		if !mayMatch(document) || ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if loaded[document] == nil {
			loaded[document] = c.records[document].Bare()
			batch := []*store.Record{loaded[document]}
			for ; len(unread) > 0 && len(batch) < atOnce && len(loaded) < atOnce; unread = unread[1:] {
				if next := unread[0].Documents[0]; loaded[next] == nil && mayMatch(next) {
					loaded[next] = c.records[next].Bare()
					batch = append(batch, loaded[next])
				}
			}
			if err := store.Load(ctx, batch, store.Want{Parts: index.WithTexts | index.WithPassages}); err != nil {
				return nil, err
			}
		}
		record := loaded[document]
		delete(loaded, document)
		return record.Passages()
	}
}
