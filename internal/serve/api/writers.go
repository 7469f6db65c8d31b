package api

import (
	"context"
	"slices"

	"egg-checkpoint/internal/analysis/blame"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/param"
	"egg-checkpoint/internal/query/question"
)

// keysPerRequest keeps a URL under 8 KB, which is what proxies commonly allow.
const keysPerRequest = 1000

// Writers implements query.Answerer. Many keys take several requests.
func (c Client) Writers(ctx context.Context, request query.WritersRequest) (*query.Writers, error) {
	all := &query.Writers{Writers: []blame.Writer{}}
	for keys := range slices.Chunk(request.Keys, keysPerRequest) {
		params := (&query.WritersRequest{Keys: keys, IfReady: request.IfReady}).Params()
		part, err := get[query.Writers](ctx, c, question.Writers.Route, param.Encode(params), needs(question.Writers.Name, params))
		switch {
		case err != nil:
			return nil, err
		case part.Writers == nil:
			return nil, errNoAnswer
		case part.NotReady:
			return part, nil
		}
		all.Writers = append(all.Writers, part.Writers...)
		all.Absorb(part.Meta)
	}
	all.Writers = blame.Distinct(all.Writers)
	return all, nil
}
