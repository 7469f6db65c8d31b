//go:build unix

package main

import (
	"fmt"
	"time"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
	"egg-checkpoint/internal/text"
)

// reporting sets the server's memory during a report of a whole store against that during `cost`, which reads as much and sends little.
func (b *bench) reporting() {
	shape := synth.Gigabyte
	shape.Count /= 5
	b.store("reported", shape)
	testkit.WriteFile(t, b.path("tokens"), "bench-token\n")
	testkit.WriteFile(t, b.path("repositories.yaml"), "repo_settings: {acme/reported: {}}\n")
	baseline := b.serverPeak("cost")
	ours := b.serverPeak("report", "--limit", "0", "--output", b.path("report.html"))
	b.row("the server's memory in a `report` of "+text.Count(shape.Count), fmt.Sprintf("%d MB", ours), fmt.Sprintf("%d MB", baseline),
		fmt.Sprintf("%.1f× the memory", float64(ours)/float64(baseline)), "2× the memory", "", ours <= 2*baseline)
}

// serverPeak returns the most memory that a server with an empty cache was seen to take during one command.
func (b *bench) serverPeak(args ...string) (peak int) {
	b.remove("cache")
	url, megabytes, stop := b.startServer()
	defer stop()
	client := []string{"env", "GATEWAY_URL=" + url, "EGG_SESSION_TOKEN=bench-token", "EGG_CHECKPOINT_CACHE_DIR=" + b.path("cache/client")}
	client = append(client, b.program, "--strict", "--checkpoint-repo", "acme/reported")
	done := make(chan struct{})
	go func() {
		defer close(done)
		b.once(job{args: append(client, args...), dir: b.dir})
	}()
	for {
		peak = max(peak, megabytes())
		select {
		case <-done:
			return max(peak, megabytes())
		case <-time.After(50 * time.Millisecond):
		}
	}
}
