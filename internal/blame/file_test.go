package blame

import (
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
)

func TestLinesGoOnlyToTheSessionThatWroteThem(t *testing.T) {
	taxFile, wroteTax := committed(30, "tax.go", tax), sessionNamed("a", change(10, "tax.go", "", tax))
	refused := change(10, "tax.go", "", tax)
	refused.Success = new(false)
	spread := strings.NewReplacer("(cents int, country string)", "(\n  cents int,\n  country string,\n)", "*", " * ").Replace(tax)
	for name, c := range map[string]struct {
		lines   []Line
		writers []SessionWork
		want    string
	}{
		"written":             {taxFile, []SessionWork{wroteTax}, "aaaa"},
		"refused":             {taxFile, []SessionWork{sessionNamed("a", refused)}, "----"},
		"after the commit":    {taxFile, []SessionWork{sessionNamed("a", change(31, "tax.go", "", tax))}, "----"},
		"only read":           {taxFile, []SessionWork{sessionNamed("a", ran(10, "cat tax.go", tax))}, "----"},
		"repeated as context": {committed(30, "tax.go", tax+"\n"+refund), []SessionWork{sessionNamed("a", change(10, "tax.go", tax, tax+"\n"+refund))}, "----aaaa"},
		"moved":               {taxFile, []SessionWork{sessionNamed("a", change(10, "cart.go", tax, ""), change(11, "tax.go", "", tax))}, "----"},
		"moved by its writer": {taxFile, []SessionWork{
			sessionNamed("a", change(9, "cart.go", "", tax), change(10, "cart.go", tax, ""), change(11, "tax.go", "", tax)),
		}, "aaaa"},
		"moved, with a brace like its own": {taxFile, []SessionWork{
			sessionNamed("a", change(9, "cart.go", "", refund), change(10, "cart.go", tax+"\n"+refund, ""), change(11, "tax.go", "", tax)),
		}, "----"},
		"written again":            {taxFile, []SessionWork{wroteTax, sessionNamed("b", change(20, "tax.go", "", tax))}, "bbbb"},
		"a lone brace":             {committed(30, "tax.go", "func Other() {\n}"), []SessionWork{wroteTax}, "--"},
		"split by a tool":          {committed(40, "tax.go", spread), []SessionWork{wroteTax}, "aaaaaaa"},
		"joined by a tool":         {taxFile, []SessionWork{sessionNamed("a", change(10, "tax.go", "", spread))}, "aaaa"},
		"saved on Windows":         {committed(30, "tax.go", "\uFEFF"+strings.ReplaceAll(tax, "\n", "\r\n")), []SessionWork{wroteTax}, "aaaa"},
		"renamed":                  {committed(30, "vat.go", tax), []SessionWork{wroteTax}, "aaaa"},
		"one line of another file": {committed(30, "vat.go", strings.Split(tax, "\n")[0]), []SessionWork{wroteTax}, "-"},
		"copied by a person":       {slices.Concat(taxFile, committed(50, "tax.go", tax)), []SessionWork{wroteTax}, "aaaa----"},
		"a heredoc":                {taxFile, []SessionWork{sessionNamed("a", ran(10, "cat > tax.go <<'EOF'\n"+tax+"\nEOF", ""))}, "aaaa"},
		"an older checkpoint": {taxFile, []SessionWork{
			sessionNamed("a", oldCall(10, "Write", map[string]string{"file_path": "/src/shop/tax.go", "content": tax}, "")),
		}, "aaaa"},
	} {
		if got := owners(c.lines, c.writers...); got != c.want {
			t.Errorf("%s: the lines go to %s, want %s", name, got, c.want)
		}
	}
}

func TestAnEditThatWasCutCountsOnlyForTheCommitThatAHookRecorded(t *testing.T) {
	lines := committed(30, "tax.go", tax)
	writer := sessionNamed("a", oldCall(10, "Write", map[string]string{"file_path": "/src/shop/tax.go"}, ""))
	if got := owners(lines, writer); got != "----" {
		t.Errorf("without a hook, the lines go to %s", got)
	}
	writer.Commits = []SessionCommit{{SHA: lines[0].Origin.SHA}}
	if got := TraceFile(lines, []SessionWork{writer}); len(got) != 1 || got[0].SessionID != "a" || got[0].Link != ByHook {
		t.Errorf("with a hook, the stretches are %+v", got)
	}
}

func TestAnEditIsIndexedUnderAKeyOfItsLines(t *testing.T) {
	keys := sessionNamed("a", change(10, "cart/tax.go", "", tax)).Edits[0].Keys()
	for name, c := range map[string]struct {
		lines []Line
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
		writer := sessionNamed("a", change(10, "tax.go", "", tax))
		writer.Repo = repo
		kept, _ := OfRepos([]SessionWork{writer}, "acme/shop")
		if got := owners(committed(30, "tax.go", tax), kept...); got != want {
			t.Errorf("a session of %q gets %s, want %s", repo, got, want)
		}
	}
}

func TestLaterCheckpointsDoNotRepeatAnEdit(t *testing.T) {
	first := change(10, "tax.go", "", tax)
	writers := Distinct([]SessionWork{sessionNamed("a", first), sessionNamed("a", first, change(20, "tax.go", "", refund))})
	if len(writers) != 1 || len(writers[0].Edits) != 2 {
		t.Errorf("got %+v", writers)
	}
}

func TestALongEditIsTracedUpToItsLimit(t *testing.T) {
	filler := strings.Repeat("x\n", maxEditLines)
	writer := sessionNamed("a", change(10, "tax.go", "", tax+"\n"+filler+refund))
	if got := owners(committed(30, "tax.go", tax+"\n"+refund), writer); got != "aaaa----" {
		t.Errorf("got %s", got)
	}
}
