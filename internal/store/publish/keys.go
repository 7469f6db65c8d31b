package publish

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
)

// KeepIndexKeys adds to the index those of another index's foreign keys that it lacks.
func (s *Store) KeepIndexKeys(ctx context.Context, keys map[string]jsontext.Value) error {
	return s.update(ctx, func(_ source.Source, raw source.Raw) (planned change, err error) {
		if raw.Head == "" {
			return planned, nil
		}
		index, err := layout.OpenIndex(raw.Index)
		if err != nil || !index.AddForeignKeys(keys) {
			return planned, unusableIndex(err)
		}
		planned.message, planned.updated = "Keep the other keys of a copied index", checkpoint.At(time.Now())
		planned.index, err = index.Encode(planned.updated)
		return planned, err
	})
}
