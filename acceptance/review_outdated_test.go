package acceptance

import (
	"testing"
	"time"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/pgtest"
	"egg-checkpoint/internal/testkit/synth"
)

func TestNoChangePassesWhileADatabaseMayHideOtherSessionsTests(t *testing.T) {
	w, database := newWorld(t), pgtest.For(t).Database(t)
	w.setenv("EGG_CHECKPOINT_STORE="+database, "EGG_CHECKPOINT_BACKGROUND=false")
	at := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	scribe := synth.Scribe{Session: "coder", Folder: w.path("repos", "shop"), Branch: "tax", Output: 10, At: at}
	later := scribe
	later.At = at.Add(time.Minute)
	testkit.WriteFile(t, w.path("transcripts", "coder.jsonl"), scribe.Say("user", "Add the tax")+
		scribe.Call("Write", map[string]string{"file_path": w.path("repos", "shop", "tax.go"), "content": "package shop"})+
		scribe.Result("Written", false)+
		later.Call("Bash", map[string]string{"command": "go test ./..."})+later.Result("ok  \tshop\t0.01s", false))
	w.expect(0, "Added 1", "capture", w.path("transcripts"))

	testkit.Check(t, pgtest.Exec(database, "UPDATE egg_checkpoints SET extracted_by = 'older'"))
	w.expect(0, "unknown", "review", "tax", "--jq", ".tests")
	w.ok("fsck", "--repair")
	w.expect(0, "passed", "review", "tax", "--jq", ".tests")
}
