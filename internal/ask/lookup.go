package ask

import (
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/remote"
)

// Lookup is the part of a question that needs a store's records. It is written once, for every kind of store,
// and runs where the records are: here, or on a server. The rest of a question runs on the asker's machine.
type Lookup interface {
	from(ctx context.Context, r *reading) (Answer, error)
	// Fetch has a server answer.
	Fetch(ctx context.Context, server Server) (Answer, error)
}

// Answerer answers lookups from one store.
type Answerer func(ctx context.Context, lookup Lookup) (Answer, error)

func lookUp[A Answer](ctx context.Context, a Answerer, lookup Lookup) (A, error) {
	answer, err := a(ctx, lookup)
	typed, _ := answer.(A)
	return typed, err
}

// Engine answers lookups from a view of a store.
type Engine struct {
	View store.View
	// MostRows, if set, refuses a longer answer from a vast store. A server sets it, to bound its memory.
	MostRows int
}

// From returns the answerer of a view.
func From(view store.View) Answerer { return Engine{View: view}.Answer }

// FromStore returns an answerer that reads a store's present state for each lookup.
func FromStore(s store.Store) Answerer {
	return func(ctx context.Context, lookup Lookup) (answer Answer, err error) {
		err = s.Read(ctx, func(view store.View) (err error) {
			answer, err = From(view)(ctx, lookup)
			return err
		})
		if errors.Is(err, store.ErrNoStore) {
			return From(store.None(s.Name()))(ctx, lookup)
		}
		return answer, err
	}
}

// Answer is an Answerer.
func (e Engine) Answer(ctx context.Context, lookup Lookup) (Answer, error) {
	view, err := store.Conceal(ctx, e.View)
	if err != nil {
		return nil, err
	}
	r, err := newReading(ctx, view)
	if err != nil {
		return nil, err
	}
	if r.about.Vast {
		r.mostRows = e.MostRows
	}
	answer, err := lookup.from(ctx, r)
	if err != nil {
		return nil, err
	}
	return answer, r.nothingKnown()
}

// Filtered is a lookup that has a filter.
type Filtered interface{ Filtering() *checkpoint.Filter }

// IsSmall reports whether a lookup's answer takes little memory, however large the store is.
func IsSmall(lookup Lookup) bool {
	const manyRows = 1000
	list, isList := lookup.(*ListLookup)
	return isList && list.Limit > 0 && list.Limit <= manyRows && list.Text == "" && !list.Includes(WithTranscript)
}

// Server sends one request to `egg-checkpoint serve`, and returns the data of its reply. With a body, the request is a POST.
type Server func(ctx context.Context, route string, params []param.Param, body []byte) ([]byte, error)

// ErrOldServer is the outcome of a lookup that the server is too old for.
var ErrOldServer = fault.WithNext(errors.New("it runs an older egg-checkpoint, which cannot answer this"), "Upgrade the server.")

// compound is several lookups as one, so that they read one state of the store, and ask for it once.
type compound func(ctx context.Context, store Answerer) (Answer, error)

func (c compound) from(ctx context.Context, r *reading) (Answer, error) {
	return c(ctx, r.answer)
}

// answer is an Answerer.
func (r *reading) answer(ctx context.Context, lookup Lookup) (Answer, error) {
	return lookup.from(ctx, r)
}

// Fetch implements Lookup.
func (c compound) Fetch(ctx context.Context, server Server) (Answer, error) {
	return c(ctx, func(ctx context.Context, lookup Lookup) (Answer, error) { return lookup.Fetch(ctx, server) })
}

// fetch decodes a server's answer. isWhole tells it from other JSON, which must not pass for an empty answer.
func fetch[A any](ctx context.Context, server Server, route string, params []param.Param, body []byte, isWhole func(*A) bool) (*A, error) {
	data, err := server(ctx, route, params, body)
	if err != nil {
		return nil, err
	}
	var answer A
	if err := checkpoint.Decode(data, &answer); err != nil {
		return nil, fmt.Errorf("%w (%w)", remote.ErrUnreadable, err)
	}
	if !isWhole(&answer) {
		return nil, fmt.Errorf("%w (it holds no answer)", remote.ErrUnreadable)
	}
	return &answer, nil
}

// Selection is the checkpoints that a request is about.
type Selection struct {
	Filter checkpoint.Filter
	// Limit keeps the newest that match; 0 is all.
	Limit int
}

// Params declares the limit and the filters.
func (s *Selection) Params() []param.Param {
	return append([]param.Param{param.Count(&s.Limit, "limit", "Keep the newest N checkpoints; 0 is all")}, param.Filter(&s.Filter)...)
}

// Filtering implements Filtered.
func (s *Selection) Filtering() *checkpoint.Filter { return &s.Filter }

// wanted is how many more records tell whether the limit cuts an answer that has some already, or 0 for all.
func (s *Selection) wanted(has int) int {
	if s.Limit == 0 {
		return 0
	}
	return max(min(s.Limit, 1<<30)+1-has, 1)
}

func tooMany(what string, most int) error {
	return fault.Usagef("there are more than %s %s, which is too many for one answer: use a filter, or pages of a lower limit",
		text.Count(most), what)
}
