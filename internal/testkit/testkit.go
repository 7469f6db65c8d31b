// Package testkit sets up what tests run against: scratch homes, real git
// repositories, and stand-ins for egg's gateway and a sandbox's git.
package testkit

import (
	_ "embed"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing/fstest"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit/synth"
)

// T is the part of testing.TB that the helpers need, which a test script can give too.
type T interface {
	Fatalf(format string, args ...any)
}

// Check fails the test on an error.
func Check(t T, err error) {
	if helper, ok := t.(interface{ Helper() }); ok {
		helper.Helper()
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Must returns a value, and panics on an error, for set-up that has no reason to fail.
func Must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

// startedIn is the working directory before any test changes it.
var startedIn, _ = os.Getwd()

// Data names a file of the recorded answers: store, cases.jsonl or ledger.json.
// It looks for them from the working directory upwards, since a build with -trimpath does not know where its source is.
func Data(name string) string {
	for dir := startedIn; ; dir = filepath.Dir(dir) {
		data := filepath.Join(dir, "internal", "testkit", "testdata")
		_, err := os.Stat(data)
		if err == nil || dir == filepath.Dir(dir) {
			return filepath.Join(data, name)
		}
	}
}

// Environment is all that a process under test gets: a scratch home, and a git that reaches no real host.
func Environment(home string) []string {
	return []string{
		"HOME=" + home, "USERPROFILE=" + home, "TZ=UTC", "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		"DOCKER_HOST=unix://" + filepath.Join(home, "no-engine.sock"),
		// The race detector otherwise sleeps for a second as each process ends.
		"GORACE=atexit_sleep_ms=0",
	}
}

// Isolate gives this process the Environment, for the length of a test.
func Isolate(t interface {
	Setenv(key, value string)
	TempDir() string
}) (home string) {
	const agents = "CLAUDE_ CODEX_ GEMINI_ COPILOT_ OPENCODE_"
	home = t.TempDir()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		for prefix := range strings.FieldsSeq("EGG_ GIT_ GITHUB_ GH_ GITLAB_ GL_HOST GITEA_ GATEWAY_ XDG_ DOCKER_ CONTAINER_ " + agents) {
			if strings.HasPrefix(name, prefix) {
				// Setenv arranges for the old value to come back.
				t.Setenv(name, "")
				_ = os.Unsetenv(name)
			}
		}
	}
	for _, entry := range Environment(home) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	return home
}

// realGit is found before any test puts a sandbox's git on the path.
var realGit, _ = exec.LookPath("git")

// Git runs real git in dir, away from the user's settings, and returns what it printed.
func Git(t T, dir string, args ...string) string {
	command := exec.Command(realGit, args...)
	command.Dir, command.Env = dir, append(Environment(os.DevNull), "PATH="+os.Getenv("PATH"))
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, printed)
	}
	return strings.TrimSpace(string(printed))
}

// InitHub makes a bare repository that serves partial clones, if there is none at dir.
func InitHub(t T, dir string, initArgs ...string) {
	if _, err := os.Stat(dir); err == nil {
		return
	}
	Check(t, os.MkdirAll(dir, 0o700))
	Git(t, dir, append([]string{"init", "--quiet", "--bare", "--initial-branch", checkpoint.Branch}, initArgs...)...)
	Git(t, dir, "config", "uploadpack.allowFilter", "true")
	Git(t, dir, "config", "uploadpack.allowAnySHA1InWant", "true")
}

// Publish commits the files in folder to the store's branch of a bare repository.
func Publish(t T, repository, folder string, initArgs ...string) {
	InitHub(t, repository, initArgs...)
	Git(t, folder, "--git-dir", repository, "--work-tree", ".", "add", "--all")
	Git(t, folder, "--git-dir", repository, "--work-tree", ".", "commit", "--quiet", "--allow-empty", "--message", "Add checkpoints")
}

// WriteFile writes a file, and the folders above it.
func WriteFile(t T, path, content string) {
	Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Check(t, os.WriteFile(path, []byte(content), 0o600))
}

// Synthetic returns a made-up store as a folder in memory.
func Synthetic(t T, store synth.Store) fstest.MapFS {
	files := fstest.MapFS{}
	Check(t, store.Write(func(path string, content []byte) error {
		files[path] = &fstest.MapFile{Data: content}
		return nil
	}))
	return files
}

// WriteFolder replaces dir with files.
func WriteFolder(t T, dir string, files fs.FS) {
	Check(t, os.RemoveAll(dir))
	Check(t, os.CopyFS(dir, files))
}

// Store makes a store from checkpoints in JSON. Each needs only its id, and what a test is about.
func Store(t T, checkpoints ...string) fstest.MapFS {
	files, index := fstest.MapFS{}, layout.NewIndex()
	for _, text := range checkpoints {
		for _, required := range [][2]string{{"trigger_type", "session_end"}, {"session_id", "s"}, {"created_at", "2026-03-02T09:00:00Z"}} {
			if !strings.Contains(text, `"`+required[0]+`"`) {
				text = `{"` + required[0] + `":"` + required[1] + `",` + strings.TrimPrefix(strings.TrimSpace(text), "{")
			}
		}
		parsed, err := checkpoint.Parse([]byte(text))
		Check(t, err)
		Check(t, index.Add(parsed.Summarize()))
		files[checkpoint.Path(parsed.ID)] = &fstest.MapFile{Data: []byte(text)}
	}
	files[checkpoint.IndexPath] = &fstest.MapFile{Data: Must(index.Encode(1))}
	return files
}

//go:embed sandbox-git.sh
var sandboxGit string

// SandboxGit writes a git into bin that behaves like a sandbox's, for checkouts under repos.
// It logs each call to bin/calls.
func SandboxGit(t T, bin, repos string) {
	script := strings.NewReplacer("@GIT@", realGit, "@REPOS@", Must(filepath.EvalSymlinks(repos)),
		"@CALLS@", filepath.Join(bin, "calls")).Replace(sandboxGit)
	Check(t, os.MkdirAll(bin, 0o700))
	Check(t, os.WriteFile(filepath.Join(bin, "git"), []byte(script), 0o700))
}
