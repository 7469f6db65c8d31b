package process

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

// KillMarked kills every other process that has entry (NAME=value) in its environment.
// This finds a child's descendants even after they have left its group or session.
func KillMarked(entry string) {
	// One may start another while we look, so we look again until none is left.
	for round, found := 0, true; found && round < 100; round++ {
		found = false
		environments, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, path := range environments {
			environment, _ := os.ReadFile(path)
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			if pid == os.Getpid() || !slices.Contains(strings.Split(string(environment), "\x00"), entry) {
				continue
			}
			err := syscall.Kill(pid, syscall.SIGKILL)
			found = found || err == nil
		}
	}
}
