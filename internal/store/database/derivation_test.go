package database

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/analysis/spend"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

// A database trusts the keys and sums that have its release's version, so they must not change while that stays the same.
func TestWhatIsDerivedChangesOnlyWithItsVersion(t *testing.T) {
	const want = "4c5e0ad840098838"
	var lines []string
	var rows []Row
	for i, c := range synth.Tangle(rand.New(rand.NewPCG(1, 1)), 40) {
		r := &record{summary: c.Summarize(), content: testkit.Must(layout.Encode(c))}
		testkit.Check(t, r.derive())
		for at, count := range r.keys.counts {
			lines = append(lines, fmt.Sprint(c.ID, r.keys.keys[at], count))
		}
		lines = append(lines, fmt.Sprint(c.ID, r.keys.keys[len(r.keys.counts):], r.keys.grams, r.keys.lengths, int64(r.spentFrom)))
		rows = append(rows, Row{Summary: r.summary, Version: c.ID, Written: int64(i), Extract: r.extract})
	}
	steps, sums := testkit.Must(settle(t.Context(), testkit.Must((&Snapshot{}).Excerpt(rows)))), spend.Sums{}
	testkit.Check(t, sums.Count(steps.All, func(*spend.Step) bool { return true }, steps.Ledger, 1))
	for cell, slots := range sums {
		lines = append(lines, fmt.Sprintf("%x %x", encodeCell(&cell), encodeSlots(slots)))
	}
	slices.Sort(lines)
	if got := fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(lines, "\n")))); got != want {
		t.Errorf("the keys or the sums have changed: raise the number in derivation, which is %s, and then want %q", derivation, got)
	}
}
