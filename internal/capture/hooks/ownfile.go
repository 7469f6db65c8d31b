package hooks

import (
	"os"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/disk"
)

// writeOwnFile is for a program that reads every file in a folder, so that a repository's hooks have one to themselves.
func (p Program) writeOwnFile(top string, command func(event string) string) (changed []string, err error) {
	path := p.File(top)
	if p.installed(top, agent.Recall) != command(agent.Recall) {
		changed = append(changed, agent.Recall)
	}
	if command(agent.SessionEnd) == "" {
		return append(changed, agent.SessionEnd), os.Remove(path)
	}
	content, err := p.Render(agent.Commands{Start: command(agent.SessionStart), End: command(agent.SessionEnd), Recall: command(agent.Recall)})
	if err != nil || string(content) == contentOf(path) {
		return nil, err
	}
	return append(changed, agent.SessionEnd), disk.Edit(path, content, disk.FileMode)
}
