package ask

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"

	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/pull"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/remote"
)

// ListLookup asks for summaries, newest first.
type ListLookup struct {
	Selection
	// Text, if set, keeps the checkpoints that have it in a message.
	Text string
	// InCalls has Text looked for in tool calls too.
	InCalls bool
	// After continues a list after the checkpoint with this id, however many were added since.
	After string
	// Include lists what each row should have besides its summary.
	Include []string
	// WithTrails adds those of the rows outside pipelines whose parts are at hand. An older server passes over it.
	WithTrails bool
	// ByLines has the asker also find pull requests by the lines that a person committed, which takes longer. It does not cross a network.
	ByLines bool
	// OnDetails, if set, is given each row as its files and digest are read, and again with its transcript.
	// It may take them out of the row, so that a long list need not fit in memory. It does not cross a network.
	OnDetails func(*summary.Row) error
}

// What a ListLookup can include.
const (
	// WithOverview gives each row its Run, and any title, person and program that its summary lacks.
	// Unlike the others, it leaves out what would take long to download, and says so.
	WithOverview = "overview"
	WithFiles    = "files"
	WithRun      = "run"
	WithDigest   = "digest"
	// WithTranscript implies WithRun. Only each run's newest checkpoint that has a transcript gives it, since it holds the earlier ones.
	WithTranscript = "transcript"
)

var includedParts = map[string]index.Parts{
	WithOverview: store.SpendParts, WithRun: store.SpendParts, WithTranscript: store.SpendParts,
	WithFiles: index.WithFiles, WithDigest: index.WithDigest,
}

// Params declares the lookup.
func (l *ListLookup) Params() []param.Param {
	includes := []string{WithOverview, WithFiles, WithRun, WithDigest, WithTranscript}
	return append(l.Selection.Params(),
		param.Text(&l.Text, "text", "TEXT", "Keep the checkpoints with this text in a message").ForRoute(),
		param.Switch(&l.InCalls, "tool_calls", "Look for the text in tool calls too").ForRoute(),
		param.Text(&l.After, "after", "ID", "The last id of the previous page").ForRoute(),
		param.AnyOf(&l.Include, "include", "Add these to each row", includes).ForRoute(),
		param.Switch(&l.WithTrails, "with_trails", "Add the trails of the rows' runs").ForRoute(),
	)
}

// Includes reports whether the rows should have something.
func (l *ListLookup) Includes(what string) bool { return slices.Contains(l.Include, what) }

// CheckpointList is the answer to a ListLookup or a SearchLookup.
type CheckpointList struct {
	Rows []summary.Row `json:"checkpoints"`
	// More says that the limit cut the list. Total is then how many matched, or 0 if the rest were not read.
	More  bool `json:"more"`
	Total int  `json:"total,omitzero"`
	// Trails are there only on their way to the asker's checkout.
	Trails []pull.Trail `json:"trails,omitzero"`
	Meta
}

// List puts a ListLookup.
func (a Answerer) List(ctx context.Context, lookup ListLookup) (*CheckpointList, error) {
	return lookUp[*CheckpointList](ctx, a, &lookup)
}

// Fetch implements Lookup.
func (l *ListLookup) Fetch(ctx context.Context, server Server) (Answer, error) {
	return fetch(ctx, server, remote.ListRoute, l.Params(), nil, func(list *CheckpointList) bool { return list.Rows != nil })
}

