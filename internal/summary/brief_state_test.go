package summary

import (
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
)

func TestAnEditInTheSecondOfACommitIsNotLaterThanIt(t *testing.T) {
	const committed, second checkpoint.Time = 1_772_445_600e6, 1e6
	row := Row{Run: &RunTotals{Role: checkpoint.UnknownAgent}, Digest: &session.Digest{}}
	row.ID, row.SessionID, row.AgentType, row.CreatedAt = "ckpt-aaaa0001", "one", checkpoint.UnknownAgent, committed+9*second
	for _, standing := range []Standing{{Commits: []session.Commit{{SHA: "abc1234", At: committed}}}, {MergedAt: committed}} {
		for at, isLater := range map[checkpoint.Time]bool{committed + second/2: false, committed + second: true} {
			row.Digest.State.EditedAt = at
			brief := WriteBrief([]Row{row}, BriefRequest{Standing: standing, MaxBytes: BriefBytes(1000)}).Markdown
			if strings.Contains(brief, "were edited") != isLater {
				t.Errorf("an edit at %s gives:\n%s", at, brief)
			}
		}
	}
}
