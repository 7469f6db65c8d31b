package ask

import (
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
)

func TestACommitIsListedWithItsSHAOnlyWhileThatIsTrue(t *testing.T) {
	const first = "git commit -m A => [tax aaaaaaa] A"
	for _, c := range []struct {
		want  string
		lines []string
	}{
		{":A", []string{"git commit -q -m A"}},
		{"aaaaaaa:A", []string{"git commit -q -F - <<'EOF'\nA\nEOF\ngit log --oneline -2 => aaaaaaa A\n1111111 Old"}},
		{":A", []string{"git log --oneline && git commit -q -m A => 1111111 A"}},
		{"", []string{`git commit -q -m "Part $i"`}},
		{":A", []string{first, "git commit --amend --no-edit >/dev/null"}},
		{":B", []string{first, "git commit -q --amend -m B"}},
		{"bbbbbbb:A", []string{first, "git commit -q --amend --no-edit", "git commit --amend --no-edit => [tax bbbbbbb] A"}},
		{":A bbbbbbb:B", []string{first, "git rebase main => Successfully rebased", "git commit -m B => [tax bbbbbbb] B"}},
		{"aaaaaaa:A", []string{first, "git rebase main => Current branch tax is up to date."}},
		{"aaaaaaa:A :B", []string{first, "git commit -m B => [cart bbbbbbb] B", "git rebase main => Successfully rebased"}},
	} {
		shown := &Shown{}
		shown.Checkpoint = &checkpoint.Checkpoint{}
		for i, line := range c.lines {
			command, output, _ := strings.Cut(line, " => ")
			shown.Checkpoint.ToolCalls = append(shown.Checkpoint.ToolCalls, checkpoint.ToolCall{
				Name: "Bash", Command: command, Result: checkpoint.Label(output), Success: new(true), Timestamp: checkpoint.Time(i+1) * 1e6,
			})
		}
		shown.Commits = blame.CommitsOf(blame.SessionWorkOf(shown.Checkpoint), nil)
		shown.ReviseCommits()
		var listed []string
		for _, commit := range shown.Commits {
			listed = append(listed, string(commit.SHA+":"+commit.Subject))
		}
		if got := strings.Join(listed, " "); got != c.want {
			t.Errorf("%q lists %q, want %q", c.lines, got, c.want)
		}
	}
}
