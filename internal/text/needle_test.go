package text

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

func TestSnippet(t *testing.T) {
	long := strings.Repeat("é", 100)
	for _, c := range []struct{ needle, text, want string }{
		{"two", " one\nTWO\nthree two ", "[user] one TWO three two"},
		{"x", long + "X" + long, "[user] ..." + long[:160] + "X" + long[:160] + "..."},
		// Folding changes the length in bytes of these letters.
		{"k", strings.Repeat("İ", 81) + "\u212a", "[user] ..." + strings.Repeat("İ", 80) + "\u212a"},
		{"οδος", "ΟΔΟΣ", "[user] ΟΔΟΣ"},
		// An accent is one character with its letter, or one of its own.
		{"éx", strings.Repeat("e\u0301", 100) + "X", "[user] ..." + strings.Repeat("e\u0301", 81) + "X"},
		{"cafe\u0301", "CAFÉ", "[user] CAFÉ"},
		{"a.c", "abc", ""},
	} {
		if got, found := NewNeedle(c.needle).Snippet("user", c.text); got != c.want || found != (c.want != "") {
			t.Errorf("%q in %q gives %q", c.needle, c.text, got)
		}
	}
}

func FuzzFoldAndSignature(f *testing.F) {
	f.Add("@AZ[`az{ Straße İSTANBUL \xff 決済", uint8(3), uint8(9))
	f.Fuzz(func(t *testing.T, text string, start, length uint8) {
		runes := []rune(norm.NFC.String(text))
		plain := slices.Clone(runes)
		for i, r := range plain {
			plain[i] = unicode.ToLower(unicode.ToUpper(r))
		}
		if got := string(appendFolded(nil, text)); got != string(plain) {
			t.Fatalf("%q folds to %q, want %q", text, got, string(plain))
		}
		part := runes[min(int(start), len(runes)):min(int(start)+int(length), len(runes))]
		var signature Signature
		signature.Add(text)
		needle := NewNeedle(string(part))
		for _, bit := range needle.Bits() {
			if signature[bit/64]&(1<<(bit%64)) == 0 {
				t.Fatalf("the signature of %q rules out %q", text, string(part))
			}
		}
		if _, found := needle.Snippet("", text); !found {
			t.Fatalf("%q is not found in %q", string(part), text)
		}
	})
}
