package acceptance

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"egg-checkpoint/internal/testkit"
)

// TestScripts runs testdata/script. Each script starts in $WORK, with a checkout of acme/shop
// in repos/shop, and with https://github.com/ leading to the folder hub.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, makeWorld(fatal{env.T()}, env.WorkDir)...)
			env.Setenv("EGG_CHECKPOINT_BACKGROUND", "false")
			env.Setenv("SAMPLE", testkit.Data("store"))
			env.Values[serversKey{}] = &servers{}
			return nil
		},
		Condition: gitIsAtLeast,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "mkstore": mkstore, "publish": publish, "replace": replace, "printf": printf,
			"sandbox": sandbox, "gateway": gateway, "requests": requests, "serve": serve, "session": session,
			"agent": agentActs,
		},
	})
}

// gitIsAtLeast gives scripts the condition [git:2.36].
func gitIsAtLeast(condition string) (bool, error) {
	wanted, ok := strings.CutPrefix(condition, "git:")
	if !ok {
		return false, fmt.Errorf("unknown condition %q", condition)
	}
	printed, err := exec.Command("git", "version").Output()
	var major, minor int
	_, _ = fmt.Sscanf(string(printed), "git version %d.%d", &major, &minor)
	return fmt.Sprintf("%d.%02d", major, minor) >= wanted, err
}

type fatal struct{ testscript.T }

func (f fatal) Fatalf(format string, args ...any) { f.Fatal(fmt.Sprintf(format, args...)) }

// makeWorld returns the environment of a process in it.
func makeWorld(t testkit.T, root string) []string {
	home, checkout := filepath.Join(root, "home"), filepath.Join(root, "repos", "shop")
	testkit.WriteFile(t, filepath.Join(home, ".gitconfig"), "[url \"file://"+root+"/hub/\"]\ninsteadOf = https://github.com/\n")
	testkit.Git(t, root, "init", "--quiet", "--initial-branch=main", checkout)
	testkit.Git(t, checkout, "remote", "add", "origin", "git@github.com:acme/shop.git")
	// No test cuts the power, so git need not wait for the disk.
	return append(testkit.Environment(home), "GIT_CEILING_DIRECTORIES="+filepath.Dir(root), "GIT_TEST_FSYNC=0")
}

// exits CODE ARGS... runs egg-checkpoint, and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("egg-checkpoint", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
}

// mkstore DIR FILE... makes a store from files that have one checkpoint on each line.
func mkstore(ts *testscript.TestScript, _ bool, args []string) {
	var checkpoints []string
	for _, file := range args[1:] {
		checkpoints = append(checkpoints, strings.Split(strings.TrimSpace(ts.ReadFile(file)), "\n")...)
	}
	testkit.WriteFolder(ts, ts.MkAbs(args[0]), testkit.Store(ts, checkpoints...))
}

// publish OWNER/NAME [DIR [INIT-FLAG]] makes a repository on the hub, and commits the store in DIR to it.
func publish(ts *testscript.TestScript, _ bool, args []string) {
	repository := filepath.Join(ts.Getenv("WORK"), "hub", args[0]+".git")
	if len(args) == 1 {
		testkit.InitHub(ts, repository)
	} else {
		testkit.Publish(ts, repository, ts.MkAbs(args[1]), args[2:]...)
	}
}

// replace FILE OLD NEW changes the first OLD in a file.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	if !strings.Contains(content, args[1]) {
		ts.Fatalf("%s lacks %q", args[0], args[1])
	}
	testkit.WriteFile(ts, ts.MkAbs(args[0]), strings.Replace(content, args[1], args[2], 1))
}

// printf FILE TEXT writes text with Go's escapes.
func printf(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
	ts.Check(err)
	testkit.WriteFile(ts, ts.MkAbs(args[0]), text)
}

// sandbox puts a sandbox's git on the path. It logs to $WORK/bin/calls.
func sandbox(ts *testscript.TestScript, _ bool, _ []string) {
	bin := filepath.Join(ts.Getenv("WORK"), "bin")
	testkit.SandboxGit(ts, bin, filepath.Join(ts.Getenv("WORK"), "repos"))
	ts.Setenv("PATH", bin+string(os.PathListSeparator)+ts.Getenv("PATH"))
}

type serversKey struct{}

type servers struct{ gateway *testkit.Gateway }

func serversOf(ts *testscript.TestScript) *servers {
	running, _ := ts.Value(serversKey{}).(*servers)
	return running
}

// gateway start DIR | fail TIMES STATUS BODY | stop runs a stand-in for egg's gateway.
func gateway(ts *testscript.TestScript, _ bool, args []string) {
	switch running := serversOf(ts); args[0] {
	case "start":
		running.gateway = testkit.NewGateway(os.DirFS(ts.MkAbs(args[1])))
		ts.Defer(running.gateway.Close)
		ts.Setenv("GATEWAY_URL", running.gateway.URL)
		ts.Setenv("EGG_SESSION_TOKEN", testkit.Token)
	case "fail":
		running.gateway.Fail(testkit.Must(strconv.Atoi(args[1])), testkit.Fault{Status: testkit.Must(strconv.Atoi(args[2])), Body: args[3]})
	case "stop":
		running.gateway.Close()
	}
}

// requests prints what the gateway was asked since the last time.
func requests(ts *testscript.TestScript, _ bool, _ []string) {
	_, err := ts.Stdout().Write([]byte(strings.Join(serversOf(ts).gateway.Requests(), "\n") + "\n"))
	ts.Check(err)
}

// serve starts our server, which alone can reach the hub. Its log is $WORK/server/log.
func serve(ts *testscript.TestScript, _ bool, _ []string) {
	env, stop := startServer(ts, ts.Getenv("WORK"), "egg-checkpoint")
	ts.Defer(stop)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		ts.Setenv(name, value)
	}
}

// session NAME TURNS writes, or grows, a Claude Code transcript of repos/shop. It sets NAME to its path and TOKENS to its output.
func session(ts *testscript.TestScript, _ bool, args []string) {
	path, used := writeSession(ts, ts.Getenv("WORK"), args[0], testkit.Must(strconv.Atoi(args[1])))
	ts.Setenv(args[0], path)
	ts.Setenv("TOKENS", strconv.FormatInt(used.Output, 10))
}
