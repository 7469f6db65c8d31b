//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

const (
	clients  = 64
	loadTime = 10 * time.Second
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}

func get(url string, into *bytes.Buffer) (ok bool) {
	request := testkit.Must(http.NewRequest(http.MethodGet, url, nil))
	request.Header.Set("Authorization", "Bearer bench-token")
	response, err := client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	into.Reset()
	_, err = io.Copy(into, response.Body)
	return err == nil && response.StatusCode == http.StatusOK
}

// expectedIDs works out, from the generator alone, the answer to each of some filters.
func expectedIDs() map[string][]string {
	ids := map[string][]string{}
	for record := range synth.Gigabyte.Records() {
		queries := []string{"agent_type=" + record.AgentType + "&phase=" + string(record.Phase), "pipeline=" + string(record.Pipeline)}
		if record.Issue%50 != 1 {
			queries = queries[:1]
		}
		for _, query := range queries {
			if record.Phase != "" {
				ids[query] = slices.Insert(ids[query][:min(len(ids[query]), 49)], 0, record.ID)
			}
		}
	}
	return ids
}

// checkedReplies returns the reply to each path, having checked it, so that the load can compare bytes.
func checkedReplies(url string, expected map[string][]string) map[string][]byte {
	replies := map[string][]byte{}
	for query, want := range expected {
		var body bytes.Buffer
		var reply struct {
			Data struct{ Checkpoints []struct{ ID string } }
		}
		path := "/api/v1/checkpoints?source_repo=acme/served&" + query
		if !get(url+path, &body) || json.Unmarshal(body.Bytes(), &reply) != nil ||
			!slices.EqualFunc(reply.Data.Checkpoints, want, func(got struct{ ID string }, id string) bool { return got.ID == id }) {
			t.Fatalf("%s gives %.300s", path, body.String())
		}
		replies[path] = body.Bytes()
	}
	return replies
}

func load(url string, replies map[string][]byte) (perSecond float64, p99 time.Duration, wrong int) {
	paths := slices.Sorted(maps.Keys(replies))
	var times []time.Duration
	var mutex sync.Mutex
	var running sync.WaitGroup
	started := time.Now()
	for c := range clients {
		running.Go(func() {
			var body bytes.Buffer
			for i := c; time.Since(started) < loadTime; i++ {
				path, sent := paths[i%len(paths)], time.Now()
				right := get(url+path, &body) && bytes.Equal(body.Bytes(), replies[path])
				took := time.Since(sent)
				mutex.Lock()
				times = append(times, took)
				if !right {
					wrong++
				}
				mutex.Unlock()
			}
		})
	}
	running.Wait()
	slices.Sort(times)
	return float64(len(times)) / time.Since(started).Seconds(), times[len(times)*99/100], wrong
}

func (b *bench) startServer(flags ...string) (url string, megabytes func() int, stop func()) {
	log := testkit.Must(os.Create(b.path("serve.log")))
	defer log.Close()
	server := exec.Command(b.program, append([]string{"serve", "--listen", "127.0.0.1:0", "--token-file", b.path("tokens")}, flags...)...)
	server.Env, server.Stderr = append(slices.Clone(b.env), "EGG_REPO_CONFIG="+b.path("repositories.yaml")), log
	testkit.Check(t, server.Start())
	var listening struct{ URL string }
	for tries := 0; json.Unmarshal(testkit.Must(os.ReadFile(log.Name())), &listening) != nil && tries < 1000; tries++ {
		time.Sleep(10 * time.Millisecond)
	}
	megabytes = func() int {
		kilobytes := testkit.Must(exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(server.Process.Pid)).Output())
		return testkit.Must(strconv.Atoi(strings.TrimSpace(string(kilobytes)))) * 1024 / 1e6
	}
	return listening.URL, megabytes, func() { _ = server.Process.Signal(os.Interrupt); _ = server.Wait() }
}

// push captures a new session into the store every few seconds, and returns how many.
func (b *bench) push(ctx context.Context, first int) (count int) {
	prose := synth.NewProse(rand.New(rand.NewPCG(3, 3)), 60)
	for ; ; count++ {
		select {
		case <-ctx.Done():
			return count
		case <-time.After(3 * time.Second):
		}
		writeTranscript(b.path("pushed.jsonl"), synth.Session{ID: fmt.Sprint("pushed", first+count), Turns: 2}, prose)
		b.once(b.ours(b.dir, "Added 1", "capture", "pushed.jsonl", "--store", "file://"+b.path("hub/acme/served.git"), "--pipeline", "pushed"))
	}
}

func (b *bench) serving() {
	b.store("big", synth.Gigabyte)
	b.remove("hub/acme/served.git", "cache")
	testkit.Git(t, b.path("hub/acme"), "clone", "--quiet", "--bare", "--config=uploadpack.allowFilter=true", "big.git", "served.git")
	testkit.WriteFile(t, b.path("tokens"), "bench-token\n")
	testkit.WriteFile(t, b.path("repositories.yaml"), "repo_settings: {acme/served: {}}\n")
	expected, pushed := expectedIDs(), 0
	for _, flags := range [][]string{nil, {"--max-age", "5s"}} {
		pushed = b.serveWith(flags, expected, pushed)
	}
	b.reporting()
}

func (b *bench) serveWith(flags []string, expected map[string][]string, pushed int) (nowPushed int) {
	url, megabytes, stop := b.startServer(flags...)
	defer stop()
	replies := checkedReplies(url, expected)
	fromMemory := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(replies[r.RequestURI])
	}))
	defer fromMemory.Close()
	baseline, _, _ := load(fromMemory.URL, replies)
	measure := func(work string) {
		before := megabytes()
		perSecond, p99, wrong := load(url, replies)
		after, goal := megabytes(), "2000/s, 100 ms, 0 wrong, 300 MB"
		b.row("`"+strings.Join(append([]string{"serve"}, flags...), " ")+"`"+work,
			fmt.Sprintf("%.0f/s, p99 %s, %d wrong", perSecond, formatTime(p99), wrong),
			fmt.Sprintf("%.0f/s", baseline), formatRatio(baseline/perSecond), goal, fmt.Sprintf("%d to %d MB", before, after),
			wrong == 0 && perSecond >= 2000 && p99 < 100*time.Millisecond && after < 300)
	}
	measure("")
	ctx, stopPushing := context.WithCancel(context.Background())
	var pushing sync.WaitGroup
	pushing.Go(func() { pushed += b.push(ctx, pushed) })
	measure(", during pushes")
	stopPushing()
	pushing.Wait()
	if flags != nil {
		time.Sleep(testkit.Must(time.ParseDuration(flags[1])))
	}
	var body bytes.Buffer
	get(url+"/api/v1/checkpoints?source_repo=acme/served&pipeline=pushed", &body)
	if !strings.Contains(body.String(), fmt.Sprintf(`"total":%d,`, pushed)) {
		t.Fatalf("after %d pushes, the server says %.300s", pushed, body.String())
	}
	return pushed
}
