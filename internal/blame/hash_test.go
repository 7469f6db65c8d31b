package blame

import (
	"slices"
	"strings"
	"testing"
)

func TestALineThatMayHoldASecretHasNoHash(t *testing.T) {
	for _, text := range []string{
		`password = "hunter2"`, "DB_PASS=x9", `"pin": 1234,`, "url: [REDACTED:token]", "secret:\n  hunter2", "CREATE USER a IDENTIFIED BY 'b'",
	} {
		if hashes := HashText(text); len(hashes) > 0 {
			t.Errorf("%q has the hashes %v", text, hashes)
		}
	}
	if len(HashText("func checkPassword(user User) bool {")) != 1 {
		t.Error("the head of a function has no hash")
	}
}

// Stores hold these hashes, so a change here would break every link that they have.
func TestHashesKeepTheirStoredForm(t *testing.T) {
	const stored = "b3z-7At6EvsoHg"
	if got := HashText("package shop\n\n\treturn (cents*19 + 50) / 100 // größe\n").String(); got != stored {
		t.Errorf("the hashes are %s, want %s", got, stored)
	}
}

func FuzzJoinedHashesAreThoseOfJoinedLines(f *testing.F) {
	f.Add("func Tax(", "  cents int,")
	f.Add("größe", strings.Repeat("x", 300))
	f.Fuzz(func(t *testing.T, first, second string) {
		if joined, ok := hashOf(first).join(hashOf(second)); ok && joined != hashOf(first+second) {
			t.Errorf("%q and %q join to %x", first, second, joined)
		}
	})
}

func FuzzParseHashes(f *testing.F) {
	f.Add(HashText(tax).String())
	f.Add("AAAA=")
	f.Fuzz(func(t *testing.T, text string) {
		hashes, err := ParseHashes(text)
		if err != nil {
			return
		}
		if again, err := ParseHashes(hashes.String()); err != nil || !slices.Equal(again, hashes) {
			t.Errorf("%q comes back as %v, %v", text, again, err)
		}
		// A store may hold any hashes, and tracing must survive them.
		edit := newEdit("tax.go", nil, hashes)
		if got := owners(committed(30, "tax.go", tax), SessionWork{Work: Work{Edits: []Edit{edit}}}); len(got) != 4 {
			t.Errorf("the stretches cover %q", got)
		}
	})
}
