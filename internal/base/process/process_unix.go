//go:build unix

// Package process starts children that end with us, or that outlive us.
package process

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Detach lets a child outlive us and our terminal.
func Detach(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// Confine gives a child a session of its own: ssh then has no terminal to prompt on,
// and one signal stops the child with all its helpers.
func Confine(command *exec.Cmd) {
	Detach(command)
	dieWithParent(command.SysProcAttr)
	command.Cancel = func() error {
		// Git removes its lock files on SIGTERM. One left in a user's store would block every later write.
		group := -command.Process.Pid
		err := syscall.Kill(group, syscall.SIGTERM)
		for deadline := time.Now().Add(500 * time.Millisecond); syscall.Kill(group, 0) == nil && time.Now().Before(deadline); {
			time.Sleep(2 * time.Millisecond)
		}
		_ = syscall.Kill(group, syscall.SIGKILL)
		return err
	}
}

// Lead puts a child in a process group of its own, which gets SIGTERM when the command is cancelled and SIGKILL from killRest.
// A child on our terminal stays in our group, or it could not read there; then only the child gets the signals.
func Lead(command *exec.Cmd, onTerminal bool) (killRest func()) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: !onTerminal}
	dieWithParent(command.SysProcAttr)
	signal := func(signal syscall.Signal) error {
		if onTerminal {
			return command.Process.Signal(signal)
		}
		return syscall.Kill(-command.Process.Pid, signal)
	}
	command.Cancel = func() error { return signal(syscall.SIGTERM) }
	return func() { _ = signal(syscall.SIGKILL) }
}

// ExitCode returns the code that a shell would give: 128 plus the signal's number, if a signal ended the child.
func ExitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
