package jsonscan

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// mix joins some pieces at random.
func mix(random *rand.Rand, most int, pieces ...string) string {
	var text strings.Builder
	for range random.IntN(most) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestSyntaxIsJudgedAsTheLibraryDoes(t *testing.T) {
	random, valid := rand.New(rand.NewPCG(1, 1)), 0
	for range 100_000 {
		data := []byte(mix(random, 7, "{", "}", "[", "]", ",", ":", `"a"`, `"a":`, `"`, "0", "12", "-", ".5", "e+1", "E", "true", "false", "null",
			"nul", " ", "\n", "\x00", `{"a":1}`))
		s := New(data)
		s.Skip()
		want := jsontext.Value(data).IsValid(lenient)
		if got := s.End() == nil; got != want {
			t.Fatalf("%q is valid: %v", data, got)
		} else if want {
			valid++
		}
	}
	if valid < 1000 {
		t.Errorf("only %d were valid", valid)
	}
}

func TestStringsAreReadAndWrittenAsTheLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 50_000 {
		text := mix(random, 8, "a", "plain text", "!#[]", `\n`, `\"`, `\\`, `\/`, `\u00e9`, `\ud83d`, `\ude00`, `\u12`, `\x`, `\`, `"`,
			"é", "😀", "\xff", "\xe2\x82", "\t", "\x1b", "\x7f")
		var want string
		err := json.Unmarshal([]byte(`"`+text+`"`), &want, lenient)
		s := New([]byte(`"` + text + `"`))
		if got := s.Text(); (s.End() == nil) != (err == nil) || err == nil && got != want {
			t.Fatalf("%q reads as %q, %v; want %q, %v", text, got, s.End(), want, err)
		}
		quoted, _ := jsontext.AppendQuote(nil, text)
		if got := AppendQuote(nil, text); !bytes.Equal(got, quoted) {
			t.Fatalf("%q is written as %s", text, got)
		}
		ascii := AppendQuoteASCII(nil, text)
		if !bytes.Equal(ascii, AppendASCII(nil, quoted)) || utf8.RuneCount(ascii) != len(ascii) || Unquote(ascii) != Unquote(quoted) {
			t.Fatalf("%q is written as %s", text, ascii)
		}
	}
}

func TestTooDeepOrTooWideIsRefused(t *testing.T) {
	half := "[" + strings.Repeat("{},", MaxEntries/2) + "{}]"
	for name, c := range map[string]struct {
		data string
		ok   bool
	}{
		"deepest":       {strings.Repeat("[", MaxNesting) + strings.Repeat("]", MaxNesting), true},
		"deeper":        {strings.Repeat("[", MaxNesting+1) + strings.Repeat("]", MaxNesting+1), false},
		"long list":     {"[" + strings.Repeat("0,", MaxEntries) + "0]", false},
		"empty objects": {"[" + half + "," + half + "]", false},
	} {
		s := New([]byte(c.data))
		if s.Skip(); (s.End() == nil) != c.ok {
			t.Errorf("%s gives %v", name, s.End())
		}
	}
}
