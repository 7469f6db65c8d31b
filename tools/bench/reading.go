//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

// store makes acme/NAME on the hub, unless it is there, and a checkout whose origin it is.
func (b *bench) store(name string, shape synth.Store) (checkout string, jsonBytes int64) {
	repository, checkout, done := b.path("hub/acme/"+name+".git"), b.path("checkouts/"+name), b.path(name+".size")
	if _, err := os.Stat(done); err != nil {
		b.remove("hub/acme/"+name+".git", "checkouts/"+name)
		size := testkit.Must(shape.WriteRepository(context.Background(), repository))
		testkit.Git(t, b.dir, "init", "--quiet", checkout)
		testkit.Git(t, checkout, "remote", "add", "origin", "file://"+repository)
		testkit.WriteFile(t, done, fmt.Sprint(size))
	}
	return checkout, testkit.Must(strconv.ParseInt(string(testkit.Must(os.ReadFile(done))), 10, 64))
}

const (
	coldRounds = 3
	warmRounds = 21
	warmMemory = 50
)

func (b *bench) reading() {
	checkout, jsonBytes := b.store("big", synth.Gigabyte)
	repository := b.path("hub/acme/big.git")
	empty := func() { b.remove("cache") }
	fetchAll := []string{"git", "-C", "full.git", "fetch", "--quiet", "file://" + repository, checkpoint.Branch}
	fetch := job{args: fetchAll, dir: b.dir, before: func() {
		b.remove("full.git")
		testkit.Git(t, b.dir, "init", "--quiet", "--bare", "full.git")
	}}
	list, cost := b.ours(checkout, "ckpt-", "list").after(empty), b.ours(checkout, "coder", "cost", "--pipeline", "issue-300").after(empty)
	sync := b.ours(checkout, "10,000 of them new", "sync").after(empty)
	cold := b.medians(coldRounds, fetch, list, cost, sync)
	b.report("first `list`", list, cold[1], cold[0], goal{times: 1. / 8})
	b.report("first `cost --pipeline`", cost, cold[2], cold[0], goal{times: 1. / 5})
	b.report("first `sync`", sync, cold[3], cold[0], goal{2, 400})
	b.reportSize("cache, against the JSON", sizeOf(testkit.Must(filepath.Glob(b.path("cache/stores/*/v*")))[0]), jsonBytes, 0.25)

	viaJQ := func(filter string) job {
		script := fmt.Sprintf(`git show %s:index.json | jq '[.checkpoints[] | select(%s)] | sort_by(.created_at) | reverse | .[:50]'`,
			checkpoint.Branch, filter)
		return job{args: []string{"sh", "-c", script}, dir: repository, want: "ckpt-"}
	}
	_, id := b.once(b.ours(checkout, "ckpt-", "list", "--pipeline", "issue-300", "--agent-type", "coder", "--jq", ".[0].id"))
	id, phrase := strings.TrimSpace(id), synth.Phrases[1]
	checkers := b.ours(checkout, "checker", "list", "--agent-type", "checker")
	files := b.ours(checkout, ".go", "context", "--pipeline", "issue-300", "--files")
	grep := job{args: []string{"git", "grep", "-il", phrase, checkpoint.Branch}, dir: repository, want: "ckpt-"}
	for _, c := range []struct {
		work           string
		ours, baseline job
		times          float64
	}{
		{"`list --agent-type checker`", checkers, viaJQ(`.agent_type == "checker"`), 1. / 10},
		{"`show`", b.ours(checkout, id, "show", id), viaJQ(`.id == "` + id + `"`), 1. / 10},
		{"`context --pipeline --files`", files, viaJQ(`.pipeline_id == "issue-300"`), 1. / 10},
		{"`search`", b.ours(checkout, phrase, "search", "--text", phrase), grep, 1. / 10},
	} {
		warm := b.medians(warmRounds, c.ours, c.baseline)
		b.report(c.work, c.ours, warm[0], warm[1], goal{c.times, warmMemory})
	}
	allCost, byDay := b.ours(checkout, "total", "cost"), b.ours(checkout, "total", "cost", "--by", "day,model")
	brief := b.ours(checkout, "Outcome", "brief", "--pipeline", "issue-300")
	warm := b.medians(warmRounds, viaJQ(`.agent_type == "checker"`), allCost, byDay, brief)
	b.report("`cost`", allCost, warm[1], warm[0], goal{1. / 5, warmMemory})
	b.report("`cost --by day,model`, against `cost`", byDay, warm[2], warm[1], goal{2, warmMemory})
	b.report("`brief --pipeline`, against `cost`", brief, warm[3], warm[1], goal{2, warmMemory})
	lsRemote := job{args: []string{"git", "ls-remote", "--heads", "origin"}, dir: checkout}
	floor := b.medians(warmRounds, b.ours(checkout, "", "--version"), lsRemote)
	b.row("the floor: `--version`, and one `git ls-remote`", formatTime(floor[0]+floor[1]), "", "", "", "", true)
}

// scaling sets 100,000 small checkpoints against 10,000.
func (b *bench) scaling() {
	small, _ := b.store("small", synth.Store{Count: 10_000, Turns: 1, TextBytes: 60, Seed: 2})
	many, _ := b.store("many", synth.Store{Count: 100_000, Turns: 1, TextBytes: 60, Seed: 2})
	empty := func() { b.remove("cache") }
	sync := b.ours(many, "100,000 of them new", "sync").after(empty)
	// Ten in a row, so that both sides run for as long: a machine is quicker in a short burst.
	const script = `for run in 0 1 2 3 4 5 6 7 8 9; do EGG_CHECKPOINT_CACHE_DIR="$EGG_CHECKPOINT_CACHE_DIR/$run" "$0" sync || exit; done`
	tenSmall := job{args: []string{"sh", "-c", script, b.program}, dir: small, before: empty, want: "10,000 of them new"}
	cold := b.medians(coldRounds+2, tenSmall, sync)
	b.report("`sync`", sync, cold[1], cold[0]/10, goal{10, 400})
	b.once(b.ours(small, "", "sync"))
	for _, args := range [][]string{{"list", "--agent-type", "checker"}, {"cost", "--pipeline", "issue-300"}} {
		warm := b.medians(warmRounds, b.ours(many, "checker", args...), b.ours(small, "checker", args...))
		b.report("`"+strings.Join(args[:2], " ")+"`", b.ours(many, "", args...), warm[0], warm[1], goal{3, warmMemory})
	}
}
