//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/text"
)

// job is a whole process to time.
type job struct {
	args []string
	dir  string
	// before is not timed. want must be in the output, so that a quick wrong answer cannot win.
	before func()
	want   string
	stdin  string
}

func (b *bench) ours(dir, want string, args ...string) job {
	return job{args: append([]string{b.program}, args...), dir: dir, want: want}
}

func (j job) after(before func()) job { j.before = before; return j }

func (b *bench) once(j job) (took time.Duration, stdout string) {
	if j.before != nil {
		j.before()
	}
	var printed, errors bytes.Buffer
	command := exec.Command(j.args[0], j.args[1:]...)
	command.Dir, command.Env, command.Stdin, command.Stdout, command.Stderr = j.dir, b.env, strings.NewReader(j.stdin), &printed, &errors
	started := time.Now()
	err := command.Run()
	took = time.Since(started)
	if err != nil || !strings.Contains(printed.String(), j.want) {
		t.Fatalf("%v: %v, wanting %q: %.500s%.500s", j.args, err, j.want, errors.String(), printed.String())
	}
	return took, printed.String()
}

// medians returns each job's median time. It takes turns between the jobs, so that a change in the machine's load hits them all.
func (b *bench) medians(rounds int, jobs ...job) (medians []time.Duration) {
	times := make([][]time.Duration, len(jobs))
	for range rounds {
		for i, j := range jobs {
			took, _ := b.once(j)
			times[i] = append(times[i], took)
		}
	}
	for _, all := range times {
		slices.Sort(all)
		medians = append(medians, all[len(all)/2])
	}
	return medians
}

const launchFlag = "-launch"

// launch prints a command's peak memory. A child starts with its parent's count, so it needs a small parent.
func launch(args []string) {
	command := exec.Command(args[0], args[1:]...)
	command.Stdin = os.Stdin
	testkit.Check(t, command.Run())
	usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
	if runtime.GOOS == "darwin" {
		usage.Maxrss /= 1024
	}
	fmt.Print(usage.Maxrss)
}

// peak is the megabytes of a job's largest process, git's included.
func (b *bench) peak(j job) int {
	j.args, j.want = append([]string{testkit.Must(os.Executable()), launchFlag}, j.args...), ""
	_, kilobytes := b.once(j)
	return testkit.Must(strconv.Atoi(kilobytes)) * 1024 / 1e6
}

func formatTime(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// goal is a bound on our time as a multiple of the baseline's, and on memory in megabytes if that is set.
type goal struct {
	times     float64
	megabytes int
}

func formatRatio(times float64) string {
	if times < 1 {
		return strconv.FormatFloat(1/times, 'f', 1, 64) + "× faster"
	}
	return strconv.FormatFloat(times, 'f', 1, 64) + "× the time"
}

func (b *bench) report(work string, j job, ours, baseline time.Duration, g goal) {
	times, memory, text := ours.Seconds()/baseline.Seconds(), b.peak(j), strings.Replace(formatRatio(g.times), ".0×", "×", 1)
	if g.megabytes > 0 {
		text += fmt.Sprintf(", %d MB", g.megabytes)
	}
	met := times <= g.times && (g.megabytes == 0 || memory < g.megabytes)
	b.row(work, formatTime(ours), formatTime(baseline), formatRatio(times), text, fmt.Sprintf("%d MB", memory), met)
}

func (b *bench) reportSize(work string, ours, baseline int64, share float64) {
	ratio, goal := fmt.Sprintf("%.2g%%", 100*float64(ours)/float64(baseline)), fmt.Sprintf("%.0f%%", 100*share)
	b.row(work, text.Size(ours), text.Size(baseline), ratio, goal, "", float64(ours) < share*float64(baseline))
}

func sizeOf(dir string) (size int64) {
	testkit.Check(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			size += testkit.Must(entry.Info()).Size()
		}
		return err
	}))
	return size
}
