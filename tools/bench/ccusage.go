//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
	"egg-checkpoint/internal/text"
)

var (
	ownSessions  = flag.String("sessions", "", "run beside ccusage on a copy of this folder of Claude Code transcripts, not on made-up ones")
	earlierBuild = flag.String("earlier", "", "also compare a first capture, search and errors with this earlier build")
)

// besideCcusage times the way from transcripts to the cost of each day, and compares the days.
func (b *bench) besideCcusage() {
	version, err := exec.Command("ccusage", "--version").CombinedOutput()
	if err != nil {
		b.row(fmt.Sprintf("ccusage does not run: %v %s", err, strings.TrimSpace(string(version))), "", "", "", "ccusage on PATH", "", false)
		return
	}
	folder := b.layOutSessions()
	theirs := job{dir: b.dir, want: "totalCost", args: []string{
		"env", "CLAUDE_CONFIG_DIR=" + b.path("claude"), "ccusage", "claude", "daily", "--offline", "--json", "--timezone", "UTC",
	}}
	const script = `"$0" capture "$1" --store days.git >&2 && "$0" cost --by day --json --tz UTC --store days.git`
	ours := job{args: []string{"sh", "-c", script, b.program, folder}, dir: b.dir, want: "cost_usd"}
	forget := func() { b.remove("days.git", "cache", "home/.local/share") }
	for _, c := range []struct {
		work   string
		ours   job
		rounds int
		times  float64
	}{
		{"`capture` and `cost --by day` of " + text.Size(sizeOf(folder)), ours.after(forget), coldRounds, 5},
		{"with nothing new", ours, warmRounds, 0.15},
		{"after one session grew", ours.after(growerOf(folder)), warmRounds, 0.3},
	} {
		times := b.medians(c.rounds, c.ours, theirs)
		b.report(c.work, c.ours, times[0], times[1], goal{c.times, 300})
	}
	b.compareDays(ours, theirs, strings.TrimSpace(string(version)))
	if *earlierBuild != "" {
		b.besideEarlierBuild(folder, forget)
	}
}

// besideEarlierBuild times the way from transcripts to the first answers that need every index.
func (b *bench) besideEarlierBuild(folder string, forget func()) {
	const script = `"$0" capture "$1" --store days.git >&2 && "$0" search test --json --store days.git && "$0" errors --store days.git >&2`
	with := func(program string) job {
		return job{args: []string{"sh", "-c", script, program, folder}, dir: b.dir, want: "session_id"}.after(forget)
	}
	ours := with(b.program)
	times := b.medians(coldRounds, ours, with(testkit.Must(filepath.Abs(*earlierBuild))))
	b.report("`capture`, `search` and `errors`, against "+filepath.Base(*earlierBuild), ours, times[0], times[1], goal{0.6, 300})
}

func (b *bench) layOutSessions() (folder string) {
	folder = b.path("claude/projects/shop")
	b.remove("claude")
	if *ownSessions != "" {
		testkit.WriteFolder(t, folder, os.DirFS(*ownSessions))
		return folder
	}
	prose := synth.NewProse(rand.New(rand.NewPCG(1, 1)), 900)
	for i := range 300 {
		session := synth.Session{ID: fmt.Sprint("s", i), Turns: 30 + i*7%233, Seed: uint64(i)}
		writeTranscript(filepath.Join(folder, session.ID+".jsonl"), session, prose)
	}
	return folder
}

// grownModel is the model of the responses that the benchmark adds.
const grownModel = "claude-opus-4-6"

// growerOf returns a function that adds a turn to the folder's transcript of median size.
func growerOf(folder string) func() {
	paths := testkit.Must(filepath.Glob(filepath.Join(folder, "*.jsonl")))
	slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(sizeOf(a), sizeOf(b)) })
	path := paths[len(paths)/2]
	session := strings.TrimSuffix(filepath.Base(path), ".jsonl")
	return func() {
		now := time.Now().UTC()
		line := func(kind, message string) string {
			return fmt.Sprintf(`{"type":%q,"sessionId":%q,"uuid":"%[1]s-%[3]d","timestamp":%q,"version":"2.1.0","message":%s}`+"\n",
				kind, session, now.UnixNano(), now.Format("2006-01-02T15:04:05.000Z"), message)
		}
		reply := fmt.Sprintf(`{"id":"msg_%d","role":"assistant","model":%q,"content":[{"type":"text","text":"Done."}],`+
			`"usage":{"input_tokens":1000,"output_tokens":1000}}`, now.UnixNano(), grownModel)
		turn := line("user", `{"role":"user","content":"Go on."}`) + line("assistant", reply)
		file := testkit.Must(os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0))
		testkit.Must(file.WriteString(turn))
		testkit.Check(t, file.Close())
	}
}

// compareDays has a row for each day that differs. Real transcripts have usage outside their responses, so there we may be higher.
func (b *bench) compareDays(ours, theirs job, version string) {
	const slack = 0.005
	var printed struct {
		Breakdown []struct {
			Day  string
			Cost float64 `json:"cost_usd"`
		}
		Daily []struct {
			Date      string
			TotalCost float64
		}
	}
	for _, j := range []job{ours, theirs} {
		_, text := b.once(j)
		testkit.Check(t, json.Unmarshal([]byte(text), &printed))
	}
	type costs struct{ ours, theirs float64 }
	days := map[string]costs{}
	for _, line := range printed.Breakdown {
		days[line.Day] = costs{ours: line.Cost}
	}
	for _, line := range printed.Daily {
		days[line.Date] = costs{days[line.Date].ours, line.TotalCost}
	}
	alike := len(days)
	for _, name := range slices.Sorted(maps.Keys(days)) {
		day := days[name]
		if day.ours < day.theirs*(1-slack) || day.ours > day.theirs*(1+slack) {
			alike--
			b.row(name, fmt.Sprintf("$%.2f", day.ours), fmt.Sprintf("$%.2f", day.theirs), fmt.Sprintf("%+.1f%%", 100*(day.ours/day.theirs-1)),
				"not lower", "", day.ours > day.theirs)
		}
	}
	b.row("days within 0.5% of "+version, fmt.Sprint(alike), fmt.Sprint(len(days)), "", "all, if made up", "",
		alike == len(days) || *ownSessions != "")
}
