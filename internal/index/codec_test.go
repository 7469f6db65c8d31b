package index

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/testkit"
)

type everyKind struct {
	Text             string
	Flag             bool
	Number           int64
	Unsigned         uint32
	Share            float64
	Bytes            []byte
	Pair             [2]int
	None, Empty      []string
	Absent, Existing *everyKind
}

func TestWhatIsEncodedComesBackOrIsCalledDamaged(t *testing.T) {
	value := everyKind{
		Text: "größe\x00", Flag: true, Number: -1 << 62, Unsigned: 1 << 31, Share: 0.1, Bytes: []byte{0, 255}, Pair: [2]int{-1, 300},
		Empty: []string{}, Existing: &everyKind{Bytes: []byte{1}, Empty: []string{"", "a"}},
	}
	encoded := Encode(nil, &value)
	var back everyKind
	if err := Decode(encoded, &back); err != nil || !reflect.DeepEqual(back, value) {
		t.Errorf("got %+v, %v", back, err)
	}
	for length := range encoded {
		if err := Decode(encoded[:length], new(everyKind)); !errors.Is(err, ErrDamaged) {
			t.Errorf("its first %d bytes give %v", length, err)
		}
	}
	var huge Encoder
	huge.Count(1 << 30)
	if err := Decode(huge, new([]everyKind)); !errors.Is(err, ErrDamaged) {
		t.Errorf("a length with nothing behind it gives %v", err)
	}
}

func sample() *checkpoint.Checkpoint {
	return testkit.Must(checkpoint.Parse(testkit.Must(os.ReadFile("testdata/sample.json"))))
}

func errorOf[T any](_ T, err error) error { return err }

var readers = map[Parts]func(*Record) error{
	WithCharges:      func(r *Record) error { return r.Charges(cost.Always, cost.Quarter, func(*cost.Charge) {}) },
	WithDailyCharges: func(r *Record) error { return errorOf(r.Uses()) },
	WithFiles:        func(r *Record) error { return errorOf(r.Files()) },
	WithEntries:      func(r *Record) error { return errorOf(r.Entries()) },
	WithDigest:       func(r *Record) error { return errorOf(r.Digest()) },
	WithTexts:        func(r *Record) error { return errorOf(r.Texts()) },
	WithPassages:     func(r *Record) error { return errorOf(r.Passages()) },
	WithSightings:    func(r *Record) error { return errorOf(r.Sightings()) },
	WithIncidents:    func(r *Record) error { return errorOf(r.Incidents()) },
	WithLength:       func(r *Record) error { return errorOf(r.Length()) },
}

func TestAPartThatIsMissingOrDamagedIsAnError(t *testing.T) {
	for part, read := range readers {
		var r Record
		if read(&r) == nil {
			t.Errorf("part %d is read without being asked for", part.Number())
		}
		testkit.Check(t, r.Derive(sample(), Basics|Actions|Details|Words, nil))
		testkit.Check(t, read(&r))
		whole := r.encoded[part.Number()]
		if part == WithLength {
			whole = Encode(nil, &r.length)
		}
		if err := errors.Join(r.Set(part, whole[:len(whole)-1]), read(&r)); !errors.Is(err, ErrDamaged) {
			t.Errorf("part %d without its last byte gives %v", part.Number(), err)
		}
		// Noticing a changed byte is the job of the store's checksums, but none may crash a reader.
		for at := range whole {
			changed := slices.Clone(whole)
			changed[at] ^= 0xff
			if err := errors.Join(r.Set(part, changed), read(&r)); err != nil && !errors.Is(err, ErrDamaged) {
				t.Errorf("part %d with byte %d changed gives %v", part.Number(), at, err)
			}
		}
	}
}

// Caches and databases trust what has their release's version.
func TestWhatIsDerivedChangesOnlyWithTheVersion(t *testing.T) {
	const want = "v7 d7668032a3eed2bb"
	var r Record
	testkit.Check(t, r.Derive(sample(), Basics|Actions|Details, nil))
	var lines []string
	for _, derived := range []*Derived{Deriver(sample())(Basics | Actions | Details), testkit.Must(DeriveWords(&r))} {
		for number, data := range derived.Parts {
			if compressedParts.Has(1<<number) && data != nil {
				data = testkit.Must(unpack(data))
			}
			lines = append(lines, fmt.Sprintf("%d %x", number, data))
		}
		for i, key := range derived.Keys {
			lines = append(lines, fmt.Sprint(key, derived.Counts[min(i, len(derived.Counts)):min(i+1, len(derived.Counts))]))
		}
		lines = append(lines, derived.Texts...)
	}
	slices.Sort(lines)
	if got := fmt.Sprintf("%s %.8x", Version, sha256.Sum256(fmt.Appendf(nil, "%q", lines))); got != want {
		t.Errorf("got %q, want %q: what is derived may change only with a higher Version", got, want)
	}
}
