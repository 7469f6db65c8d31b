//go:build unix

// Command bench measures egg-checkpoint beside plain tools doing the same work, and prints the ratios.
// Run it from the project's top folder, on an idle machine. It needs ccusage, git, jq, PostgreSQL and about 15 GB of disk.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"egg-checkpoint/internal/testkit"
)

// fatal ends the benchmark through a panic, so that it still cleans up.
type fatal struct{}

func (fatal) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

var t fatal

// bench is one run, in a scratch home.
type bench struct {
	dir, program string
	env          []string
	missed       int
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == launchFlag {
		launch(os.Args[2:])
		return
	}
	only := flag.String("only", "read,cost,memory,scale,write,blame,pulls,review,serve,capture,ccusage,snapshot,fleet", "the parts to run")
	keep := flag.String("dir", "", "keep the stores in this folder, and use them again")
	flag.Parse()
	os.Exit(run(*keep, strings.Split(*only, ",")))
}

func run(dir string, parts []string) (code int) {
	if dir == "" {
		dir = testkit.Must(os.MkdirTemp("", "egg-bench-"))
		defer func() { _ = os.RemoveAll(dir) }()
	}
	b := &bench{dir: testkit.Must(filepath.Abs(dir))}
	b.program = b.path("egg-checkpoint")
	b.env = append(testkit.Environment(b.path("home")), "PATH="+os.Getenv("PATH"), "EGG_CHECKPOINT_CACHE_DIR="+b.path("cache"))
	build := exec.Command("go", "build", "-o", b.program, ".")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	testkit.Check(t, build.Run())
	// Linux maps megabytes more of a file that has just been written, so the program leaves the page cache first. Only GNU's dd can.
	_ = exec.Command("dd", "of="+b.program, "oflag=nocache", "conv=notrunc,fdatasync", "count=0").Run()
	b.remove("home")
	testkit.WriteFile(t, b.path("home/.gitconfig"), "[url \"file://"+b.path("hub")+"/\"]\ninsteadOf = https://github.com/\n")
	fmt.Printf("%s/%s, %d cores, %s, %s\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), testkit.Git(t, ".", "version"))
	for _, name := range parts {
		part := map[string]func(){
			"read": b.reading, "scale": b.scaling, "serve": b.serving, "capture": b.capturing, "snapshot": b.snapshotting,
			"blame": b.blaming, "review": b.reviewing, "memory": b.remembering,
			"write": b.writing,
			"pulls": b.pulling,
			"cost":  b.costing, "ccusage": b.besideCcusage,
			"fleet": b.fleet,
		}[name]
		if part == nil {
			t.Fatalf("there is no part %q", name)
		}
		fmt.Printf("\n| %s | Ours | Baseline | Ratio | Goal | Memory |\n|---|--:|--:|--:|---|--:|\n", name)
		part()
	}
	if b.missed > 0 {
		fmt.Printf("\n%d goals were missed.\n", b.missed)
		return 1
	}
	return 0
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) remove(names ...string) {
	for _, name := range names {
		testkit.Check(t, os.RemoveAll(b.path(name)))
	}
}

func (b *bench) row(work, ours, baseline, ratio, goal, memory string, met bool) {
	if !met {
		b.missed, goal = b.missed+1, goal+" MISSED"
	}
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", work, ours, baseline, ratio, goal, memory)
}
