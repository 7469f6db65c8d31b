//go:build unix

package gitinfo

import (
	"os/exec"
	"syscall"
)

// isolate gives git a session of its own: ssh then has no terminal to prompt on,
// and one signal stops git with all its helpers.
func isolate(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	dieWithParent(command.SysProcAttr)
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
