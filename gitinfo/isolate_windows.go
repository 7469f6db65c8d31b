package gitinfo

import (
	"os/exec"
	"syscall"
)

// isolate keeps the console's Ctrl-C from reaching git before we have handled it.
func isolate(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
