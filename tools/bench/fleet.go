//go:build unix

package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/postgres"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/pgtest"
	"egg-checkpoint/internal/testkit/synth"
	"egg-checkpoint/internal/text"
)

var fleetSize = flag.Int("fleet", 1_000_000, "how many checkpoints the large database has")

func smallCheckpoints(count int) synth.Store {
	return synth.Store{Count: count, Turns: 1, TextBytes: 60, Seed: 2}
}

// fleet sets a large store in PostgreSQL against one of 10,000 checkpoints, and against git.
func (b *bench) fleet() {
	// The server waits for the disk at each commit, as it does by default.
	server := testkit.Must(pgtest.Start("shared_buffers=1GB", "max_wal_size=4GB"))
	defer server.Close()
	small, large := filled(server, 10_000), filled(server, *fleetSize)
	b.askingDatabases(large, small)
	b.writingAtOnce(large)
}

// filled returns the URL of a new database with so many checkpoints.
func filled(server *pgtest.Server, count int) string {
	ctx, url := context.Background(), testkit.Must(server.NewDatabase())
	database := testkit.Must(postgres.Open(postgres.Config{URL: url, Timeout: time.Hour}))
	defer database.Close()
	var writing errgroup.Group
	writing.SetLimit(3)
	var batch []store.Addition
	for record := range smallCheckpoints(count).Records() {
		encode := func() ([]byte, error) { return layout.Encode(record.Checkpoint) }
		batch = append(batch, store.Addition{Summary: record.Summarize(), Content: encode})
		count--
		if len(batch) < 2000 && count > 0 {
			continue
		}
		full := batch
		batch = nil
		writing.Go(func() error {
			_, err := store.Add(ctx, database, full)
			return err
		})
	}
	testkit.Check(t, writing.Wait())
	testkit.Check(t, database.Analyze(ctx))
	// What is left to write of the filling would disturb the first rounds.
	testkit.Check(t, pgtest.Exec(url, "CHECKPOINT"))
	return url
}

// oldCheckpoint returns one that both databases have, and a word that only its run has.
func oldCheckpoint() (c *checkpoint.Checkpoint, rareWord string) {
	for record := range smallCheckpoints(10_000).Records() {
		if record.Issue == 300 && record.AgentType == "checker" {
			c = record.Checkpoint
			break
		}
	}
	_, rareWord, _ = strings.Cut(string(c.Transcript.Messages[0].Content), "#")
	return c, rareWord
}

func (b *bench) askingDatabases(large, small string) {
	old, rareWord := oldCheckpoint()
	transcript, prose := b.path("fleet.jsonl"), synth.NewProse(rand.New(rand.NewPCG(3, 3)), 300)
	newSession := func() {
		writeTranscript(transcript, synth.Session{ID: fmt.Sprint("s", time.Now().UnixNano()), Turns: 5}, prose)
	}
	for _, c := range []struct {
		work  string
		job   job
		times float64
	}{
		{"`list`", b.ours(b.dir, "ckpt-", "list"), 3},
		{"`show`", b.ours(b.dir, old.ID, "show", old.ID), 3},
		{"`brief --pipeline`", b.ours(b.dir, "Outcome", "brief", "--pipeline", "issue-300"), 3},
		{"`cost --pipeline`", b.ours(b.dir, "checker", "cost", "--pipeline", "issue-300"), 3},
		{"`search` for a rare word", b.ours(b.dir, old.SessionID, "search", rareWord, "--json"), 3},
		{"`search --text` for it", b.ours(b.dir, old.ID, "search", "--text", rareWord, "--json"), 3},
		{"`cost --by day`", b.ours(b.dir, "2026-01-06", "cost", "--by", "day"), 10},
		{"`capture`", b.ours(b.dir, "Added 1 checkpoint", "capture", transcript).after(newSession), 3},
	} {
		times := b.medians(warmRounds, c.job.on(large), c.job.on(small))
		b.report(fmt.Sprintf("%s at %s", c.work, text.Count(*fleetSize)), c.job.on(large), times[0], times[1], goal{times: c.times})
	}
}

func (j job) on(store string) job {
	j.args = append([]string{j.args[0], "--store", store}, j.args[1:]...)
	return j
}

