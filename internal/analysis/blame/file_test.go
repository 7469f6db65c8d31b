package blame

import (
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/history"
)

func TestLinesGoOnlyToTheSessionThatWroteThem(t *testing.T) {
	taxFile, wroteTax := committed(30, "tax.go", tax), session("a", change(10, "tax.go", "", tax))
	refused := change(10, "tax.go", "", tax)
	refused.Success = new(false)
	spread := strings.NewReplacer("(cents int, country string)", "(\n  cents int,\n  country string,\n)", "*", " * ").Replace(tax)
	for name, c := range map[string]struct {
		lines   []history.Line
		writers []Writer
		want    string
	}{
		"written":             {taxFile, []Writer{wroteTax}, "aaaa"},
		"refused":             {taxFile, []Writer{session("a", refused)}, "----"},
		"after the commit":    {taxFile, []Writer{session("a", change(31, "tax.go", "", tax))}, "----"},
		"only read":           {taxFile, []Writer{session("a", ran(10, "cat tax.go", tax))}, "----"},
		"repeated as context": {committed(30, "tax.go", tax+"\n"+refund), []Writer{session("a", change(10, "tax.go", tax, tax+"\n"+refund))}, "----aaaa"},
		"moved":               {taxFile, []Writer{session("a", change(10, "cart.go", tax, ""), change(11, "tax.go", "", tax))}, "----"},
		"moved by its writer": {taxFile, []Writer{
			session("a", change(9, "cart.go", "", tax), change(10, "cart.go", tax, ""), change(11, "tax.go", "", tax)),
		}, "aaaa"},
		"moved, with a brace like its own": {taxFile, []Writer{
			session("a", change(9, "cart.go", "", refund), change(10, "cart.go", tax+"\n"+refund, ""), change(11, "tax.go", "", tax)),
		}, "----"},
		"written again":            {taxFile, []Writer{wroteTax, session("b", change(20, "tax.go", "", tax))}, "bbbb"},
		"a lone brace":             {committed(30, "tax.go", "func Other() {\n}"), []Writer{wroteTax}, "--"},
		"split by a tool":          {committed(40, "tax.go", spread), []Writer{wroteTax}, "aaaaaaa"},
		"joined by a tool":         {taxFile, []Writer{session("a", change(10, "tax.go", "", spread))}, "aaaa"},
		"saved on Windows":         {committed(30, "tax.go", "\uFEFF"+strings.ReplaceAll(tax, "\n", "\r\n")), []Writer{wroteTax}, "aaaa"},
		"renamed":                  {committed(30, "vat.go", tax), []Writer{wroteTax}, "aaaa"},
		"one line of another file": {committed(30, "vat.go", strings.Split(tax, "\n")[0]), []Writer{wroteTax}, "-"},
		"copied by a person":       {slices.Concat(taxFile, committed(50, "tax.go", tax)), []Writer{wroteTax}, "aaaa----"},
		"a heredoc":                {taxFile, []Writer{session("a", ran(10, "cat > tax.go <<'EOF'\n"+tax+"\nEOF", ""))}, "aaaa"},
		"an older checkpoint": {taxFile, []Writer{
			session("a", oldCall(10, "Write", map[string]string{"file_path": "/src/shop/tax.go", "content": tax}, "")),
		}, "aaaa"},
	} {
		if got := owners(c.lines, c.writers...); got != c.want {
			t.Errorf("%s: the lines go to %s, want %s", name, got, c.want)
		}
	}
}

func TestAnEditThatWasCutCountsOnlyForTheCommitThatAHookRecorded(t *testing.T) {
	lines := committed(30, "tax.go", tax)
	writer := session("a", oldCall(10, "Write", map[string]string{"file_path": "/src/shop/tax.go"}, ""))
	if got := owners(lines, writer); got != "----" {
		t.Errorf("without a hook, the lines go to %s", got)
	}
	writer.Commits = []Made{{SHA: lines[0].Origin.SHA}}
	if got := TraceFile(lines, []Writer{writer}); len(got) != 1 || got[0].SessionID != "a" || got[0].Link != ByHook {
		t.Errorf("with a hook, the stretches are %+v", got)
	}
}

func TestAnEditIsIndexedUnderAKeyOfItsLines(t *testing.T) {
	keys := session("a", change(10, "cart/tax.go", "", tax)).Edits[0].Keys()
	for name, c := range map[string]struct {
		lines []history.Line
		want  bool
	}{
		"the same file": {committed(30, "cart/tax.go", refund), true},
		"a renamed one": {committed(30, "vat.go", tax), true},
		"a namesake":    {committed(30, "site/tax.go", refund), false},
	} {
		if got := slices.ContainsFunc(KeysOfLines(c.lines), func(key Hash) bool { return slices.Contains(keys, key) }); got != c.want {
			t.Errorf("%s finds the edit: %v", name, got)
		}
	}
}

func TestEditsInOtherRepositoriesAreLeftOut(t *testing.T) {
	for repo, want := range map[checkpoint.Label]string{"acme/shop": "aaaa", "Fork/Shop": "aaaa", "": "aaaa", "acme/site": "----"} {
		writer := session("a", change(10, "tax.go", "", tax))
		writer.Repo = repo
		kept, _ := OfRepos([]Writer{writer}, "acme/shop")
		if got := owners(committed(30, "tax.go", tax), kept...); got != want {
			t.Errorf("a session of %q gets %s, want %s", repo, got, want)
		}
	}
}

func TestLaterCheckpointsDoNotRepeatAnEdit(t *testing.T) {
	first := change(10, "tax.go", "", tax)
	writers := Distinct([]Writer{session("a", first), session("a", first, change(20, "tax.go", "", refund))})
	if len(writers) != 1 || len(writers[0].Edits) != 2 {
		t.Errorf("got %+v", writers)
	}
}

func TestALongEditIsTracedUpToItsLimit(t *testing.T) {
	filler := strings.Repeat("x\n", maxEditLines)
	writer := session("a", change(10, "tax.go", "", tax+"\n"+filler+refund))
	if got := owners(committed(30, "tax.go", tax+"\n"+refund), writer); got != "aaaa----" {
		t.Errorf("got %s", got)
	}
}
