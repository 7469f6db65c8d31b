package blame

import (
	"strings"
	"testing"

	"egg-checkpoint/internal/base/history"
)

func commitAt(at int, name, added, removed string) *history.Commit {
	lines := committed(at, name, added)
	from := lines[0].Origin
	return &history.Commit{
		SHA: from.SHA, Subject: "Add the tax", Authored: from.Authored, Committed: from.Committed,
		Changes: []history.Change{{Origin: from, Lines: lines, Removed: strings.Split(removed, "\n")}},
	}
}

func TestACommitNamesItsMakerAndThenItsWriters(t *testing.T) {
	commit, rebased := commitAt(30, "tax.go", tax, ""), commitAt(50, "tax.go", tax, "")
	rebased.Authored = commit.Authored
	const command, announced = `git commit -m "Add the tax"`, "[main abcdef3] Add the tax"
	writer, maker := session("writer", change(10, "tax.go", "", tax)), session("maker", ran(30, command, announced))
	for name, c := range map[string]struct {
		commit  *history.Commit
		writers []Writer
		want    string
	}{
		"both":               {commit, []Writer{writer, maker}, "maker command, writer content"},
		"rebased":            {rebased, []Writer{writer, maker}, "maker command, writer content"},
		"made quietly":       {commit, []Writer{session("maker", ran(30, command+" -q", ""))}, "maker command"},
		"a subject again":    {commitAt(200, "vat.go", refund, ""), []Writer{maker}, ""},
		"only seen in a log": {commit, []Writer{session("reader", ran(40, "cat build.log", announced))}, ""},
		"squashed": {commitAt(50, "tax.go", tax+"\n"+refund, ""), []Writer{writer, session("second", change(20, "tax.go", "", refund))},
			"second content, writer content"},
		"a removal":            {commitAt(30, "tax.go", "", tax), []Writer{session("remover", change(20, "tax.go", tax, ""))}, "remover content"},
		"a person's revert":    {commitAt(40, "tax.go", "", tax), []Writer{writer}, ""},
		"a person's formatter": {commitAt(40, "tax.go", strings.ReplaceAll(tax, "\t", "  "), tax), []Writer{writer}, ""},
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
	writer := session("a", change(10, "tax.go", "", tax), ran(20, "git commit -m Gone", "[main 1234567] Gone"))
	ofItsLines := commitAt(30, "tax.go", tax, "")
	writer.Commits = append(writer.Commits, Made{SHA: ofItsLines.SHA})
	got := CommitsOf(writer, []*history.Commit{ofItsLines, commitAt(40, "tax.go", refund, "")})
	if len(got) != 2 || got[0].SHA != "1234567" || got[0].Link != ByCommand || got[1].Subject != "Add the tax" || got[1].Link != ByHook {
		t.Errorf("got %+v", got)
	}
}
