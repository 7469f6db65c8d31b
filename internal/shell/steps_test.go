package shell

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestStepsKnowTheirFolderPipeAndExitCode(t *testing.T) {
	got, err := Parse(`(cd web && bash -c 'npm test | tee "a b"'); CI=1 make $goal <in`)
	want := Command{OutputFiles: []string{"a b"}, Steps: []Step{
		{Folder: "web", Words: []string{"npm", "test"}, ExitHidden: true, AfterPass: true, PipedTo: [][]string{{"tee", "a b"}}},
		{Folder: "web", Words: []string{"tee", "a b"}, ExitHidden: true, ReadsPipe: true},
		{Words: []string{"CI=1", "make", "$goal", "<in"}},
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestACommandThatWasCutIsOneStep(t *testing.T) {
	got, err := Parse("make; echo 'never clo")
	want := Command{Steps: []Step{{Words: []string{"make;", "echo", "'never", "clo"}, ExitHidden: true}}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestACommandIsReadUpToEachLimitAndNotPastIt(t *testing.T) {
	for _, c := range []struct {
		limit   error
		at      int
		command func(n int) string
	}{
		{errBytes, MaxBytes, func(n int) string { return strings.Repeat("a", n) }},
		{errSteps, MaxSteps, func(n int) string { return "a" + strings.Repeat(" && a", n-1) }},
		{errSteps, MaxSteps, func(n int) string { return strings.Repeat("( ", n-1) + "a" + strings.Repeat(" )", n-1) }},
		{errPipe, MaxPipe, func(n int) string { return "a" + strings.Repeat("|a", n) }},
		{errNesting, MaxNesting, func(n int) string { return strings.Repeat("a $(", n) + "a" + strings.Repeat(")", n) }},
		{errRepeats, 9, func(n int) string { return "cd /" + strings.Repeat("d", 20_000) + strings.Repeat(";a", n) }},
	} {
		if got, err := Parse(c.command(c.at)); err != nil || len(got.Steps) == 0 {
			t.Errorf("at %d: %v", c.at, err)
		}
		if got, err := Parse(c.command(c.at + 1)); !errors.Is(err, c.limit) || len(got.Steps) > 0 {
			t.Errorf("past %d: got %v, want %v", c.at, err, c.limit)
		}
	}
}

func TestOneTextIsNotWrittenOutForAnyNumberOfFiles(t *testing.T) {
	tee := func(files int) []Write {
		return Writes("tee " + strings.Repeat("a ", files) + "<<E\n" + strings.Repeat("a line\n", 5000) + "E")
	}
	if few, many := len(tee(5)), len(tee(5000)); few != 5 || many != 0 {
		t.Errorf("found %d writes of 5, and %d of 5,000", few, many)
	}
}
