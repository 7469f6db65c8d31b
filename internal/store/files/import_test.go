package files

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
)

// imported makes more than a megabyte of checkpoints that come with their basics.
func imported() (made []store.Addition) {
	for i := range 20 {
		noise := make([]byte, 100_000)
		_, _ = rand.Read(noise)
		c := &checkpoint.Checkpoint{SessionStartedAt: 1, Session: checkpoint.Session{Model: "made-up", StartedAt: 1}}
		c.Header = checkpoint.Header{
			ID: fmt.Sprintf("ckpt-%08d", i), Trigger: checkpoint.TriggerSessionEnd, SessionID: fmt.Sprint(i), AgentType: "coder", CreatedAt: 2,
		}
		c.Transcript = &checkpoint.Transcript{Messages: []checkpoint.Message{{Content: checkpoint.Label(fmt.Sprintf("%x", noise))}}}
		content := func() ([]byte, error) { return layout.Encode(c) }
		made = append(made, store.Addition{Summary: c.Summarize(), Basics: index.Deriver(c)(index.Basics), Content: content})
	}
	return made
}

func TestAFirstImportIsLinkedIntoAPrivateStoreAndLeavesNothingToRead(t *testing.T) {
	dir := newRepository(t)
	s := openRepository(t, dir)
	testkit.Must(store.Add(t.Context(), s, imported()))
	// A push of so few objects would leave them loose.
	if packs := testkit.Must(filepath.Glob(filepath.Join(dir, "objects/pack/*.pack"))); len(packs) != 2 {
		t.Errorf("the packs are %v", packs)
	}
	s.Progress = func(_, total int) { t.Errorf("%d checkpoints are read back", total) }
	testkit.Check(t, s.Read(t.Context(), func(view store.View) error {
		records := testkit.Must(store.All(t.Context(), view, store.Query{}))
		return store.Load(t.Context(), records, store.Want{Parts: index.Basics})
	}))
	checkAppend(t, s, []string{first}, first)
	testkit.Git(t, dir, "fsck", "--strict")
}

func TestAFirstImportObeysTheStoresHook(t *testing.T) {
	dir := newRepository(t)
	hook := filepath.Join(dir, "hooks", "pre-receive")
	testkit.WriteFile(t, hook, "#!/bin/sh\nexit 1\n")
	testkit.Check(t, os.Chmod(hook, 0o700))
	if added, err := store.Add(t.Context(), openRepository(t, dir), imported()); err == nil {
		t.Errorf("it took %v", added)
	}
}
