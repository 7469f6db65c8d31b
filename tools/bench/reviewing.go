//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

// reviewing judges a branch of 20 commits, with the sessions that wrote it among 10,000 checkpoints and among 100,000.
func (b *bench) reviewing() {
	b.remove("review")
	checkout, transcripts := b.path("review/shop"), b.path("review/transcripts")
	writeBranch(checkout, transcripts)
	var jobs []job
	for _, store := range b.storesWith(checkout, transcripts, "Added 20") {
		b.once(b.ours(checkout, "20\n", "--store", store, "review", "--jq", `.commits | map(select(.tests == "passed")) | length`))
		jobs = append(jobs, b.ours(checkout, "Tests passed after the last edit", "--store", store, "review"))
	}
	gitLog := job{args: []string{"git", "log", "-p", "main..books"}, dir: checkout, want: "Keep the books, part 0"}
	warm := b.medians(warmRounds, jobs[0], jobs[1], gitLog)
	b.row("`review` of 20 commits, against `git log -p`", formatTime(warm[0]), formatTime(warm[2]),
		formatRatio(warm[0].Seconds()/warm[2].Seconds()), "3× the time + 100 ms", fmt.Sprintf("%d MB", b.peak(jobs[0])),
		warm[0] <= 3*warm[2]+100*time.Millisecond)
	b.report("`review` with 100,000 checkpoints, against 10,000", jobs[1], warm[1], warm[0], goal{1.3, warmMemory})
}

// writeBranch makes a branch on which each of 20 sessions adds 30 lines to three of ten files, sees a test fail and pass, and commits.
func writeBranch(checkout, transcripts string) {
	testkit.Check(t, os.MkdirAll(checkout, 0o700))
	testkit.Git(t, checkout, "init", "--quiet", "--initial-branch=main")
	testkit.Git(t, checkout, "remote", "add", "origin", "https://github.com/acme/shop.git")
	testkit.Git(t, checkout, "commit", "--quiet", "--allow-empty", "--message", "Start")
	testkit.Git(t, checkout, "switch", "--quiet", "--create", "books")
	contents := map[string]string{}
	for number := range 20 {
		scribe := synth.Scribe{Session: fmt.Sprint("books-", number), Folder: checkout, At: time.Date(2026, 1, 5, number, 0, 0, 0, time.UTC)}
		task := fmt.Sprint("Keep the books, part ", number)
		lines := []string{scribe.Say("user", task)}
		call := func(tool string, input map[string]string, printed string) {
			scribe.At = scribe.At.Add(time.Minute)
			lines = append(lines, scribe.Call(tool, input), scribe.Result(printed, strings.Contains(printed, "FAIL")))
		}
		call("Bash", map[string]string{"command": "go test ./..."}, "--- FAIL: TestBalance (0.00s)\nFAIL\tshop\t0.01s")
		for part := range 3 {
			var added strings.Builder
			for line := range 30 {
				fmt.Fprintf(&added, "\tbalance%d = ledger.Post(account%d, entries[%d].Cents)\n", part, number, line)
			}
			file := filepath.Join(checkout, fmt.Sprintf("ledger%d.go", (number+part)%10))
			contents[file] += added.String()
			testkit.WriteFile(t, file, contents[file])
			call("Edit", map[string]string{"file_path": file, "new_string": added.String()}, "Edited.")
		}
		call("Bash", map[string]string{"command": "go test ./..."}, "ok  \tshop\t0.01s")
		transcript := strings.ReplaceAll(strings.Join(lines, ""), `"cwd":`, `"gitBranch":"books","cwd":`)
		testkit.WriteFile(t, filepath.Join(transcripts, scribe.Session+".jsonl"), transcript)
		testkit.Git(t, checkout, "add", ".")
		testkit.Git(t, checkout, "commit", "--quiet", "--message", task, "--date", scribe.At.Add(time.Minute).Format(time.RFC3339))
	}
}
