package tenant

import (
	"context"
	"errors"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
)

// The keys of a stored checkpoint that this package sets.
const (
	idKey          = "id"
	deliveredByKey = "delivered_by"
	deliveredAsKey = "delivered_as"
)

// Stamp marks a checkpoint as delivered within the scope, in place of any mark that its sender gave it.
// The mark keeps its tokens out of other repositories' runs, whatever session id it claims.
func (s Scope) Stamp(content []byte) ([]byte, error) {
	if !s.Limited() {
		return content, nil
	}
	return withKeys(content, map[string]string{deliveredByKey: s.named().Key(), deliveredAsKey: ""})
}

// withKeys returns a checkpoint's JSON with some top-level keys set. A key whose value is "" is removed.
func withKeys(content []byte, values map[string]string) ([]byte, error) {
	var fields map[string]jsontext.Value
	err := checkpoint.Decode(content, &fields)
	if err != nil {
		return nil, err
	}
	if fields == nil {
		return nil, errors.New("null is not a checkpoint")
	}
	for key, value := range values {
		delete(fields, key)
		if value != "" {
			fields[key] = jsontext.Value(strconv.Quote(value))
		}
	}
	return layout.Encode(fields)
}

// marks are what a checkpoint's file says about whose it is.
type marks struct {
	Repo        checkpoint.Label `json:"repo"`
	DeliveredAs string           `json:"delivered_as"`
}

// readMarks reads the marks of files, by id. A file that is not JSON has empty marks, and one that could not be read has none.
func readMarks(ctx context.Context, from source.Source, files []source.Ref, offline bool) (map[string]marks, error) {
	found := map[string]marks{}
	if len(files) == 0 {
		return found, nil
	}
	err := from.Read(ctx, files, offline, func(item source.Item) error {
		if item.Err == nil {
			var m marks
			_ = checkpoint.Decode(item.Data, &m)
			found[item.ID] = m
		}
		return nil
	})
	return found, err
}
