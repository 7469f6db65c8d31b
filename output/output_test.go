package output

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func table(t *testing.T, terminal Terminal) string {
	t.Helper()
	page := &Page{Terminal: terminal}
	page.Table(
		[]Column{{Title: "IDs"}, {Title: "TEXT", Shrinks: true}, {Title: "N", Right: true}, {Title: "EXTRA", Optional: true}},
		[][]Span{{In(Red, "a"), S("決済が完了しました🚀"), S("1"), S("x")}, {S("b\x1b"), S(""), S("200"), S("y")}},
	)
	text, err := page.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTablesAlignAndCutByDisplayWidth(t *testing.T) {
	t.Setenv("LANG", "ja_JP.UTF-8")
	for width, want := range map[int]string{
		0:  "IDs    TEXT                    N  EXTRA\na      決済が完了しました🚀    1  x\nb\\x1b  -                     200  y\n",
		22: "IDs    TEXT         N\na      決済が完…    1\nb\\x1b  -          200\n",
	} {
		if got := table(t, Terminal{Width: width}); got != want {
			t.Errorf("at width %d:\n%s\nwant:\n%s", width, got, want)
		}
	}
	coloured := table(t, Terminal{Width: 80, Color: true})
	plain := strings.NewReplacer("\x1b[0m", "", "\x1b[2m", "", "\x1b[31m", "").Replace(coloured)
	if coloured == plain || plain != table(t, Terminal{Width: 80}) {
		t.Errorf("colour changes the layout:\n%s", coloured)
	}
}

func TestAJoinedEmojiIsNeverSplit(t *testing.T) {
	if got := Truncate("ab👩‍👩‍👧c", 8); got != "ab…" {
		t.Errorf("got %q", got)
	}
}

func TestWrapFillsEachLine(t *testing.T) {
	for line, want := range map[string]string{"abcde ab cd e": "abcde|ab cd|e", "abcdefg hi": "abcde|fg hi", "決済が完了": "決済|が完|了"} {
		if got := strings.Join(Wrap(line, 5), "|"); got != want {
			t.Errorf("%q gives %q, want %q", line, got, want)
		}
	}
}

func FuzzSafeText(f *testing.F) {
	f.Add("a\x1b[2J\r\n\t\u202e\u009b\xff 決済 👩‍👩‍👧 \U000e0041 and some more words", uint8(7))
	f.Fuzz(func(t *testing.T, text string, narrow uint8) {
		safe, width := Safe(text), int(narrow)+4
		if !utf8.ValidString(safe) || strings.ContainsFunc(safe, unsafe) {
			t.Fatalf("Safe(%q) = %q", text, safe)
		}
		if cut := Truncate(safe, width); !utf8.ValidString(cut) || Width(cut) > width {
			t.Fatalf("Truncate(%q, %d) = %q", safe, width, cut)
		}
		if lines := Wrap(safe, width); strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(safe, " ", "") {
			t.Fatalf("Wrap(%q, %d) = %q", safe, width, lines)
		}
		encoded, err := Marshal(text)
		var decoded string
		if err == nil {
			err = json.Unmarshal(encoded, &decoded)
		}
		if err != nil || decoded != string([]rune(text)) || strings.ContainsFunc(string(encoded), unsafe) {
			t.Fatalf("Marshal(%q) = %s, %v", text, encoded, err)
		}
	})
}
