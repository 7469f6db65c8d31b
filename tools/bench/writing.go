//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
	"egg-checkpoint/internal/text"
)

// writing measures one more checkpoint in a large store on git, for its writer and for another reader.
func (b *bench) writing() {
	b.writingTo(50_000, goal{times: 1.5}, goal{times: 0.5})
	b.writingTo(100_000, goal{1.5, 400}, goal{0.5, 400})
}

func (b *bench) writingTo(count int, captureGoal, listGoal goal) {
	const rounds = 7
	name := fmt.Sprint("written-", count)
	checkout, _ := b.store(name, synth.Store{Count: count, Turns: 1, TextBytes: 60, Seed: 2})
	repository, transcript := b.path("hub/acme/"+name+".git"), b.path("written.jsonl")
	// A host takes a push as it comes, and repacks later. A second branch keeps the writer from repacking a repository on its machine.
	testkit.Git(t, repository, "branch", "--force", "main", checkpoint.Branch)
	prose := synth.NewProse(rand.New(rand.NewPCG(3, 3)), 300)
	newSession := func() {
		writeTranscript(transcript, synth.Session{ID: fmt.Sprint("s", time.Now().UnixNano()), Folder: checkout, Turns: 5}, prose)
	}
	capture := b.ours(checkout, "Added 1 checkpoint", "capture", transcript, "--store", "file://"+repository).after(newSession)
	list := job{args: []string{"env", "EGG_CHECKPOINT_CACHE_DIR=" + b.path("cache/reader"), b.program, "list"}, dir: checkout, want: "ckpt-"}
	script := fmt.Sprintf("git show %s:index.json | jq '.checkpoints | length'", checkpoint.Branch)
	jq := job{args: []string{"sh", "-c", script}, dir: repository}

	b.remove("cache")
	b.medians(1, capture, list)
	times := b.medians(rounds, capture, list, jq)
	b.report("`capture` at "+text.Count(count), capture, times[0], times[2], captureGoal)
	b.report("another reader's next `list`", list, times[1], times[2], listGoal)
}
