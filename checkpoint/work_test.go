package checkpoint

import (
	"slices"
	"testing"
)

func FuzzWorkComesBack(f *testing.F) {
	f.Add("one 1 z a+b%2F -5 10 one 20 30")
	f.Add(noWork)
	f.Fuzz(func(t *testing.T, text string) {
		work, err := ParseWork(text)
		if err != nil {
			return
		}
		if back, err := ParseWork(work.String()); err != nil || back.String() != work.String() {
			t.Errorf("%q is spelled %q, which reads as %q, %v", text, work, back, err)
		}
	})
}

func FuzzEntryHashesComeBack(f *testing.F) {
	f.Add([]byte("AQAAAAIAAAA"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var hashes, back EntryHashes
		if hashes.UnmarshalText(text) != nil {
			return
		}
		written, _ := hashes.MarshalText()
		if err := back.UnmarshalText(written); err != nil || !slices.Equal(back, hashes) {
			t.Errorf("%q comes back as %q, %v", text, written, err)
		}
	})
}
