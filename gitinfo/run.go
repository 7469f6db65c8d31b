// Package gitinfo runs git, and tells which checkout this is and which repository it came from.
package gitinfo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/process"
)

// Git runs git without prompts, and leaves no child behind. The zero value works.
type Git struct {
	// Timeout, if set, replaces the time allowed to each call.
	Timeout time.Duration
	// Trace, if set, is called after each call. It is given no credentials.
	Trace func(call string, took time.Duration, err error)
}

// Time allowed to a call, unless Git.Timeout is set.
const (
	lookTimeout = 30 * time.Second
	bulkTimeout = 10 * time.Minute
)

// Call is one run of git.
type Call struct {
	// Dir is where git runs; "" is the working directory.
	Dir  string
	Args []string
	// Config and Env are passed in git's environment, because other users can read a command line.
	Config []Setting
	Env    []string
	Stdin  io.Reader
	// Bulk marks a call that may move a whole store, and so gets more time.
	Bulk bool
}

// Setting is one entry of git's configuration.
type Setting struct{ Key, Value string }

// Error is a call that git itself refused or failed.
type Error struct {
	Command  string
	ExitCode int
	// Stderr is in English, and has no credentials.
	Stderr string
}

// Error returns the lines of git's message that give the cause, without its general advice.
func (e *Error) Error() string {
	var causes []string
	for line := range strings.Lines(e.Stderr) {
		line = strings.TrimSpace(line)
		for _, prefix := range []string{"ERROR: ", "fatal: ", "error: "} {
			line = strings.TrimPrefix(line, prefix)
		}
		if line == "" || strings.HasPrefix(line, "Could not read from remote") {
			if len(causes) > 0 {
				break
			}
		} else if !strings.HasPrefix(line, "hint:") && !strings.HasPrefix(line, "warning:") && len(causes) < 3 {
			causes = append(causes, strings.TrimSuffix(line, "."))
		}
	}
	if len(causes) == 0 {
		return fmt.Sprintf("git %s exited with %d", e.Command, e.ExitCode)
	}
	return fmt.Sprintf("git %s: %.500s", e.Command, strings.Join(causes, "; "))
}

// Said reports whether err is a failure of git whose message holds any of the phrases.
// Text is all that git gives to tell its failures apart.
func Said(err error, phrases ...string) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(failure.Stderr, phrase) })
}

// ErrTimeout is wrapped by the error of a call that ran out of time.
var ErrTimeout = errors.New("no answer")

// Output runs a call and returns what it printed.
func (g Git) Output(ctx context.Context, call Call) ([]byte, error) {
	var stdout bytes.Buffer
	err := g.Stream(ctx, call, func(r io.Reader) error {
		_, err := stdout.ReadFrom(r)
		return err
	})
	return stdout.Bytes(), err
}

// Line runs a call and returns what it printed, without the line end.
func (g Git) Line(ctx context.Context, call Call) (string, error) {
	stdout, err := g.Output(ctx, call)
	return strings.TrimRight(string(stdout), "\r\n"), err
}

// Stream runs a call while read consumes its output. If read fails, git is stopped.
func (g Git) Stream(ctx context.Context, call Call, read func(io.Reader) error) error {
	started := time.Now()
	err := g.stream(ctx, call, read)
	if _, failed := errors.AsType[*Error](err); failed && len(call.Config) > 0 {
		err = cmp.Or(g.CheckVersion(ctx), err)
	}
	if g.Trace != nil {
		g.Trace(Redact(fmt.Sprintf("git %.300s", strings.Join(call.Args, " "))), time.Since(started), err)
	}
	return err
}

func (g Git) stream(parent context.Context, call Call, read func(io.Reader) error) error {
	limit := g.limit(call)
	ctx, cancel := context.WithTimeout(parent, limit)
	defer cancel()

	command := exec.CommandContext(ctx, "git", call.Args...)
	var stderr boundedBuffer
	command.Dir, command.Env, command.Stdin, command.Stderr = call.Dir, environment(call), call.Stdin, &stderr
	command.WaitDelay = time.Second
	process.Confine(command)
	stdout, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return fault.WithNext(errors.New("git is not installed"), "Install git, or name a folder with --store.")
	} else if err != nil {
		return fmt.Errorf("running git: %w", err)
	}
	// A grandchild that survives git could otherwise hold the pipe open for ever.
	defer context.AfterFunc(ctx, func() { _ = stdout.Close() })()
	readErr := read(stdout)
	timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded)
	if readErr != nil && !errors.Is(readErr, io.EOF) && !errors.Is(readErr, io.ErrUnexpectedEOF) {
		cancel()
	}
	waitErr := command.Wait()
	exit, exited := errors.AsType[*exec.ExitError](waitErr)
	switch {
	case readErr == nil && (waitErr == nil || errors.Is(waitErr, exec.ErrWaitDelay)):
		return nil
	case parent.Err() != nil:
		return context.Cause(parent)
	case timedOut || errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fault.WithNext(fmt.Errorf("git %s: %w within %s", call.Args[0], ErrTimeout, limit),
			"Check the connection, or allow more time with --timeout.")
	case exited && ctx.Err() == nil:
		return &Error{call.Args[0], exit.ExitCode(), Redact(string(stderr))}
	case readErr != nil:
		return readErr
	}
	return waitErr
}

func (g Git) limit(call Call) time.Duration {
	switch {
	case g.Timeout > 0:
		return g.Timeout
	case call.Bulk:
		return bulkTimeout
	}
	return lookTimeout
}

// repositoryVariables are removed from git's environment. Git sets them for hooks, and they would override Call.Dir.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE", "GIT_PREFIX", "GIT_CONFIG",
	"GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_REPLACE_REF_BASE", "GIT_IMPLICIT_WORK_TREE",
}

func environment(call Call) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		// Git's traces can hold credentials, and would end up in our messages.
		return slices.Contains(repositoryVariables, name) || name == "GIT_CURL_VERBOSE" || name == "GIT_TRACE_CURL"
	})
	env = append(env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GIT_NO_REPLACE_OBJECTS=1")
	if len(call.Config) > 0 {
		count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
		for _, setting := range call.Config {
			env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting.Key))
			env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting.Value))
			count++
		}
		env = append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
	}
	return append(env, call.Env...)
}

// boundedBuffer keeps the first 16 KiB written to it, because a remote may print without end.
type boundedBuffer []byte

func (b *boundedBuffer) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), 16<<10-len(*b))]...)
	return len(p), nil
}
