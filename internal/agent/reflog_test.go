package agent

import (
	"os/exec"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

func TestGitIsAskedForTheBranch(t *testing.T) {
	top := testkit.Isolate(t)
	script := "git init -q && git -c user.name=Dev -c user.email=dev@example.com commit -q --allow-empty -m Start && git switch -qc tax"
	setUp := exec.Command("sh", "-c", script)
	setUp.Dir = top
	testkit.Check(t, setUp.Run())
	thread := NewThread(testkit.Must(NewReading()), "made-up", "", 0)
	thread.WorksIn(top)
	thread.FollowGit()
	if got := thread.reflog.branchAt(checkpoint.At(time.Now().Add(time.Hour))); got != "tax" {
		t.Errorf("the branch is %q", got)
	}
}
