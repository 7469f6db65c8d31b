//go:build linux

package acceptance

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

// capped makes the system end a program that takes more than 1 GB of memory, or 30 seconds of the processor.
// The test binary may use the C library, whose stacks for threads count too, so they are kept small.
const capped = `ulimit -d "${CAP_KB:-1000000}" && ulimit -s 512 && ulimit -t 30 && exec "$0" "$@"`

// endless is input that never stops.
type endless struct{}

var filler = bytes.Repeat([]byte("x"), 64<<10)

func (endless) Read(p []byte) (int, error) { return copy(p, filler), nil }

// writeHuge writes a file that goes on with zeros, which take no room on the disk.
func writeHuge(t *testing.T, path, start string, size int64) {
	t.Helper()
	testkit.WriteFile(t, path, start)
	testkit.Check(t, os.Truncate(path, size))
}

// plainProgram returns a program without the race detector, whose own memory would not fit under the cap.
// It is built only if the tests have the detector.
func plainProgram(t *testing.T) string {
	t.Helper()
	if info, _ := debug.ReadBuildInfo(); !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return "egg-checkpoint"
	}
	program := filepath.Join(t.TempDir(), "egg-checkpoint")
	build := exec.CommandContext(t.Context(), needs(t, "go"), "build", "-race=false", "-trimpath", "-o", program, "..")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if done := finish(build); done.code != 0 {
		t.Fatal(done.stderr)
	}
	return program
}

func TestInputPastALimitIsRefusedUnderACap(t *testing.T) {
	t.Parallel()
	w, program := newWorld(t), plainProgram(t)
	const huge, id = 64 << 30, "ckpt-aaaa0001"
	wide := `{"checkpoints":[` + strings.Repeat("0,", 20*checkpoint.MaxEntries) + "0]}"
	for _, store := range []string{"large", "deep", "wide", "large-index", "wide-index"} {
		testkit.WriteFolder(t, w.path(store), testkit.Store(t, `{"id":"`+id+`"}`))
	}
	writeHuge(t, w.path("large", checkpoint.Path(id)), "{", huge)
	writeHuge(t, w.path("large-index", checkpoint.IndexPath), "{", huge)
	testkit.WriteFile(t, w.path("deep", checkpoint.Path(id)), strings.Repeat("[", 50<<20))
	testkit.WriteFile(t, w.path("wide", checkpoint.Path(id)), `{"tool_calls":[`+strings.Repeat("{},", 15*checkpoint.MaxEntries)+"{}]}")
	blocks := `{"content":[` + strings.Repeat("{},", checkpoint.MaxEntries/2) + "{}]},"
	testkit.WriteFile(t, w.path("wide.jsonl"),
		`{"type":"system"}`+"\n"+`{"type":"user","message":{"content":[`+strings.Repeat(blocks, 30)+"{}]}}")
	testkit.WriteFile(t, w.path("wide-index", checkpoint.IndexPath), wide)
	writeHuge(t, w.path("config/egg-checkpoint/config.yaml"), "strict: true", huge)
	writeHuge(t, w.path("repos/shop/.claude/settings.local.json"), "{", huge)
	// Its second line is longer than the cap.
	writeHuge(t, w.path("long.jsonl"), `{"type":"user","timestamp":"2026-03-02T09:00:00Z","message":{"content":"hi"}}`+"\n", 1<<30)
	laughs := "a0: &a0 {x: 1}\n"
	for i := 1; i < 40; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i, i-1)
	}
	testkit.WriteFile(t, w.path("laughs.yaml"), laughs+"repo_settings: *a39\n")
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, endless{}) }))
	defer gateway.Close()

	for _, c := range []struct{ env, args, want string }{
		{"", "show " + id + " --store ../../large", "the limit is 64 MB"},
		{"", "show " + id + " --store ../../deep", "more than 500 levels"},
		{"", "show " + id + " --store ../../wide", "more than 1000000 entries"},
		{"", "list --store ../../large-index", "the limit is 256 MB"},
		{"", "list --store ../../wide-index", "more than 1000000 entries"},
		// Resty grows its buffer in steps, and the cap counts the abandoned ones, which come to about 1 GB.
		{"GATEWAY_URL=" + gateway.URL + " EGG_SESSION_TOKEN=token CAP_KB=1500000", "list", "the limit is 256 MB"},
		{"", "capture ../../long.jsonl", "skipped 1 line"},
		{"", "capture ../../wide.jsonl", "skipped 1 line"},
		{"XDG_CONFIG_HOME=" + w.path("config"), "list", "the limit is 4 MB"},
		{"EGG_REPO_CONFIG=/dev/zero", "list", "the limit is 4 MB"},
		{"EGG_REPO_CONFIG=" + w.path("laughs.yaml"), "list", "excessive aliasing"},
		{"", "--demo cost --prices /dev/zero", "the limit is 4 MB"},
		{"", "serve --listen 127.0.0.1:0 --token-file /dev/zero", "the limit is 4 MB"},
		{"", "capture install", "the limit is 4 MB"},
		{"", "capture hook session-end", "no JSON"},
		{"", "--demo mcp", "maximum line length"},
	} {
		command := w.program("sh", append([]string{"-c", capped, program}, strings.Fields(c.args)...)...)
		command.Env, command.Stdin = slices.Concat(w.env, strings.Fields(c.env)), io.MultiReader(strings.NewReader(`{"a":"`), endless{})
		if done := finish(command); done.code < 0 || done.code > 1 || !strings.Contains(done.stderr, c.want) {
			t.Errorf("%s %s: exit %d, want %q: %.300s", c.env, c.args, done.code, c.want, done.stderr)
		}
	}

	env, stop := startServer(t, w.root, "sh", "-c", capped, program)
	defer stop()
	for want, body := range map[string]io.Reader{"the limit is 64 MB": endless{}, "more than 1000000 entries": strings.NewReader(wide)} {
		address := strings.TrimPrefix(env[0], "GATEWAY_URL=") + "/api/v1/checkpoints?source_repo=acme/shop"
		request := testkit.Must(http.NewRequest(http.MethodPost, address, body))
		request.Header.Set("Authorization", "Bearer writer-token")
		response, err := http.DefaultClient.Do(request)
		testkit.Check(t, err)
		if reply, _ := io.ReadAll(response.Body); !strings.Contains(string(reply), want) {
			t.Errorf("a delivery gets %s, want %q", reply, want)
		}
		_ = response.Body.Close()
	}
}
