package agent

import (
	"slices"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/testkit"
)

func TestAChangeIsHashedInWholeLinesAgainstWhatTheFileHeld(t *testing.T) {
	const file, held, wanted = "/src/shop/a.go", "first := 1\nsecond := 2\n", "first := 1\nsecond := 20\n"
	use := func(operation string, edits ...Edit) Call { return Call{Files: []FileUse{{file, operation, edits}}} }
	for name, c := range map[string]struct {
		refused, call Call
		before, after string
	}{
		"part of a line":  {call: use("edit", Edit{":= 2", ":= 20"}), before: "second := 2", after: "second := 20"},
		"a patch's hunk":  {call: use("edit", Edit{"unseen := 3\n", "unseen := 4\n"}), before: "unseen := 3", after: "unseen := 4"},
		"written over":    {call: use("write", Edit{New: wanted}), before: held, after: wanted},
		"after a refusal": {use("write", Edit{New: wanted}), use("write", Edit{New: wanted}), held, wanted},
		"deleted":         {call: use("delete"), before: held},
		"by a heredoc":    {call: Call{Command: "cat > a.go <<EOF\n" + wanted + "EOF"}, before: held, after: wanted},
		"by rm":           {call: Call{Command: "git rm a.go"}, before: held},
		"with a password": {call: use("write", Edit{New: wanted + "password = 'hunter2'"}), before: held, after: wanted},
	} {
		session := testkit.Must(NewReading()).Session("made-up")
		session.WorksIn("/src/shop")
		read := use("read")
		read.ID, c.refused.ID = "read", "refused"
		session.Call(read)
		session.Result(Result{CallID: read.ID, Text: "     1→first := 1\n     2→second := 2\n"})
		session.Call(c.refused)
		session.Result(Result{CallID: c.refused.ID, Failed: true})
		want := checkpoint.LineHashes{Path: file, Before: blame.HashText(c.before).String(), After: blame.HashText(c.after).String()}
		if got := hashesOf(session, c.call); !slices.Equal(got, []checkpoint.LineHashes{want}) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestAResultSuppliesTheRestOfALineThatWasNeverRead(t *testing.T) {
	session := testkit.Must(NewReading()).Session("made-up")
	session.Call(Call{ID: "edit", Files: []FileUse{{"a.go", "edit", []Edit{{"19", "21"}}}}})
	session.Result(Result{CallID: "edit", Held: "package shop\nconst rate = 19\n"})
	if got := session.toolCalls[0].Changes; len(got) != 1 || got[0].After != blame.HashText("const rate = 21").String() {
		t.Errorf("got %+v", got)
	}
}

func hashesOf(session *Session, call Call) []checkpoint.LineHashes {
	session.Call(call)
	last := len(session.toolCalls) - 1
	session.hashChanges(last)
	return session.toolCalls[last].Changes
}
