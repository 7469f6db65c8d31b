package summary

import (
	"slices"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
)

func TestARunHasEachCommitOnceWithOrWithoutHooks(t *testing.T) {
	end := Row{Run: &RunTotals{StartedAt: 1, Commits: []session.Commit{{SHA: "aaaaaaa", At: 2}, {At: 3}, {SHA: "bbbbbbb", At: 4}}}}
	end.CreatedAt = 9
	hooked := Row{Run: &RunTotals{StartedAt: 1}}
	hooked.CommitSHA, hooked.CreatedAt = "bbbbbbb123", 5
	for _, c := range []struct {
		rows []Row
		want []checkpoint.Label
	}{
		{[]Row{end}, []checkpoint.Label{"aaaaaaa", "", "bbbbbbb"}},
		{[]Row{end, hooked}, []checkpoint.Label{"aaaaaaa", "bbbbbbb123"}},
	} {
		got := Runs(c.rows)[0].Commits
		if !slices.EqualFunc(got, c.want, func(commit Commit, sha checkpoint.Label) bool { return commit.SHA == sha }) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}
