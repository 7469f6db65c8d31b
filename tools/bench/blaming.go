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

// blaming traces a file of 2,000 lines, with the sessions that wrote it among 10,000 checkpoints and among 100,000.
func (b *bench) blaming() {
	b.remove("blame")
	checkout, transcripts := b.path("blame/shop"), b.path("blame/transcripts")
	writeHistory(checkout, transcripts)
	var jobs []job
	for _, store := range b.storesWith(checkout, transcripts, "Added 40") {
		b.once(b.ours(checkout, "2000\n", "--store", store, "blame", "ledger.go", "--jq", "map(select(.session_id) | .end - .start + 1) | add"))
		jobs = append(jobs, b.ours(checkout, "Keep the books, part 39", "--store", store, "blame", "ledger.go"))
	}
	gitBlame := job{args: []string{"git", "blame", "ledger.go"}, dir: checkout, want: "2000)"}
	warm := b.medians(warmRounds, jobs[0], jobs[1], gitBlame)
	b.row("`blame` of 2,000 lines, against `git blame`", formatTime(warm[0]), formatTime(warm[2]),
		formatRatio(warm[0].Seconds()/warm[2].Seconds()), "2× the time + 50 ms", fmt.Sprintf("%d MB", b.peak(jobs[0])),
		warm[0] <= 2*warm[2]+50*time.Millisecond)
	b.report("`blame` with 100,000 checkpoints, against 10,000", jobs[1], warm[1], warm[0], goal{1.25, warmMemory})
}

// storesWith captures transcripts into copies of the stores of 10,000 and 100,000 checkpoints. The other parts count the originals'.
func (b *bench) storesWith(checkout, transcripts, want string) (stores []string) {
	b.store("small", synth.Store{Count: 10_000, Turns: 1, TextBytes: 60, Seed: 2})
	b.store("many", synth.Store{Count: 100_000, Turns: 1, TextBytes: 60, Seed: 2})
	for _, name := range []string{"small.git", "many.git"} {
		store := filepath.Join(filepath.Dir(checkout), name)
		testkit.Git(t, b.dir, "clone", "--quiet", "--bare", b.path("hub/acme/"+name), store)
		b.once(b.ours(checkout, want, "--store", store, "capture", transcripts))
		stores = append(stores, store)
	}
	return stores
}

// writeHistory makes a checkout in which each of 40 sessions adds five stretches of ten lines to one file, in a commit of its own.
func writeHistory(checkout, transcripts string) {
	testkit.Check(t, os.MkdirAll(checkout, 0o700))
	testkit.Git(t, checkout, "init", "--quiet")
	testkit.Git(t, checkout, "remote", "add", "origin", "https://github.com/acme/shop.git")
	file, sections := filepath.Join(checkout, "ledger.go"), make([]string, 5)
	for number := range 40 {
		scribe := synth.Scribe{Session: fmt.Sprint("books-", number), Folder: checkout, At: time.Date(2026, 1, 5, number, 0, 0, 0, time.UTC)}
		lines := []string{scribe.Say("user", fmt.Sprint("Keep the books, part ", number))}
		for section := range sections {
			var added strings.Builder
			for line := range 10 {
				fmt.Fprintf(&added, "\tbalance%d = ledger.Post(account%d, entries[%d].Cents)\n", section, number, line)
			}
			sections[section] += added.String()
			scribe.At = scribe.At.Add(time.Minute)
			call := scribe.Call("Edit", map[string]string{"file_path": file, "new_string": added.String()})
			lines = append(lines, call, scribe.Result("Edited.", false))
		}
		testkit.WriteFile(t, filepath.Join(transcripts, scribe.Session+".jsonl"), strings.Join(lines, ""))
		testkit.WriteFile(t, file, strings.Join(sections, ""))
		testkit.Git(t, checkout, "add", "ledger.go")
		testkit.Git(t, checkout, "commit", "--quiet", "--message", scribe.Session)
	}
}
