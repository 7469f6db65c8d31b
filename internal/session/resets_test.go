package session

import (
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
)

func TestACommitThatWasSurelyTakenBackAndRemadeIsNotListed(t *testing.T) {
	const log = "git log --oneline => bbbbbbb B\naaaaaaa A\n1111111 Old"
	const remake = "git commit -m C => [main ccccccc] C"
	for _, c := range []struct {
		want  string
		lines []string
	}{
		{"A C", []string{"git reset --mixed HEAD~1", remake}},
		{"C", []string{"git reset --soft HEAD^^ && " + remake}},
		{"C", []string{"git reset HEAD~", "git reset HEAD~", remake}},
		{"A C", []string{"git reset bbbbbbb^", remake}},
		{"A C", []string{"git reset --soft aaaaaaa", remake}},
		{"C", []string{log, "git reset --soft 1111111", remake}},
		{"C", []string{"git reset --soft HEAD~1", "git commit --amend -m C => [main ccccccc] C"}},
		{"A C", []string{"git commit --amend -m D => [main ddddddd] D", "git reset HEAD~1", remake}},
		{"A C", []string{"git log --oneline => bbbbbbb B\n2222222 A person's\naaaaaaa A", "git reset 2222222", remake}},
		{"A B", []string{"git reset HEAD~1"}},
		{"A B C", []string{"git reset --soft 1111111", remake}},
		{"A B C", []string{"git reset --soft origin/main", remake}},
		{"A B C", []string{"git reset HEAD~1 -- tax.go", remake}},
		{"A B C", []string{"git reset HEAD", remake}},
		{"A B C", []string{"git reset HEAD~1", "git reset ORIG_HEAD", remake}},
		{"A B C", []string{"git reset HEAD~1", "git reset bbbbbbb", remake}},
		{"A B C", []string{"git reset HEAD~1; echo => fatal: Unable to create index.lock", remake}},
		{"A B C", []string{"git branch tax && git reset HEAD~2", remake}},
		{"A B C", []string{"git push origin HEAD:tax && git reset --hard HEAD~2", remake}},
		{"A B C", []string{"git pull", "git reset HEAD~1", remake}},
		{"A B C", []string{"git log --oneline => 2222222 A person's\nbbbbbbb B", "git reset HEAD~1", remake}},
		{"A B C", []string{"cd ../other && git reset HEAD~1", remake}},
		{"A B C", []string{"git reset HEAD~1", "git commit -m C => [other ccccccc] C"}},
		{"A B C", []string{"echo git reset HEAD~1", remake}},
	} {
		played := &checkpoint.Checkpoint{}
		for _, line := range append([]string{"git commit -m A => [main aaaaaaa] A", "git commit -m B => [main bbbbbbb] B"}, c.lines...) {
			command, output, _ := strings.Cut(line, " => ")
			call := commandCall(command, output)
			call.Success = new(true)
			played.ToolCalls = append(played.ToolCalls, call)
		}
		var subjects []string
		for _, commit := range CommitsOf(played) {
			subjects = append(subjects, commit.Subject)
		}
		if got := strings.Join(subjects, " "); got != c.want {
			t.Errorf("%q leaves %s, want %s", c.lines, got, c.want)
		}
	}
}

func TestARewordedCommitReplacesTheLastOfItsOwnBranch(t *testing.T) {
	got := CommitsOf(&checkpoint.Checkpoint{ToolCalls: []checkpoint.ToolCall{
		commandCall("git commit -m A", "[tax aaaaaaa] A"),
		commandCall("git commit -m B", "[cart bbbbbbb] B"),
		commandCall("git commit --amend -m C", "[tax ccccccc] C"),
	}})
	if len(got) != 2 || got[0].Subject != "C" || got[1].Subject != "B" {
		t.Errorf("got %+v", got)
	}
}
