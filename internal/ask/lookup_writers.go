package ask

import (
	"cmp"
	"context"
	"slices"
	"time"

	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
)

// WritersLookup asks for the edits and commits that have any of some keys.
type WritersLookup struct {
	Keys blame.Hashes
	// IfReady asks for no answer rather than one that has to wait for much of the store to be read.
	IfReady bool
}

const writersRoute = "/api/v1/writers"

// Params declares the lookup.
func (l *WritersLookup) Params() []param.Param {
	hashes := param.Param{
		Name: "hashes", Type: param.String, Required: true,
		Usage: "Hashes of files, commits and lines: five bytes each, in URL-safe base64",
		Get:   func() string { return l.Keys.String() },
		Set:   func(value string, _ time.Time) error { return l.Keys.UnmarshalText([]byte(value)) },
	}
	return []param.Param{hashes, param.Switch(&l.IfReady, "if_ready", "Answer not_ready rather than read much of the store")}
}

// WriterList is the work that has any of the keys, newest checkpoint first, with each edit and commit once.
type WriterList struct {
	Writers []blame.SessionWork `json:"writers"`
	// NotReady says that nothing was looked up, as IfReady allows.
	NotReady bool `json:"not_ready"`
	Meta
}

// Writers puts a WritersLookup.
func (a Answerer) Writers(ctx context.Context, lookup WritersLookup) (*WriterList, error) {
	return lookUp[*WriterList](ctx, a, &lookup)
}

// Fetch implements Lookup. Many keys take several requests.
func (l *WritersLookup) Fetch(ctx context.Context, server Server) (Answer, error) {
	// This keeps a URL under 8 KB, which is what proxies commonly allow.
	const keysPerRequest = 1000
	all := &WriterList{Writers: []blame.SessionWork{}}
	for keys := range slices.Chunk(l.Keys, keysPerRequest) {
		params := (&WritersLookup{keys, l.IfReady}).Params()
		part, err := fetch(ctx, server, writersRoute, params, nil, func(list *WriterList) bool { return list.Writers != nil })
		if err != nil || part.NotReady {
			return part, err
		}
		all.Writers = append(all.Writers, part.Writers...)
		all.Absorb(part.Meta)
	}
	all.Writers = blame.Distinct(all.Writers)
	return all, nil
}

func (l *WritersLookup) from(ctx context.Context, r *reading) (Answer, error) {
	list := &WriterList{Writers: []blame.SessionWork{}, Meta: r.meta()}
	if len(l.Keys) == 0 {
		return list, nil
	}
	query := store.Query{AnyKey: index.WorkKeys(l.Keys), Want: store.Want{Parts: index.WithWork}}
	cursor, err := store.Select(ctx, r.view, query)
	if err != nil {
		return nil, err
	}
	const mostReadInPassing = 100
	if l.IfReady && (r.about.Slow && cursor.Unread() > 0 || cursor.Unread() > mostReadInPassing) {
		list.NotReady = true
		return list, nil
	}

	// A line that many have written says nothing of where a file came from, so only its newest edits count.
	const editsPerLine = 16
	room, seen := make(map[blame.Hash]int, len(l.Keys)), blame.Seen{}
	for _, key := range l.Keys {
		room[key] = editsPerLine
	}
	var untitled []*store.Record
	var places []int
	err = r.each(ctx, cursor, nil, func(page []*store.Record) (bool, error) {
		for _, record := range page {
			work, err := record.Work(func(key blame.Hash) bool { return room[key] > 0 })
			if err != nil {
				return false, err
			}
			writer := blame.SessionWork{Session: blame.SessionOf(&record.Header), Work: work}
			writer.Work = seen.New(writer)
			if len(writer.Edits)+len(writer.Commits) == 0 {
				continue
			}
			takeRoom(room, writer.Edits)
			if writer.Title == "" {
				untitled, places = append(untitled, record.Bare()), append(places, len(list.Writers))
			}
			list.Writers = append(list.Writers, writer)
		}
		return true, nil
	})
	err = cmp.Or(err, store.Load(ctx, untitled, store.Want{Parts: index.WithFacts}))
	for i, record := range untitled {
		if record.Facts != nil {
			list.Writers[places[i]].Title = record.Facts.Title
		}
	}
	list.Meta = r.meta()
	return list, err
}

func takeRoom(room map[blame.Hash]int, edits []blame.Edit) {
	for i := range edits {
		for _, key := range edits[i].Keys() {
			if key.IsLine() && room[key] > 0 {
				room[key]--
			}
		}
	}
}
