package hooks

import (
	"os"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/disk"
)

// writeOwnFile is for a program that reads every file in a folder, so that a repository's hooks have one to themselves.
func (p Program) writeOwnFile(top string, command func(event string) string) (changed []string, err error) {
	path := p.File(top)
	for _, event := range []string{agent.Recall, agent.Verify} {
		if p.installed(top, event) != command(event) {
			changed = append(changed, event)
		}
	}
	if command(agent.SessionEnd) == "" {
		return append(changed, agent.SessionEnd), os.Remove(path)
	}
	content, err := p.Render(agent.Commands{
		Start: command(agent.SessionStart), End: command(agent.SessionEnd), Recall: command(agent.Recall), Verify: command(agent.Verify),
	})
	if err != nil || string(content) == contentOf(path) {
		return nil, err
	}
	return append(changed, agent.SessionEnd), disk.Edit(path, content, disk.FileMode)
}
