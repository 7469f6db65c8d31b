package acceptance

import (
	"strings"
	"testing"
	"time"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/pgtest"
	"egg-checkpoint/internal/testkit/synth"
)

func TestAPullRequestHasItsBranchsWorkInADatabase(t *testing.T) {
	w := newWorld(t)
	w.setenv("EGG_CHECKPOINT_STORE="+pgtest.For(t).Database(t), "EGG_CHECKPOINT_BACKGROUND=false")
	for i, session := range []struct{ name, branch, command string }{
		{"coder", "tax", "make"}, {"opener", "tax", "gh pr create --title Tax"}, {"other", "refunds", "cat NOTES"},
	} {
		at := time.Date(2026, 3, 2, i, 0, 0, 0, time.UTC)
		scribe := synth.Scribe{Session: session.name, Folder: w.path("repos", "shop"), Branch: session.branch, Output: 10, At: at}
		testkit.WriteFile(t, w.path("transcripts", session.name+".jsonl"), scribe.Say("user", "Go on")+
			scribe.Call("Bash", map[string]string{"command": session.command})+scribe.Result("https://github.com/acme/shop/pull/12", false))
	}
	w.expect(0, "Added 3", "capture", w.path("transcripts"))
	for want, args := range map[string][]string{
		`["opener","coder"]`:             {"list", "--pr", "12", "--jq", "map(.session_id)"},
		`[null,12,12]`:                   {"list", "--jq", "map(.pr_number)"},
		`20`:                             {"cost", "--pr", "12", "--jq", ".total_output_tokens"},
		`[[null,null,10],[12,"Tax",20]]`: {"cost", "--by", "pr", "--jq", ".breakdown | map([.pr, .title, .output_tokens])"},
	} {
		if got := strings.TrimSpace(finish(w.command(args...)).stdout); got != want {
			t.Errorf("%q: got %s, want %s", args, got, want)
		}
	}
}
