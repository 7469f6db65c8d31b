//go:build unix && !linux

package process

import "syscall"

// dieWithParent does nothing, because only Linux has a portable way. An orphan ends when its pipes close.
func dieWithParent(*syscall.SysProcAttr) {}

// KillMarked does nothing, because this system has no /proc to find processes in.
func KillMarked(string) {}
