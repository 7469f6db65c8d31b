package publish

import (
	"context"
	"slices"

	"egg-checkpoint/internal/store/tenant"
)

// place returns the additions as they are to be stored: one whose id another tenant holds gets an alias.
// sentIDs has the id that each stored id was sent as.
func place(ctx context.Context, register *tenant.Register, additions []Addition) (placed []Addition, sentIDs map[string]string, err error) {
	placed, sentIDs = slices.Clone(additions), map[string]string{}
	for i, sent := range additions {
		id, err := register.Place(ctx, sent.Scope, &sent.Summary.Header)
		if err != nil {
			return nil, nil, err
		}
		sentIDs[id] = sent.Summary.ID
		if id == sent.Summary.ID {
			continue
		}
		placed[i].Summary.ID = id
		placed[i].Content = func() ([]byte, error) {
			content, err := sent.Content()
			if err != nil {
				return nil, err
			}
			return tenant.Aliased(content, sent.Summary.ID, id)
		}
	}
	return placed, sentIDs, nil
}
