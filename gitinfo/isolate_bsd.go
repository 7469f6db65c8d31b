//go:build unix && !linux

package gitinfo

import "syscall"

// dieWithParent has no portable form outside Linux; an orphaned git ends when its pipes close.
func dieWithParent(*syscall.SysProcAttr) {}
