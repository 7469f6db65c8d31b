//go:build unix

package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

var ownCheckout = flag.String("checkout", "", "with -sessions, group the spend of this checkout's pull requests, not of made-up ones")

// pulling groups spend by pull request and by merge, which sets every session against the default branch's history.
func (b *bench) pulling() {
	b.remove("pulls")
	checkout, transcripts, titled := *ownCheckout, *ownSessions, "TITLE"
	if checkout == "" || transcripts == "" {
		checkout, transcripts, titled = b.path("pulls/shop"), b.path("pulls/transcripts"), "Keep the books, part 299"
		b.writePullRequests(checkout, transcripts)
	}
	ask := func(want string, args ...string) job {
		return b.ours(checkout, want, append([]string{"--store", b.path("pulls/store.git")}, args...)...)
	}
	b.once(ask("Added", "capture", testkit.Must(filepath.Abs(transcripts))))
	byPR, byMerge := ask(titled, "cost", "--by", "pr"), ask("\nmerged", "cost", "--by", "merge")
	b.once(byPR)
	times := b.medians(warmRounds, byPR, byMerge, ask("total", "cost", "--by", "branch"))
	b.report("`cost --by pr`, against `--by branch`", byPR, times[0], times[2], goal{3, warmMemory})
	b.report("`cost --by merge`, against `--by branch`", byMerge, times[1], times[2], goal{3, warmMemory})
}

// writePullRequests makes 300 sessions, each of which writes four files on a branch. A person commits those, and then merges or squashes.
func (b *bench) writePullRequests(checkout, transcripts string) {
	testkit.Check(t, os.MkdirAll(checkout, 0o700))
	testkit.Git(t, checkout, "init", "--quiet", "--initial-branch=main")
	testkit.Git(t, checkout, "remote", "add", "origin", "https://github.com/acme/shop.git")
	var stream strings.Builder
	at := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	commit := func(branch, message, rest string) {
		at = at.Add(time.Minute)
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter Sample <sample@example.com> %d +0000\ndata %d\n%s\n%s\n",
			branch, at.Unix(), len(message), message, rest)
	}
	commit("main", "Start", "")
	for number := 1; number <= 300; number++ {
		branch, title := fmt.Sprint("books-", number), fmt.Sprint("Keep the books, part ", number)
		scribe := synth.Scribe{Session: branch, Folder: checkout, Branch: branch, Output: 500}
		var transcript, files strings.Builder
		fmt.Fprintf(&stream, "reset refs/heads/%s\nfrom refs/heads/main\n\n", branch)
		for part := range 4 {
			name, content := fmt.Sprintf("ledger%d/part%d.go", number, part), ledgerOf(number)
			scribe.At = at.Add(time.Second)
			transcript.WriteString(scribe.Say("user", title))
			transcript.WriteString(scribe.Call("Write", map[string]string{"file_path": filepath.Join(checkout, name), "content": content}))
			transcript.WriteString(scribe.Result("Written.", false))
			file := fmt.Sprintf("M 644 inline %s\ndata %d\n%s", name, len(content), content)
			files.WriteString(file)
			commit(branch, "Add "+name, file)
		}
		if number%2 == 0 {
			commit("main", fmt.Sprintf("Merge pull request #%d from acme/%s\n\n%s", number, branch, title), "merge refs/heads/"+branch+"\n"+files.String())
		} else {
			commit("main", fmt.Sprintf("%s (#%d)", title, number), files.String())
		}
		testkit.WriteFile(t, filepath.Join(transcripts, branch+".jsonl"), transcript.String())
	}
	b.once(job{args: []string{"git", "fast-import", "--quiet"}, dir: checkout, stdin: stream.String()})
}

func ledgerOf(number int) string {
	var lines strings.Builder
	for line := range 100 {
		fmt.Fprintf(&lines, "\tbalance = ledger.Post(account%d, entries[%d].Cents)\n", number, line)
	}
	return lines.String()
}