func (b *bench) writingAtOnce(url string) {
	testkit.WriteFile(t, b.path("tokens"), "bench-token write\n")
	testkit.WriteFile(t, b.path("repositories.yaml"),
		fmt.Sprintf("repo_settings: {acme/fleet: {checkpoint_store: %q}, acme/crowded: {}}\n", url))
	ours, megabytes := b.throughReplicas("acme/fleet")
	for _, size := range []struct {
		name  string
		count int
	}{{"small", 10_000}, {"many", 100_000}} {
		if size.count > *fleetSize {
			break
		}
		b.store(size.name, smallCheckpoints(size.count))
		b.remove("hub/acme/crowded.git", "cache")
		testkit.Git(t, b.path("hub/acme"), "clone", "--quiet", "--bare", "--config=uploadpack.allowFilter=true", size.name+".git", "crowded.git")
		// A second branch keeps a writer from repacking the repository, which a host does later.
		testkit.Git(t, b.path("hub/acme/crowded.git"), "branch", "--force", "main", checkpoint.Branch)
		inGit, _ := b.throughReplicas("acme/crowded")
		b.row("64 writers through two replicas, against git at "+text.Count(size.count),
			fmt.Sprintf("%.0f/s", ours), fmt.Sprintf("%.0f/s", inGit), formatRatio(inGit/ours),
			"10× faster, 300 MB", fmt.Sprintf("%d MB", megabytes), ours >= 10*inGit && megabytes < 300)
	}
}

// throughReplicas has each client deliver one checkpoint after another. megabytes is the most that a replica was seen to take.
func (b *bench) throughReplicas(repo string) (perSecond float64, megabytes int) {
	const path = "/api/v1/checkpoints?source_repo="
	first, firstMemory, stopFirst := b.startServer()
	defer stopFirst()
	second, secondMemory, stopSecond := b.startServer()
	defer stopSecond()
	replicas := []string{first + path + repo, second + path + repo}
	bodies := deliveries(repo)
	before := stored(replicas[0])
	// The first delivery fetches a store in git, which is not what is measured.
	for i, url := range replicas {
		testkit.Check(t, deliver(url, bodies[i]))
	}
	var sent atomic.Int64
	var writing errgroup.Group
	started := time.Now()
	for c := range clients {
		writing.Go(func() (err error) {
			for i := len(replicas) + c; i < len(bodies) && err == nil && time.Since(started) < loadTime; i += clients {
				err = deliver(replicas[c%len(replicas)], bodies[i])
				sent.Add(1)
			}
			return err
		})
	}
	for ; time.Since(started) < loadTime; time.Sleep(loadTime / 20) {
		megabytes = max(megabytes, firstMemory(), secondMemory())
	}
	testkit.Check(t, writing.Wait())
	perSecond = float64(sent.Load()) / time.Since(started).Seconds()
	if gained := stored(replicas[1]) - before - len(replicas); gained != int(sent.Load()) {
		t.Fatalf("%s acknowledged %d checkpoints, and gained %d", repo, sent.Load(), gained)
	}
	return perSecond, megabytes
}

// deliveries returns more bodies than can be sent in the time. Each has a checkpoint of a session of its own, a second after the last.
func deliveries(repo string) (bodies [][]byte) {
	shape, now := smallCheckpoints(100_000), time.Now().Add(-48*time.Hour)
	shape.Seed++
	for record := range shape.Records() {
		c, at := record.Checkpoint, checkpoint.At(now.Add(time.Duration(len(bodies))*time.Second))
		c.Repo, c.SessionID = checkpoint.Label(repo), fmt.Sprint("writer-", len(bodies))
		c.CreatedAt, c.SessionStartedAt = at, at
		c.Session.ID, c.Session.StartedAt, c.Session.EndedAt = c.SessionID, at, at
		bodies = append(bodies, fmt.Appendf(nil, `{"checkpoints":[%s]}`, testkit.Must(layout.Encode(c))))
	}
	return bodies
}

func deliver(url string, body []byte) error {
	request := testkit.Must(http.NewRequest(http.MethodPost, url, bytes.NewReader(body)))
	request.Header.Set("Authorization", "Bearer bench-token")
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusCreated {
		return fmt.Errorf("a delivery got %s: %.300s", response.Status, reply)
	}
	return err
}

// stored asks a replica how many checkpoints its store has.
func stored(url string) int {
	var body bytes.Buffer
	get(url+"&limit=1", &body)
	_, rest, _ := strings.Cut(body.String(), `"total":`)
	total, _, _ := strings.Cut(rest, ",")
	count, err := strconv.Atoi(total)
	if err != nil {
		t.Fatalf("%s gives %.300s", url, body.String())
	}
	return count
}