func (l *ListLookup) from(ctx context.Context, r *reading) (Answer, error) {
	query, last, err := l.query(ctx, r)
	if err != nil {
		return nil, err
	}
	cursor, err := store.Select(ctx, r.view, query)
	if err != nil {
		return nil, err
	}
	list := &CheckpointList{Rows: []summary.Row{}}
	var records []*store.Record
	passed := 0
	err = r.each(ctx, cursor, func() int { return l.wanted(len(records)) }, func(page []*store.Record) (bool, error) {
		for last != nil && len(page) > 0 && store.NewestFirst(page[0], last) <= 0 {
			page, passed = page[1:], passed+1
		}
		snippets, err := l.snippetsOf(page)
		for i := 0; i < len(page) && err == nil && !list.More; i++ {
			switch {
			case l.Text != "" && snippets[i] == nil:
			case l.Limit > 0 && len(records) == l.Limit:
				list.More = true
			case r.mostRows > 0 && len(records) == r.mostRows:
				err = tooMany("checkpoints that match", r.mostRows)
			default:
				records, list.Rows = append(records, page[i].Bare()), append(list.Rows, summary.Row{Summary: page[i].Summary, Snippets: snippets[i]})
			}
		}
		return !list.More, err
	})
	if err != nil {
		return nil, err
	}

	list.Total = len(records)
	if list.More {
		count, known, err := cursor.Count(ctx)
		if err != nil {
			return nil, err
		}
		list.Total = 0
		if known {
			list.Total = count - passed
		}
	}
	var own []*store.Record
	for i := 0; i < len(records) && l.WithTrails; i++ {
		if !records[i].InPipeline() {
			own = append(own, records[i].Bare())
		}
	}
	note, err := l.include(ctx, r, records, list.Rows)
	if err == nil && len(own) > 0 {
		list.Trails, err = trailsAtHand(ctx, own)
	}
	list.Meta = r.meta()
	if note != "" {
		list.Warn(Note, "%s", note)
	}
	return list, err
}

// query also returns the last record of the previous page, if there was one.
func (l *ListLookup) query(ctx context.Context, r *reading) (query store.Query, last *store.Record, err error) {
	query, err = r.queryFor(ctx, l.Filter)
	if l.Text != "" {
		query.EveryText, query.Parts = []string{l.Text}, index.WithTexts
	}
	if l.Text != "" && l.InCalls {
		query.Parts |= index.WithPassages
	}
	if err != nil || l.After == "" {
		return query, nil, err
	}
	if !checkpoint.ValidID(l.After) {
		return query, nil, fault.Usagef("invalid after %.80q: use the whole id of the last checkpoint that you were given", l.After)
	}
	found, err := store.All(ctx, r.view, store.Query{IDs: []string{l.After}})
	if err != nil || len(found) == 0 {
		return query, nil, cmp.Or(err, fault.Usagef("invalid after %q: it is not in the store, so start again from the first page", l.After))
	}
	if until := &query.Filter.Until; *until == 0 || found[0].CreatedAt < *until {
		*until = found[0].CreatedAt
	}
	return query, found[0], nil
}

// snippetsOf looks for the text in each record, on all cores.
func (l *ListLookup) snippetsOf(page []*store.Record) ([][]string, error) {
	snippets := make([][]string, len(page))
	if l.Text == "" {
		return snippets, nil
	}
	var working errgroup.Group
	workers := min(runtime.GOMAXPROCS(0), len(page))
	for worker := range workers {
		working.Go(func() (err error) {
			needle := text.NewNeedle(l.Text)
			for i := worker; i < len(page) && err == nil; i += workers {
				snippets[i], err = l.snippetsIn(page[i], needle)
			}
			return err
		})
	}
	return snippets, working.Wait()
}

func (l *ListLookup) snippetsIn(record *store.Record, needle *text.Needle) (snippets []string, err error) {
	texts, err := record.Texts()
	if err == nil && l.InCalls {
		var inCalls []string
		inCalls, err = record.CallTexts()
		for _, text := range inCalls {
			texts = append(texts, index.Text{Role: session.RoleTool, Text: text})
		}
	}
	seen := map[string]bool{}
	for _, text := range texts {
		if snippet, found := needle.Snippet(text.Role, text.Text); found && !seen[snippet] {
			snippets, seen[snippet] = append(snippets, snippet), true
		}
	}
	return snippets, err
}

// rowsAtOnce is how many rows have their parts in memory at once.
const rowsAtOnce = 500

