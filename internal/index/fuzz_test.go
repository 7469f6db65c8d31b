package index

import (
	"encoding/json"
	"errors"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

func FuzzDecode(f *testing.F) {
	f.Add(Encode(nil, &everyKind{Text: "a", Bytes: []byte{1}, Existing: &everyKind{Empty: []string{"b"}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := Decode(data, new(everyKind)); err != nil && !errors.Is(err, ErrDamaged) {
			t.Errorf("%q gives %v", data, err)
		}
	})
}

// This reaches all that reads commands and replies: for branches, pull requests, test runs, skipped tests and claims.
func FuzzAnySessionHasARecord(f *testing.F) {
	f.Add(`git switch -c tax && git commit -nm "Add tax" && gh pr create -t Tax --head me:tax`,
		"Switched to a new branch 'tax'\n[tax 1234567] Add tax\nhttps://github.com/acme/shop/pull/12", "All 12 tests pass.")
	f.Add("cd cart && cat >a_test.go <<E\nfunc TestA(t *testing.T) {\nt.Skip()\nE\ngo test -run TestA ./...", "--- FAIL: TestA", "Done.")
	f.Add("git worktree add -b fix ../fix; git stash; git checkout -- a.go; git push -u origin HEAD:fix", "On branch fix", "")
	f.Fuzz(func(t *testing.T, command, printed, reply string) {
		c := sample()
		c.Program, c.AgentType, c.Pipeline, c.Trigger = "claude-code", checkpoint.UnknownAgent, "", checkpoint.TriggerSessionEnd
		c.ToolCalls = append(c.ToolCalls, checkpoint.ToolCall{
			Name: "Bash", Command: command, Result: checkpoint.Label(printed), Timestamp: c.CreatedAt,
			Parameters: testkit.Must(json.Marshal(map[string]string{"command": command})),
		})
		c.Transcript.Messages = append(c.Transcript.Messages,
			checkpoint.Message{Role: "assistant", Content: checkpoint.Label(reply), Timestamp: c.CreatedAt})
		var record Record
		testkit.Check(t, record.Derive(c, Basics|Actions|Details, nil))
		if trail, err := record.Trail(); err != nil || len(trail.Stretches) == 0 {
			t.Errorf("its trail is %+v, %v", trail, err)
		}
	})
}
