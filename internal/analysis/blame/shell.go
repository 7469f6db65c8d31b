package blame

import "egg-checkpoint/internal/shell"

// ShellWrites is shell.Writes, under the name that capture knows.
func ShellWrites(command string) []shell.Write { return shell.Writes(command) }

// ShellRemovals is shell.Removals, under the name that capture knows.
func ShellRemovals(command string) []string { return shell.Removals(command) }
