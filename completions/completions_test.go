package completions

import (
	"slices"
	"testing"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
)

func madeUp(*cobra.Command) []checkpoint.Summary {
	session := checkpoint.Header{
		SessionID: "7be1", AgentType: checkpoint.UnknownAgent, Person: "Made Up <made-up@example.com>", Title: "Round $(the) totals",
	}
	ended, committed := session, session
	ended.ID, committed.ID, committed.CommitSHA = "ckpt-02", "ckpt-01", "7c0ffee"
	coder := checkpoint.Header{ID: "ckpt-00", SessionID: "7`id`", AgentType: "coder", Pipeline: "issue-42", Status: "failed"}
	ended.CreatedAt, committed.CreatedAt, coder.CreatedAt = 1, 1, 1
	return []checkpoint.Summary{{Header: ended}, {Header: committed}, {Header: coder}}
}

func TestAnIDCompletesToCheckpointsSessionsAndCommitsInPlainWords(t *testing.T) {
	const about = "\t1970-01-01 made Round totals"
	for typed, want := range map[string][]string{
		"":  {"ckpt-02" + about, "ckpt-01" + about, "ckpt-00\t1970-01-01 coder issue-42 failed"},
		"7": {"7be1" + about, "7c0ffee" + about},
		"x": nil,
	} {
		got, _ := Checkpoints(madeUp)(nil, nil, typed)
		if !slices.Equal(got, want) {
			t.Errorf("%q completes to %q, want %q", typed, got, want)
		}
	}
}
