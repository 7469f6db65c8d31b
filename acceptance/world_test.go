package acceptance

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

// world is the scripts' world, for tests that need more than a script can do.
type world struct {
	t    *testing.T
	root string
	env  []string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	root := testkit.Must(filepath.EvalSymlinks(t.TempDir()))
	testkit.Check(t, os.Mkdir(filepath.Join(root, "tmp"), 0o700))
	return &world{t, root, append(makeWorld(t, root), "PATH="+os.Getenv("PATH"), "TMPDIR="+filepath.Join(root, "tmp"))}
}

func (w *world) path(parts ...string) string {
	return filepath.Join(append([]string{w.root}, parts...)...)
}

func (w *world) setenv(entries ...string) { w.env = append(w.env, entries...) }

func (w *world) sandbox() {
	testkit.SandboxGit(w.t, w.path("bin"), w.path("repos"))
	w.setenv("PATH=" + w.path("bin") + string(os.PathListSeparator) + os.Getenv("PATH"))
}

func (w *world) program(name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(w.t.Context(), name, args...)
	command.Dir, command.Env = w.path("repos", "shop"), w.env
	return command
}

func (w *world) command(args ...string) *exec.Cmd { return w.program("egg-checkpoint", args...) }

type result struct {
	stdout, stderr string
	code           int
}

func finish(command *exec.Cmd) result {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		return result{stderr: err.Error(), code: -1}
	}
	return result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// ok runs a command that must succeed, and returns its output.
func (w *world) ok(args ...string) string {
	w.t.Helper()
	done := finish(w.command(args...))
	if done.code != 0 {
		w.t.Fatalf("%v: exit %d: %s", args, done.code, done.stderr)
	}
	return done.stdout
}

// needs skips a test whose tool is missing, except in CI, which must run them all.
func needs(t *testing.T, tool string) string {
	t.Helper()
	path, err := exec.LookPath(tool)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", tool)
	} else if err != nil {
		t.Skipf("%s is not installed", tool)
	}
	return path
}

// startServer returns the environment that leads a client to it, with a token that may write.
func startServer(t testkit.T, root string, program ...string) (clientEnv []string, stop func()) {
	home := filepath.Join(root, "server")
	testkit.WriteFile(t, filepath.Join(home, "tokens"), "writer-token write\nreader-token\n")
	testkit.WriteFile(t, filepath.Join(home, ".config/egg/repositories.yaml"),
		"repo_settings: {acme/shop: {checkpoint_repo: acme/checkpoints}}")
	testkit.Check(t, os.Rename(filepath.Join(root, "home/.gitconfig"), filepath.Join(home, ".gitconfig")))
	log := testkit.Must(os.Create(filepath.Join(home, "log")))
	defer log.Close()
	server := exec.Command(program[0], append(program[1:], "serve", "--listen", "127.0.0.1:0", "--token-file", "tokens")...)
	server.Dir, server.Env, server.Stderr = home, append(testkit.Environment(home), "PATH="+os.Getenv("PATH")), log
	testkit.Check(t, server.Start())
	stop = func() { _ = server.Process.Kill(); _ = server.Wait() }
	var listening struct{ URL string }
	if !eventually(func() bool { return json.Unmarshal(testkit.Must(os.ReadFile(log.Name())), &listening) == nil }) {
		stop()
		t.Fatalf("serve did not start: %s", testkit.Must(os.ReadFile(log.Name())))
	}
	return []string{"GATEWAY_URL=" + listening.URL, "EGG_SESSION_TOKEN=writer-token"}, stop
}

// eventually reports whether holds becomes true. It waits far longer than anything should take, and so measures no speed.
func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

var prose = sync.OnceValue(func() *synth.Prose { return synth.NewProse(rand.New(rand.NewPCG(1, 1)), 60) })

func writeSession(t testkit.T, root, name string, turns int) (path string, used checkpoint.Tokens) {
	folder := filepath.Join(root, "repos", "shop")
	path = filepath.Join(root, "home/.claude/projects", regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(folder, "-"), name+".jsonl")
	var transcript strings.Builder
	used = testkit.Must(synth.Session{ID: name, Folder: folder, Turns: turns, Seed: uint64(name[len(name)-1])}.Write(&transcript, prose()))
	testkit.WriteFile(t, path, transcript.String())
	return path, used
}
