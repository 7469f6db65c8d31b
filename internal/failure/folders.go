package failure

import (
	"path"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// shellFolders has, for each of Claude Code's shells, the folder where a `cd` left it, or "" if that is not known.
// They stay there for later calls, which a subagent's shell and those of other agents do not.
type shellFolders map[string]string

// follow takes each call in order. It returns the folder of one that has no `cd` of its own, or "".
func (folders shellFolders) follow(call checkpoint.ToolCall, reader callReader) string {
	if call.Name != "Bash" && call.Name != "PowerShell" || call.Subagent {
		return ""
	}
	command := call.Subject()
	if !text.HasAny(command, []string{"cd ", "pushd", "popd", "-Location"}) {
		return folders[call.Name]
	}
	delete(folders, call.Name)
	output := string(call.Result)
	// A summary that lacks its end may lack the notice of a reset.
	mayBeElsewhere := strings.HasSuffix(output, "...") || text.HasAny(output, []string{"cwd was reset", "cd:", "Set-Location", "background"})
	if mayBeElsewhere || call.Outcome.ByPerson() || call.Outcome == checkpoint.NotRun {
		return ""
	}
	if folder := reader.parse(command).lastFolder; path.IsAbs(folder) || strings.Index(folder, ":") == len("C") {
		folders[call.Name] = fromTop(folder, reader.relative)
	}
	return ""
}

// inFolder returns steps as they would be written with a `cd` before them, or nothing if the folder is "".
func inFolder(folder string, steps []Invocation) (moved []Invocation) {
	if folder == "" {
		return nil
	}
	for _, step := range steps {
		moved = append(moved, Invocation{folder, step.Words})
	}
	return moved
}
