package acceptance

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"egg-checkpoint/internal/testkit"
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
