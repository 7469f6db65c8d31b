package query

import (
	"context"
	"time"

	"egg-checkpoint/internal/analysis/blame"
	"egg-checkpoint/internal/query/param"
)

// WritersRequest asks for the edits and commits that are indexed under any of some keys.
type WritersRequest struct {
	Keys blame.Hashes
	// IfReady asks for no answer rather than one that has to wait for much of the store to be read.
	IfReady bool
}

// Params declares the request's fields.
func (r *WritersRequest) Params() []param.Param {
	hashes := param.Param{
		Name: "hashes", Type: param.String, Required: true,
		Usage: "Hashes of files, commits and lines: five bytes each, in URL-safe base64",
		Get:   func() string { return r.Keys.String() },
		Set:   func(value string, _ time.Time) error { return r.Keys.UnmarshalText([]byte(value)) },
	}
	return []param.Param{hashes, param.Switch(&r.IfReady, "if_ready", "Answer not_ready rather than read much of the store")}
}

// Writers is the work that has any of the keys, newest checkpoint first.
//
// An answerer indexes each edit and commit of blame.WriterOf(checkpoint) under its Keys. It gives only those that match,
// through blame.Distinct, and may keep only the newest few under a key that IsLine.
type Writers struct {
	Writers []blame.Writer `json:"writers"`
	// NotReady says that nothing was looked up, as IfReady allows.
	NotReady bool `json:"not_ready"`
	Meta
}

// Writers implements Answerer.
func (r Relay) Writers(ctx context.Context, request WritersRequest) (*Writers, error) {
	return relay(ctx, r, false, func(a Answerer) (*Writers, error) { return a.Writers(ctx, request) })
}

// Writers implements Answerer.
func (n NoStore) Writers(context.Context, WritersRequest) (*Writers, error) {
	return &Writers{Meta: Meta{Store: n.Name, NoStore: true}, Writers: []blame.Writer{}}, nil
}
