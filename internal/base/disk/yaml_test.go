package disk

import (
	"fmt"
	"strings"
	"testing"
)

// describe lists the entries under the key s, as line:key=text.
func describe(content string) (string, error) {
	top, err := ParseYAML([]byte(content))
	if err != nil {
		return "", err
	}
	section, err := top.Section("s")
	if err != nil {
		return "", err
	}
	var entries []string
	for _, entry := range section {
		text, err := entry.Text()
		if err != nil {
			return "", err
		}
		entries = append(entries, fmt.Sprintf("%d:%s=%s", entry.Line, entry.Key, text))
	}
	return strings.Join(entries, " "), nil
}

func TestEntriesKeepTheirOrderLineAndSpelling(t *testing.T) {
	for content, want := range map[string]string{
		"":                "",
		"# a comment\ns:": "",
		"S:\n  z: 030\n  Acme/site.js: no\n  a: ~":           "2:z=030 3:Acme/site.js=no 4:a=",
		`{"s": {" a ": " 1 "}}`:                              "1:a=1",
		"---\n---\ns: {a: 1}\n---\n":                         "3:a=1",
		"x: &x 1\ny: &y {a: *x}\ns: *y":                      "2:a=1",
		"x: &x {a: 1, b: 1}\ns: {<<: *x, a: 2}":              "2:a=2 1:b=1",
		"x: &x {a: 1}\ny: &y {a: 2, b: 2}\ns: {<<: [*x,*y]}": "1:a=1 2:b=2",
		"x: &x {a: 1}\ny: &y {<<: *x}\ns: {<<: *y}":          "1:a=1",
		"s:\n  <<: {a: 1}\n  <<: {a: 2, b: 2}":               "2:a=1 3:b=2",
		"x: &x\ns: {<<: *x, a: 1}":                           "2:a=1",
		"other: {a: 1, a: 2}\ns: {a: 1}":                     "2:a=1",
	} {
		if got, err := describe(content); got != want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", content, got, err, want)
		}
	}
}

func TestALargeSectionCanBeMerged(t *testing.T) {
	var content strings.Builder
	content.WriteString("x: &x\n")
	for i := range 1000 {
		fmt.Fprintf(&content, "  k%d: 1\n", i)
	}
	got, err := describe(content.String() + "s: {<<: *x}")
	if count := len(strings.Fields(got)); count != 1000 {
		t.Errorf("got %d entries, %v", count, err)
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	var multiplying strings.Builder
	multiplying.WriteString("a0: &a0 {x: 1}\n")
	for i := 1; i < 40; i++ {
		fmt.Fprintf(&multiplying, "a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i, i-1)
	}
	for content, want := range map[string]string{
		"- a":                            "line 1: the file must hold `key: value` lines",
		"\ns: text":                      "line 2: s must hold `key: value` lines",
		"s:\n  a: [1]":                   "line 2: a must be a single value",
		"s:\n  a: 1\n  a: 2":             "line 3: a is given twice",
		"s:\n \ta: 1":                    "line 2 is indented with a tab",
		"a:\u00a01\ns: 2":                "line 1 has a no-break space",
		"```yaml\ns: {a: 1}\n```":        "line 1 is a Markdown fence",
		"s:\n  a:\u00a01":                "line 2 has a no-break space",
		"s: 1\nb: c: d":                  "not valid YAML: line 2",
		"s: {a: 1}\n---\ns: {a: 2}":      "line 3: a second document begins",
		"s: {<<: text}":                  "line 1: cannot merge",
		"s: &s\n  <<: *s":                "line 2: cannot merge",
		multiplying.String() + "s: *a39": "line 40: cannot merge",
	} {
		if _, err := describe(content); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", content, err, want)
		}
	}
}

func TestOurKeysMatchInAnySpellingAndOthersAreRefused(t *testing.T) {
	top, _ := ParseYAML([]byte("Max-Age: 30\nother: 1"))
	if text, err := top.Text("max_age"); text != "30" || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
	if err := top.Only("max_age", "other"); err != nil {
		t.Error(err)
	}
	if err := top.Only("max_age"); fmt.Sprint(err) != `line 2: unknown key "other": use one of: max_age` {
		t.Errorf("got %v", err)
	}
}

func TestNumber(t *testing.T) {
	const refused = -1
	for text, want := range map[string]float64{
		"0": 0, "3.75": 3.75, `"3.75"`: 3.75, "3e2": 300, "010": 10,
		"": refused, "-2": refused, "$3": refused, "3,75": refused, "NaN": refused, "Inf": refused, "[1]": refused,
	} {
		top, _ := ParseYAML([]byte("n: " + text))
		got, err := top[0].Number()
		if err != nil {
			got = refused
		}
		if got != want {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func FuzzYAML(f *testing.F) {
	f.Add([]byte("a: &a {x: 1, <<: *a}\nb:\n  <<: [*a, ~]\n  y: [2]\n---\n"))
	f.Add([]byte("models:\n\tm: {input: 3e2}"))
	f.Fuzz(func(t *testing.T, content []byte) {
		top, _ := ParseYAML(content)
		for _, entry := range top {
			section, _ := entry.Section()
			for _, inner := range append(section, entry) {
				if number, err := inner.Number(); err == nil && !(number >= 0 && number <= 1e9) {
					t.Errorf("%s is read as %v", inner.Key, number)
				}
			}
		}
	})
}
