// Package process starts children that end with us, or that outlive us.
package process

import (
	"os"
	"os/exec"
	"syscall"
)

// Detach lets a child outlive us and our console.
func Detach(command *exec.Cmd) {
	const detachedProcess = 0x8
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP | detachedProcess}
}

// Confine keeps the console's Ctrl-C from reaching a child before we have handled it.
func Confine(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Lead does nothing on Windows, where it cannot reach a child's own children.
func Lead(*exec.Cmd, bool) (killRest func()) { return func() {} }

// ExitCode is the child's exit code.
func ExitCode(state *os.ProcessState) int { return state.ExitCode() }

// KillMarked does nothing on Windows, where it cannot read the environment of other processes.
func KillMarked(string) {}
