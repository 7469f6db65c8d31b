package acceptance

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

// agent SESSION asked TEXT | says TEXT | reads FILE | writes FILE SOURCE | edits FILE OLD NEW | runs COMMAND
// does what a session in repos/shop would, and adds it to that session's transcript.
// The transcript has the branch $ON, and each reply and call uses $SPENDS tokens.
func agentActs(ts *testscript.TestScript, _ bool, args []string) {
	folder := filepath.Join(ts.Getenv("WORK"), "repos", "shop")
	project := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(folder, "-")
	transcript := filepath.Join(ts.Getenv("HOME"), ".claude/projects", project, args[0]+".jsonl")
	add := func(line string) {
		before, _ := os.ReadFile(transcript)
		testkit.WriteFile(ts, transcript, string(before)+line)
	}
	scribe, file := synth.Scribe{Session: args[0], Folder: folder, At: tick(ts)}, ts.MkAbs(args[2])
	scribe.Branch = ts.Getenv("ON")
	scribe.Output, _ = strconv.Atoi(ts.Getenv("SPENDS"))
	switch args[1] {
	case "asked":
		add(scribe.Say("user", args[2]))
	case "says":
		add(scribe.Say("assistant", args[2]))
	case "reads":
		add(scribe.Call("Read", map[string]string{"file_path": file}) + scribe.Result(ts.ReadFile(file), false))
	case "writes":
		testkit.WriteFile(ts, file, ts.ReadFile(args[3]))
		add(scribe.Call("Write", map[string]string{"file_path": file, "content": ts.ReadFile(file)}) + scribe.Result("Written.", false))
	case "edits":
		replace(ts, false, args[2:])
		add(scribe.Call("Edit", map[string]string{"file_path": file, "old_string": args[3], "new_string": args[4]}))
		add(scribe.Result("Edited.", false))
	case "runs":
		add(scribe.Call("Bash", map[string]string{"command": args[2]}))
		ts.Check(ts.Exec("sh", "-c", args[2]))
		add(scribe.Result(ts.ReadFile("stdout"), false))
	default:
		ts.Fatalf("an agent has no verb %q", args[1])
	}
}

// tick moves on the clock of transcripts and commits, which starts ten minutes ago, so that git's whole seconds keep their order.
func tick(ts *testscript.TestScript) time.Time {
	last, err := time.Parse(time.RFC3339, ts.Getenv("GIT_AUTHOR_DATE"))
	if err != nil {
		last = time.Now().Add(-10 * time.Minute)
	}
	now := last.Add(3 * time.Second)
	for name := range strings.FieldsSeq("GIT_AUTHOR_DATE GIT_COMMITTER_DATE") {
		ts.Setenv(name, now.UTC().Format(time.RFC3339))
	}
	return now
}
