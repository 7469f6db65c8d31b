package blame

import (
	"strings"
	"testing"
)

func commitAt(at int, name, added, removed string) *Commit {
	lines := committed(at, name, added)
	from := lines[0].Origin
	return &Commit{
		SHA: from.SHA, Subject: "Add the tax", Authored: from.Authored, Committed: from.Committed,
		Changes: []Change{{Origin: from, Lines: lines, Removed: strings.Split(removed, "\n")}},
	}
}

func TestACommitNamesItsMakerAndThenItsWriters(t *testing.T) {
	commit, rebased := commitAt(30, "tax.go", tax, ""), commitAt(50, "tax.go", tax, "")
	rebased.Authored = commit.Authored
	const command, announced = `git commit -m "Add the tax"`, "[main abcdef3] Add the tax"
	writer, maker := sessionNamed("writer", change(10, "tax.go", "", tax)), sessionNamed("maker", ran(30, command, announced))
	namesake := sessionNamed("namesake", ran(30, command, "[other 1234567] Add the tax"))
	for name, c := range map[string]struct {
		commit  *Commit
		writers []SessionWork
		want    string
	}{
		"both":               {commit, []SessionWork{writer, maker}, "maker command, writer content"},
		"rebased":            {rebased, []SessionWork{writer, maker}, "maker command, writer content"},
		"a namesake":         {commit, []SessionWork{namesake, maker}, "maker command"},
		"made quietly":       {commit, []SessionWork{sessionNamed("maker", ran(30, command+" -q", ""))}, "maker command"},
		"a subject again":    {commitAt(200, "vat.go", refund, ""), []SessionWork{maker}, ""},
		"only seen in a log": {commit, []SessionWork{sessionNamed("reader", ran(40, "cat build.log", announced))}, ""},
		"squashed": {commitAt(50, "tax.go", tax+"\n"+refund, ""), []SessionWork{writer, sessionNamed("second", change(20, "tax.go", "", refund))},
			"second content, writer content"},
		"a removal":            {commitAt(30, "tax.go", "", tax), []SessionWork{sessionNamed("remover", change(20, "tax.go", tax, ""))}, "remover content"},
		"a person's revert":    {commitAt(40, "tax.go", "", tax), []SessionWork{writer}, ""},
		"a person's formatter": {commitAt(40, "tax.go", strings.ReplaceAll(tax, "\t", "  "), tax), []SessionWork{writer}, ""},
	} {
		var got []string
		for _, contributor := range TraceCommit(c.commit, c.writers) {
			got = append(got, contributor.SessionID+" "+contributor.Link)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestASessionListsEachOfItsCommitsOnce(t *testing.T) {
	writer := sessionNamed("a", change(10, "tax.go", "", tax), ran(20, "git commit -m Gone", "[main 1234567] Gone"))
	ofItsLines := commitAt(30, "tax.go", tax, "")
	writer.Commits = append(writer.Commits, SessionCommit{SHA: ofItsLines.SHA})
	got := CommitsOf(writer, []*Commit{ofItsLines, commitAt(40, "tax.go", refund, "")})
	if len(got) != 2 || got[0].SHA != "1234567" || got[0].Link != ByCommand || got[1].Subject != "Add the tax" || got[1].Link != ByHook {
		t.Errorf("got %+v", got)
	}
}
