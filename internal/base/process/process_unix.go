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

// Lead makes a child the leader of a group, so that what it starts can be stopped with it, and asks it politely first.
// A child on our terminal must stay in our group, or it could not read there.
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

// ExitCode is the code that a shell would give: 128 and the signal, for a child that one ended.
func ExitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
