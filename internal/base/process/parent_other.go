//go:build unix && !linux

package process

import "syscall"

// dieWithParent has no portable form outside Linux; an orphan ends when its pipes close.
func dieWithParent(*syscall.SysProcAttr) {}

// KillMarked has no way to find processes here.
func KillMarked(string) {}
