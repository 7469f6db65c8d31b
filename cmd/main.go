// Package cmd is the command line. Each command turns flags into one call, and renders its answer.
package cmd

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/output"
)

// Exit codes.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitOverBudget  = 3
	exitFinding     = 3
	exitInterrupted = 130
)

// version is set by the linker in a release.
var version string

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	if version == "" {
		return "0.1.0-dev"
	}
	return version
}

// Main runs the process's command line, and returns its exit code.
func Main() int {
	postponeCollections()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	// With this, a closed pipe is an error that we can ignore, so that `| head` passes under pipefail.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return run(ctx, &app{streams: output.System(), now: time.Now}, os.Args[1:])
}

// postponeCollections lets most commands end before any garbage is collected, which otherwise takes a third of their time.
// After each collection, the heap may grow by some spare room on top of the usual share.
func postponeCollections() {
	const spare, smallestHeap = 32 << 20, 4 << 20
	usual := debug.SetGCPercent(100 * spare / smallestHeap)
	var afterCollection func(int)
	afterCollection = func(usual int) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		debug.SetGCPercent(usual + int(100*spare/max(live[0].Value.Uint64(), smallestHeap)))
		runtime.AddCleanup(new([32]byte), afterCollection, usual)
	}
	runtime.AddCleanup(new([32]byte), afterCollection, usual)
}

func run(ctx context.Context, a *app, args []string) int {
	root := newRoot(a)
	a.typed = args
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started && !fault.IsUsage(err) {
		// Cobra refused the command line before any of our code ran.
		err = fault.Usagef("%w", err)
	}
	return a.report(ctx, command, err)
}

// exitError is an outcome with an exit code of its own. Without an error, everything has been said.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// report is the one place where errors become messages and exit codes.
func (a *app) report(ctx context.Context, command *cobra.Command, err error) int {
	code, next := exitFailed, fault.Next(err)
	exit, hasCode := errors.AsType[exitError](err)
	switch {
	case err == nil:
		return exitOK
	case hasCode:
		code = exit.code
	case ctx.Err() != nil:
		a.streams.Notef("Interrupted.")
		return exitInterrupted
	case fault.IsUsage(err):
		code = exitUsage
		next = strings.TrimSpace(next + "\nRun `" + command.CommandPath() + " --help` for usage.")
	}
	if err.Error() != "" {
		a.streams.Say(output.Red, "error: ", output.Safe(err.Error()))
	}
	if next != "" {
		a.streams.Say(output.Plain, "", next)
	}
	return code
}