// include adds what was asked for to the rows. A note says what an overview left out.
func (l *ListLookup) include(ctx context.Context, r *reading, records []*store.Record, rows []summary.Row) (note string, err error) {
	if slices.Equal(l.Include, []string{WithOverview}) {
		return includeOverview(ctx, r, records, rows)
	}
	var want store.Want
	for _, what := range l.Include {
		want.Parts |= includedParts[what]
	}
	var withTranscripts []*store.Record
	rowOf, hasTranscript := map[string]*summary.Row{}, map[checkpoint.RunID]bool{}
	for start := 0; start < len(records) && want.Parts != 0; start += rowsAtOnce {
		some := records[start:min(start+rowsAtOnce, len(records))]
		if err := store.Load(ctx, some, want); err != nil {
			return "", err
		}
		for i, record := range some {
			row := &rows[start+i]
			some[i] = nil
			if err := l.addDetails(r, row, record, want.Parts); err != nil {
				return "", err
			}
			if l.Includes(WithTranscript) && row.Run != nil && row.MessageCount+row.ToolCallCount > 0 && !hasTranscript[row.RunID()] {
				withTranscripts, rowOf[row.ID], hasTranscript[row.RunID()] = append(withTranscripts, record.Bare()), row, true
			}
		}
	}
	return "", store.EachContent(ctx, withTranscripts, func(record *store.Record) error {
		c, problem := record.Checkpoint()
		if problem != nil {
			r.skip(record.ID, problem)
			return nil
		}
		rowOf[record.ID].Transcript = session.Entries(c)
		return l.handOver(rowOf[record.ID])
	})
}

func (l *ListLookup) addDetails(r *reading, row *summary.Row, record *store.Record, parts index.Parts) error {
	if parts.Has(index.WithFiles) {
		row.Files = []summary.File{}
	}
	if !r.canRead(record) {
		return nil
	}
	if err := addParts(row, record, parts); err != nil {
		return err
	}
	return l.handOver(row)
}

func (l *ListLookup) handOver(row *summary.Row) error {
	if l.OnDetails == nil || row.Files == nil && row.Digest == nil && row.Transcript == nil {
		return nil
	}
	return l.OnDetails(row)
}

// addParts copies some of a record's parts into its row.
func addParts(row *summary.Row, record *store.Record, parts index.Parts) (err error) {
	if facts := record.Facts; parts.Has(index.WithFacts) {
		row.Title, row.Person, row.Program = facts.Title, facts.Person, facts.Program
		row.Run = &summary.RunTotals{
			Role: facts.Role, Model: facts.Model, StartedAt: facts.StartedAt, EndedAt: facts.EndedAt,
			Usage: facts.Usage, Undercounted: facts.Undercounted, LowerBound: facts.IsLowerBound(), DeliveredBy: facts.DeliveredBy,
			Commits: facts.Commits,
		}
		row.Run.Uses, err = record.Uses()
	}
	if err == nil && parts.Has(index.WithFiles) {
		row.Files, err = record.Files()
	}
	if err == nil && parts.Has(index.WithDigest) {
		gist, err := record.Digest()
		row.Digest = &gist
		return err
	}
	return err
}

// includeOverview adds the facts that are at hand. The summaries are an answer without them, so nothing here makes it incomplete.
func includeOverview(ctx context.Context, r *reading, records []*store.Record, rows []summary.Row) (note string, err error) {
	const mostRead, atOnce = 500, 5000
	want := store.Want{Parts: store.SpendParts, IfCheap: true, MostRead: mostRead}
	if r.about.Slow {
		want.MostRead = 0
	}
	left := 0
	for start := 0; start < len(records); start += atOnce {
		some := records[start:min(start+atOnce, len(records))]
		err := store.Load(ctx, some, want)
		if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrNotCached) && !errors.Is(err, index.ErrDamaged) {
			note, want.MostRead = "some titles and costs are left out: "+err.Error(), 0
			err = store.Load(ctx, some, want)
		}
		for i := 0; i < len(some) && err == nil; i++ {
			if some[i].IsNotCached() {
				left, want.MostRead = left+1, 0
			} else if some[i].Problem == nil {
				err = addParts(&rows[start+i], some[i], want.Parts)
			}
		}
		if err != nil {
			return "", err
		}
	}
	if left > 0 && note == "" && !r.about.Slow {
		note = "the cost is left out of " + text.Plural(left, "older row") +
			", and so is any title that the index lacks; `egg-checkpoint sync` reads them"
	}
	return note, nil
}
