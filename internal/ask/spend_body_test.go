package ask

import (
	"testing"

	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/testkit"
)

func FuzzSpendBody(f *testing.F) {
	seed := SpendLookup{Spans: cost.Spans{}}
	seed.Spans.Add("one", cost.Span{From: 1, PR: 12})
	seed.Spans.Add("one", cost.Span{From: 5})
	f.Add(testkit.Must(seed.encodeBody()))
	f.Add([]byte(`{"checkpoints":[{"id":"ckpt-aaaa0001","session_id":"one","token_usage":{"output_tokens":1}}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		var lookup SpendLookup
		if lookup.DecodeBody(body) == nil && !lookup.Spans.AreInOrder() {
			t.Errorf("%q was taken", body)
		}
	})
}
