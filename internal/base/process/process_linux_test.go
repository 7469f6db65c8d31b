package process_test

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"egg-checkpoint/internal/base/process"
	"egg-checkpoint/internal/testkit"
)

// start runs a command until it prints its first byte, and returns the rest of its output.
func start(t *testing.T, command *exec.Cmd) io.Reader {
	t.Helper()
	stdout := testkit.Must(command.StdoutPipe())
	testkit.Check(t, command.Start())
	testkit.Must(stdout.Read(make([]byte, 1)))
	return stdout
}

func TestCancellingStopsAChildWithItsOwnChildren(t *testing.T) {
	ways := map[string]func(*exec.Cmd){"Confine": process.Confine, "Lead": func(c *exec.Cmd) { process.Lead(c, false) }}
	for name, prepare := range ways {
		ctx, cancel := context.WithCancel(t.Context())
		command := exec.CommandContext(ctx, "sh", "-c", "(echo; sleep 5; echo survived) & wait")
		prepare(command)
		stdout := start(t, command)
		cancel()
		rest := testkit.Must(io.ReadAll(stdout))
		_ = command.Wait()
		if code := process.ExitCode(command.ProcessState); len(rest) > 0 || code != 128+int(syscall.SIGTERM) {
			t.Errorf("%s: exit %d, after printing %q", name, code, rest)
		}
	}
}

func TestKillMarkedKillsOnlyTheExactEntry(t *testing.T) {
	mark := "PROCESS_TEST_MARK=" + rand.Text()
	for entry, want := range map[string]int{mark: 128 + int(syscall.SIGKILL), mark + "x": 7} {
		command := exec.Command("sh", "-c", "echo; read line; exit 7")
		command.Env = append(os.Environ(), entry)
		stdin := testkit.Must(command.StdinPipe())
		start(t, command)
		process.KillMarked(mark)
		_ = stdin.Close()
		_ = command.Wait()
		if got := process.ExitCode(command.ProcessState); got != want {
			t.Errorf("%s: exit %d, want %d", entry, got, want)
		}
	}
}
