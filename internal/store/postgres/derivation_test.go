package postgres

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

// A database trusts the keys and sums that have its release's version, so they must not change while that stays the same.
func TestWhatIsDerivedChangesOnlyWithItsVersion(t *testing.T) {
	const want = "79b23abaf5ed3a37"
	var lines []string
	var records []*store.Record
	for i, c := range synth.Tangle(rand.New(rand.NewPCG(1, 1)), 40) {
		r := &row{summary: c.Summarize(), content: testkit.Must(layout.Encode(c))}
		testkit.Check(t, r.derive())
		for at, count := range r.keys.counts {
			lines = append(lines, fmt.Sprint(c.ID, r.keys.keys[at], count))
		}
		lines = append(lines, fmt.Sprint(c.ID, r.keys.keys[len(r.keys.counts):], r.keys.grams, r.keys.lengths, int64(r.spentFrom)))
		record := &store.Record{Record: index.Record{Summary: r.summary}, Written: int64(i)}
		testkit.Check(t, record.Derive(c, store.SpendParts, nil))
		records = append(records, record)
	}
	runs, sums := store.Settle(records), cost.Sums{}
	testkit.Check(t, sums.Count(runs.Steps, func(*cost.Step) bool { return true }, runs.Charges, 1))
	for cell, slots := range sums {
		lines = append(lines, fmt.Sprintf("%x %x", index.Encode(nil, &cell), encodeSlots(slots)))
	}
	slices.Sort(lines)
	if got := fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(lines, "\n")))); got != want {
		t.Errorf("the keys or the sums have changed: raise the number in derivation, which is %s, and then want %q", derivation, got)
	}
}
