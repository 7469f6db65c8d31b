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

// KillMarked ends every other process that has an entry in its environment, whichever group or session it has moved to.
func KillMarked(entry string) {
	// One may start another while we look, so we look again until none is left.
	for round, found := 0, true; found && round < 100; round++ {
		found = false
		environments, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, path := range environments {
			environment, _ := os.ReadFile(path)
			if pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path))); pid != os.Getpid() && slices.Contains(strings.Split(string(environment), "\x00"), entry) {
				found = syscall.Kill(pid, syscall.SIGKILL) == nil || found
			}
		}
	}
}
