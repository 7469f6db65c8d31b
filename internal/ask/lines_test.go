package ask

import (
	"fmt"
	"strings"
	"testing"
)

var (
	fiveLines = []string{"func a() {", "}", "func b() {", "\treturn", "}"}
	ranges    = map[string]string{
		"2,4": "2-4", "4,2": "2-4", "2": "2-5", ",2": "1-2", "2,+2": "2-3", "4,-2": "3-4", "3,99": "3-5", "/func b/,/^}/": "3-5",
		":a": "1-2", ":b": "3-5", ":return": "has no function", ":": "use START,END",
		"6": "has only 5 lines", "/func c/": "has no line that matches", "0,2": "lines from 1", "1,2,3": "use START,END", "/(/": "missing closing",
	}
)

func linesIn(text string) (start, end int, err error) {
	var lines LineRange
	err = lines.parse(text)
	if err != nil {
		return 0, 0, err
	}
	return lines.within(fiveLines)
}

func TestARangeOfLinesIsReadAsGitReadsIt(t *testing.T) {
	for text, want := range ranges {
		start, end, err := linesIn(text)
		if got := fmt.Sprintf("%d-%d %v", start, end, err); !strings.Contains(got, want) {
			t.Errorf("-L %s gives %s, want %s", text, got, want)
		}
	}
}

func TestALineIsCutFromAFileAsACompilerPrintsIt(t *testing.T) {
	for text, want := range map[string]string{"a.go:12": "a.go 12", "a.go:12:5:": "a.go 12", `C:\a.go:3`: `C:\a.go 3`, "a:b.go": "a:b.go 0"} {
		if file, line, _ := cutLine(text); fmt.Sprint(file, " ", line) != want {
			t.Errorf("%s is line %d of %s", text, line, file)
		}
	}
}

func FuzzLineRange(f *testing.F) {
	for text := range ranges {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if start, end, err := linesIn(text); err == nil && (start < 1 || end < start || end > len(fiveLines)) {
			t.Errorf("-L %s gives %d-%d", text, start, end)
		}
	})
}
