package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/process"
	"egg-checkpoint/internal/snapshot/container"
)

// Command is something to run under the protection of a snapshot.
type Command struct {
	Args        []string
	In          io.Reader
	Out, Errors io.Writer
	OnTerminal  bool
}

// Exit codes of a command that gave none of its own, as a shell has them.
const (
	exitCannotRun   = 126
	exitNotFound    = 127
	exitInterrupted = 130
)

// Run takes a snapshot, runs the command, and rolls back unless it succeeds. The code is the command's.
// An error with code 0 means that the command never ran.
func (m *Manager) Run(ctx context.Context, target *Target, asked string, command Command) (code int, err error) {
	unlock, err := m.lockTarget(ctx, target)
	if err != nil {
		return 0, err
	}
	defer unlock()
	for _, j := range m.journalsOf(target.record().resources()) {
		if !j.Running {
			return 0, fault.WithNext(fmt.Errorf("the command was not run, since the %s is half rolled back", j.Resources[0]),
				"%s", fault.Next(j.interruption()))
		}
	}
	if target.container != nil && (!target.container.State.Running || target.container.State.Paused) {
		return 0, fault.WithNext(fmt.Errorf("the container %s is not running", target.Name), "Start it first.")
	}
	m.checkContent = true
	record, err := m.takeAndWarn(ctx, target, asked, "before a command")
	if err != nil {
		return 0, fault.WithNext(err, "The command was not run.")
	}
	if record.Strategy == None {
		return m.execute(ctx, target, record, command)
	}
	j := &journal{Version: formatVersion, Resources: record.resources(), Snapshot: record.ID, Running: true}
	if err := m.writeJournal(j); err != nil {
		return 0, fault.WithNext(err, "The command was not run.")
	}
	code, err = m.execute(ctx, target, record, command)
	if code == 0 {
		m.Note("Kept the changes. `egg-checkpoint snapshot restore %s` takes them back.", record.ID)
		return 0, m.removeJournal(j.Resources)
	}
	if err != nil && ctx.Err() == nil {
		m.Warn("%v", err)
	}
	return code, m.rollBackRun(context.WithoutCancel(ctx), record, code)
}

func (m *Manager) rollBackRun(ctx context.Context, record *Record, code int) error {
	target, err := m.currentTarget(ctx, record)
	if err != nil {
		return fault.WithNext(fmt.Errorf("NOT rolled back: %w", err), "Fix that, and run `egg-checkpoint snapshot restore %s`.", record.ID)
	}
	// The command may have failed by filling the disk, which must not stop the rollback.
	failed, err := m.savePresent(ctx, target, fmt.Sprintf("after a command that exited with %d", code))
	if err != nil {
		m.Warn("the failed state is not kept: %v", err)
		if err := m.restoreFolder(ctx, record); err != nil {
			m.Warn("%v", err)
		}
	}
	if err := m.rollBack(ctx, record, target, failed); err != nil {
		return fmt.Errorf("NOT rolled back: %w", err)
	}
	m.Note("The command exited with %d, so %s was rolled back to %s.", code, record.Target, record.ID)
	if failed != "" {
		m.Note("`egg-checkpoint snapshot restore %s` brings its changes back.", failed)
	}
	return nil
}

// execute runs the command in the target's container, or else in its folder. With an error, the code is never 0.
func (m *Manager) execute(ctx context.Context, target *Target, record *Record, command Command) (code int, err error) {
	if target.container != nil {
		code, err = m.executeInContainer(ctx, target, command)
	} else {
		code, err = executeInFolder(ctx, target, record, command)
	}
	switch {
	case ctx.Err() != nil:
		return exitInterrupted, context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist):
		return exitNotFound, err
	case err != nil:
		return exitCannotRun, err
	}
	return code, nil
}

func (m *Manager) executeInContainer(ctx context.Context, target *Target, command Command) (int, error) {
	user, environment, err := target.remoteSettings()
	if err != nil {
		m.Warn("the command runs as the container's own user, without remoteEnv: %v", err)
	}
	return m.containers.Run(ctx, target.container.ID, container.Command{
		Args: command.Args, Env: environment, User: user, Dir: target.workDir, In: command.In, Out: command.Out, Errors: command.Errors,
	})
}

func executeInFolder(ctx context.Context, target *Target, record *Record, command Command) (int, error) {
	child := exec.CommandContext(ctx, command.Args[0], command.Args[1:]...)
	child.Stdin, child.Stdout, child.Stderr = command.In, command.Out, command.Errors
	child.WaitDelay = 5 * time.Second
	// It runs in the folder that is protected, unless the user is somewhere inside already.
	if here, err := realFolder("."); err != nil || !disk.Within(here, target.Folder) {
		child.Dir = target.Folder
	}
	held := os.Getenv(heldVariable) + disk.NameFor(target.record().resources()[0])
	child.Env = append(child.Environ(), heldVariable+"="+held, runMark(record.ID))
	killRest := process.Lead(child, command.OnTerminal)
	err := child.Run()
	if child.ProcessState == nil {
		return 0, err
	}
	code := process.ExitCode(child.ProcessState)
	if code != 0 || ctx.Err() != nil {
		// What it left running would write over the rollback.
		killRest()
		process.KillMarked(runMark(record.ID))
	}
	return code, nil
}

// runMark returns the environment entry that marks every process of a command under `snapshot run`, so that they can be found and ended.
func runMark(id string) string { return "EGG_CHECKPOINT_SNAPSHOT=" + id }
