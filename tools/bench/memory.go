//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

const (
	searchMemory = 80
	recallTime   = 100 * time.Millisecond
	knownError   = "cart/tax.go:4:2: undefined: TaxRate"
)

// remembering measures ranked search, errors and recall on the large store.
func (b *bench) remembering() {
	checkout, jsonBytes := b.storeWithAKnownError()
	b.remove("cache")
	sync := b.ours(checkout, "10,001 of them new", "sync")
	syncTime, _ := b.once(sync)
	indexFiles := func() []string { return testkit.Must(filepath.Glob(b.path("cache/stores/*/v*/words-*"))) }
	first := b.ours(checkout, "«Segmentation fault»", "search", "faults", "segmentation").after(func() {
		for _, path := range indexFiles() {
			testkit.Check(t, os.Remove(path))
		}
	})
	firstTime, _ := b.once(first)
	b.report("first `search WORDS`, against the first `sync`", first, firstTime, syncTime, goal{1, 400})
	var indexBytes int64
	for _, path := range indexFiles() {
		indexBytes += sizeOf(path)
	}
	b.reportSize("its index, against the JSON", indexBytes, jsonBytes, 0.1)

	exact := b.ours(checkout, synth.Phrases[1], "search", "--text", synth.Phrases[1])
	for _, c := range []struct {
		work string
		ours job
	}{
		{"`search` for two rare words", first.after(nil)},
		{"`search` for four words that every session has", b.ours(checkout, "«", "search", "order", "cart", "test", "error")},
		{"`search` for a phrase", b.ours(checkout, "«connection reset»", "search", `"connection reset"`)},
	} {
		warm := b.medians(warmRounds, c.ours, exact)
		b.report(c.work+", against `--text`", c.ours, warm[0], warm[1], goal{2, searchMemory})
	}
	b.timeLimited("`errors`", b.ours(checkout, "failures in", "errors"), exact, 3*recallTime)
	b.timeLimited("`errors --like`", b.ours(checkout, "go generate", "errors", "--like", knownError), exact, 3*recallTime)
	b.recalling(checkout, exact)
}

func (b *bench) recalling(checkout string, baseline job) {
	// The background's work is not the hook's time, and would only disturb the next round.
	b.env = append(b.env, "EGG_CHECKPOINT_BACKGROUND=false")
	forget := func() { b.remove(cache.RecallFolder("cache")) }
	for _, c := range []struct{ work, want, input string }{
		{"at a start", "issue-300", `"SessionStart"`},
		{"after a known error", "go generate", `"PostToolUseFailure","tool_input":{"command":"go vet"},"error":"` + knownError + `"`},
		{"after a command that passed", "", `"PostToolUse","tool_input":{"command":"go vet"}`},
	} {
		hook := b.ours(checkout, c.want, "capture", "hook", "recall", "--pipeline", "issue-300").after(forget)
		hook.stdin = `{"session_id":"new","hook_event_name":` + c.input + `}`
		b.timeLimited("recall "+c.work, hook, baseline, recallTime)
	}
}

// timeLimited reports work whose goal is a time, since someone waits for it.
func (b *bench) timeLimited(work string, ours, exact job, limit time.Duration) {
	times := b.medians(warmRounds, ours, exact)
	b.row(work+", against `search --text`", formatTime(times[0]), formatTime(times[1]), formatRatio(times[0].Seconds()/times[1].Seconds()),
		formatTime(limit), fmt.Sprintf("%d MB", b.peak(ours)), times[0] < limit)
}

// storeWithAKnownError copies the large store to acme/shop, and adds a session that got past knownError.
func (b *bench) storeWithAKnownError() (checkout string, jsonBytes int64) {
	_, jsonBytes = b.store("big", synth.Gigabyte)
	b.remove("hub/acme/shop.git", "checkouts/shop")
	repository, checkout := b.path("hub/acme/shop.git"), b.path("checkouts/shop")
	testkit.Git(t, b.dir, "clone", "--quiet", "--bare", "--config=uploadpack.allowFilter=true",
		"--config=uploadpack.allowAnySHA1InWant=true", b.path("hub/acme/big.git"), repository)
	testkit.Git(t, b.dir, "init", "--quiet", checkout)
	testkit.Git(t, checkout, "remote", "add", "origin", "https://github.com/acme/shop.git")

	var lines strings.Builder
	scribe := synth.Scribe{Session: "known", Folder: checkout, At: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}
	for _, call := range []struct{ command, printed string }{{"go build", knownError}, {"go generate", ""}, {"go build", ""}} {
		scribe.At = scribe.At.Add(time.Second)
		lines.WriteString(scribe.Call("Bash", map[string]string{"command": call.command}))
		lines.WriteString(scribe.Result(call.printed, call.printed != ""))
	}
	testkit.WriteFile(t, b.path("known.jsonl"), lines.String())
	b.once(b.ours(checkout, "Added 1", "capture", b.path("known.jsonl"), "--store", repository))
	return checkout, jsonBytes
}
