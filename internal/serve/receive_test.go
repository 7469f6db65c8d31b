package serve

import (
	"bytes"
	"io"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/testkit"
)

// Whatever is sent, what would be stored is a checkpoint of the sender's own repository, as its summary says.
func FuzzDelivery(f *testing.F) {
	own := spent("ckpt-aaaa0001", "acme/shop", 1, 1)
	for _, sent := range []string{own, spent("ckpt-aaaa0001", "acme/site", 1, 1), `{"Repo":"acme/site","\u0072epo":"a/b",` + own[1:], "null"} {
		f.Add([]byte(`{"checkpoints":[` + sent + `]}`))
	}
	scope := store.Scope{"acme/shop"}
	f.Fuzz(func(t *testing.T, body []byte) {
		additions, _ := parseDelivery(io.NewSectionReader(bytes.NewReader(body), 0, int64(len(body))), scope)
		for _, addition := range additions {
			stored, err := checkpoint.Parse(testkit.Must(addition.Content()))
			if err != nil || !scope.Sees(stored.Repo) || stored.ID != addition.Summary.ID || !checkpoint.ValidID(stored.ID) {
				t.Errorf("%s is stored as %+v, %v", body, stored, err)
			}
		}
	})
}
