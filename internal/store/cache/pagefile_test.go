package cache

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"egg-checkpoint/internal/index"
)

func sample() (content []byte, records [][]byte) {
	var writer pageWriter
	wanted, other := writer.List("wanted"), writer.List("other")
	for i, size := range []int{0, 5, pageSize - 9, 1, pageSize + 1, 0} {
		records = append(records, bytes.Repeat([]byte{byte(i)}, size))
		wanted.Add(records[i])
		other.Add(nil)
	}
	return writer.Finish(), records
}

// checkIntactOrDamaged reports whether any damage was noticed. It must never go unnoticed.
func checkIntactOrDamaged(t *testing.T, content []byte, records [][]byte) (noticed bool) {
	t.Helper()
	reader, err := pageFileOf(content)
	for i := len(records) - 1; i >= 0 && err == nil; i-- {
		var record []byte
		if record, err = reader.List("wanted").Record(i); err == nil && !bytes.Equal(record, records[i]) {
			t.Fatalf("record %d changed", i)
		}
		if err == nil {
			_, err = reader.List("other").Record(i)
		}
	}
	if err != nil && !errors.Is(err, index.ErrDamaged) {
		t.Fatalf("got %v", err)
	}
	return err != nil
}

func TestEveryChangedByteIsNoticed(t *testing.T) {
	content, records := sample()
	if checkIntactOrDamaged(t, content, records) {
		t.Fatal("a whole page file is refused")
	}
	for at := range content {
		if at > 200 && at < len(content)-400 && at%101 != 0 {
			continue
		}
		damaged := slices.Clone(content)
		damaged[at] ^= 0x40
		if !checkIntactOrDamaged(t, damaged, records) || !checkIntactOrDamaged(t, content[:at], records) {
			t.Fatalf("damage at byte %d went unnoticed", at)
		}
	}
}

func FuzzDamage(f *testing.F) {
	f.Add(uint16(12), []byte{0xff, 0xff, 0xff, 0x7f})
	content, records := sample()
	f.Fuzz(func(t *testing.T, fromEnd uint16, junk []byte) {
		damaged := slices.Clone(content)
		copy(damaged[max(len(damaged)-int(fromEnd), 0):], junk)
		checkIntactOrDamaged(t, damaged, records)
	})
}
