//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
	"egg-checkpoint/internal/text"
)

func writeTranscript(path string, session synth.Session, prose *synth.Prose) checkpoint.Tokens {
	var text strings.Builder
	used := testkit.Must(session.Write(&text, prose))
	testkit.WriteFile(t, path, text.String())
	return used
}

func (b *bench) capturing() {
	const sessions = 300
	b.remove("transcripts", "project")
	prose := synth.NewProse(rand.New(rand.NewPCG(1, 1)), 900)
	var used checkpoint.Tokens
	for i := range sessions {
		session := synth.Session{ID: fmt.Sprint("s", i), Turns: 30 + i*7%233, Seed: uint64(i)}
		used = used.Plus(writeTranscript(b.path(fmt.Sprintf("transcripts/s%d.jsonl", i)), session, prose))
	}
	store := b.path("captured.git")
	capture := b.ours(b.dir, "Added 300", "capture", "transcripts", "--store", store).after(func() { b.remove("captured.git") })
	jq := job{args: []string{"sh", "-c", "jq -c .type transcripts/*.jsonl"}, dir: b.dir, want: "assistant"}
	times := b.medians(coldRounds, capture, jq)
	work := fmt.Sprintf("import of %d sessions, %s", sessions, text.Size(sizeOf(b.path("transcripts"))))
	b.report(work, capture, times[0], times[1], goal{3, 300})
	b.once(b.ours(b.dir, fmt.Sprintln(used.Output), "cost", "--store", store, "--jq", ".total_output_tokens"))
	if commits := testkit.Git(t, store, "rev-list", "--count", checkpoint.Branch); commits != "1" {
		t.Fatalf("the import made %s commits", commits)
	}

	project := b.path("project")
	testkit.Git(t, b.dir, "init", "--quiet", project)
	testkit.Git(t, project, "commit", "--quiet", "--allow-empty", "--message", "work")
	name := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(project, "-")
	transcript := filepath.Join(b.path("home/.claude/projects"), name, "long.jsonl")
	writeTranscript(transcript, synth.Session{ID: "long", Folder: project, Turns: 13_000}, prose)
	// The background's work is not the hook's time, and would only disturb the next round.
	b.env = append(b.env, "EGG_CHECKPOINT_BACKGROUND=false")
	commit, end := b.ours(project, "", "capture", "hook", "post-commit"), b.ours(project, "", "capture", "hook", "session-end")
	end.stdin = fmt.Sprintf(`{"transcript_path":%q}`, transcript)
	for i, hook := range []job{commit, end} {
		times := b.medians(warmRounds, hook, b.ours(project, "", "--version"))
		b.row(fmt.Sprintf("%s hook on %s, against `--version`", hook.args[3], text.Size(sizeOf(transcript))),
			formatTime(times[0]), formatTime(times[1]),
			formatRatio(times[0].Seconds()/times[1].Seconds()), "100 ms", "", times[0] < 100*time.Millisecond)
		if notes := testkit.Must(os.ReadDir(b.path("home/.local/share/egg-checkpoint/spool/notes"))); len(notes) != (i+1)*warmRounds {
			t.Fatalf("the hooks left %d notes", len(notes))
		}
	}
	b.verifying(project, transcript)
}

// verifying times the stop hook after a turn that ends with an untested edit, so that it reads, judges and asks git.
func (b *bench) verifying(project, transcript string) {
	b.remove(cache.RecallFolder("cache"))
	scribe, file := synth.Scribe{Session: "long", Folder: project, At: time.Now().Add(-time.Hour)}, filepath.Join(project, "cart.go")
	testkit.WriteFile(t, file, "package shop\n")
	lines := testkit.Must(os.OpenFile(transcript, os.O_APPEND|os.O_WRONLY, 0))
	defer lines.Close()
	call := func(tool string, input map[string]string, result string) {
		scribe.At = scribe.At.Add(time.Second)
		testkit.Must(lines.WriteString(scribe.Call(tool, input) + scribe.Result(result, false)))
	}
	addTurn := func() {
		scribe.At = scribe.At.Add(time.Second)
		testkit.Must(lines.WriteString(scribe.Say("user", "Take coupons off before tax.")))
		for range 10 {
			call("Read", map[string]string{"file_path": file}, strings.Repeat("func Total(cents int) int { return cents }\n", 100))
		}
		call("Bash", map[string]string{"command": "go test ./..."}, "ok  \tshop\t0.01s")
		call("Write", map[string]string{"file_path": file, "content": "package shop\n"}, "Written.")
	}
	stop := b.ours(project, `go test ./...`, "capture", "hook", "verify").after(addTurn)
	stop.stdin = fmt.Sprintf(`{"transcript_path":%q}`, transcript)
	b.once(stop)
	times := b.medians(warmRounds, stop, b.ours(project, "", "--version"))
	b.row(fmt.Sprintf("verify hook on %s that grew by a turn, against `--version`", text.Size(sizeOf(transcript))),
		formatTime(times[0]), formatTime(times[1]),
		formatRatio(times[0].Seconds()/times[1].Seconds()), "100 ms", "", times[0] < 100*time.Millisecond)
}

func (b *bench) snapshotting() {
	b.remove("folder")
	prose := synth.NewProse(rand.New(rand.NewPCG(2, 2)), 4000)
	for i := range 20_000 {
		testkit.WriteFile(t, b.path(fmt.Sprintf("folder/d%d/e%d/file%d.go", i%40, i%500, i)), prose.Message(50))
	}
	syscall.Sync()
	create := b.ours(b.dir, "20,000 files", "snapshot", "create", "--dir", "folder")
	data := b.path("home/.local/share/egg-checkpoint/snapshots")
	b.once(create)
	before := sizeOf(data)
	b.once(create)
	added := sizeOf(data) - before
	// A new name each time: removing a copy slows the next one down, which would flatter us.
	copies := job{args: []string{"sh", "-c", `cp -a folder "$(mktemp -d copies/XXXXXX)"`}, dir: b.dir, before: syscall.Sync}
	testkit.Check(t, os.MkdirAll(b.path("copies"), 0o700))
	times := b.medians(5, create.after(syscall.Sync), copies)
	b.remove("copies")
	b.report("second snapshot of 20,000 files", create, times[0], times[1], goal{times: 1. / 5})
	b.reportSize("what it adds, against the folder", added, sizeOf(b.path("folder")), 0.01)
}
