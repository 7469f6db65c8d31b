package synth

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
)

func TestAStoreIsRepeatableAndBreaksNoRule(t *testing.T) {
	write := func(seed uint64) string {
		sum, files := sha256.New(), 0
		err := Store{Count: 30, Turns: 2, TextBytes: 20, Seed: seed}.Write(func(path string, content []byte) error {
			sum.Write(content)
			if path == checkpoint.IndexPath {
				return nil
			}
			files++
			c, err := checkpoint.Parse(content)
			if err == nil && len(layout.Check(c, content)) > 0 {
				return fmt.Errorf("%s: %v", path, layout.Check(c, content))
			}
			return err
		})
		if err != nil || files != 30 {
			t.Fatalf("after %d files: %v", files, err)
		}
		return string(sum.Sum(nil))
	}
	if first := write(1); first != write(1) || first == write(2) {
		t.Error("the seed does not decide the store")
	}
}

// Other tests take Spent as the true cost.
func TestWhatWasSpentAddsUpToEachRunningTotal(t *testing.T) {
	totals := map[checkpoint.Time]checkpoint.Tokens{}
	for record := range (Store{Count: 60, Turns: 2, TextBytes: 20}).Records() {
		run := record.Session.StartedAt
		totals[run] = totals[run].Plus(record.Spent)
		if record.Usage != nil && record.Usage.Tokens != totals[run] {
			t.Errorf("%s has %+v, and spent %+v", record.ID, record.Usage.Tokens, totals[run])
		}
	}
}

func TestALongerSessionStartsWithTheShorterOne(t *testing.T) {
	prose := NewProse(rand.New(rand.NewPCG(1, 1)), 20)
	var short, long strings.Builder
	less, _ := Session{ID: "s", Turns: 2}.Write(&short, prose)
	more, _ := Session{ID: "s", Turns: 3}.Write(&long, prose)
	if !strings.HasPrefix(long.String(), short.String()) || more.Output <= less.Output {
		t.Errorf("%s does not start with %s", &long, &short)
	}
}
