//go:build unix

// Package process starts children that end with us, or that outlive us.
package process

import (
	"os/exec"
	"syscall"
)

// Detach lets a child outlive us and our terminal.
func Detach(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// Confine gives a child a session of its own: ssh then has no terminal to prompt on,
// and one signal stops the child with all its helpers.
func Confine(command *exec.Cmd) {
	Detach(command)
	dieWithParent(command.SysProcAttr)
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
