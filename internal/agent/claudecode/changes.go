package claudecode

import (
	"cmp"
	"os"
	"path/filepath"

	"egg-checkpoint/internal/agent"
)

// Orphans implements agent.Agent. A project's sessions share their folder, so one that still has it speaks for all.
func (*Agent) Orphans() (orphans []agent.Orphan) {
	projects, _ := os.ReadDir(projectsFolder())
	for _, project := range projects {
		dir := filepath.Join(projectsFolder(), project.Name())
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.IsDir() || !isLines(entry.Name()) || isPart(entry.Name()) {
				continue
			}
			orphan := agent.Orphan{Path: filepath.Join(dir, entry.Name())}
			folder, _ := firstOf(orphan.Path, func(l *line) string {
				orphan.Branch = l.Branch
				return l.Folder
			})
			if _, err := os.Stat(folder); err == nil {
				break
			}
			if folder != "" && orphan.Branch != "" {
				orphan.Folder = folder
				orphans = append(orphans, orphan)
			}
		}
	}
	return orphans
}

// Stamp implements agent.Agent. It covers the session's subagents too, and its long outputs.
func (f *Agent) Stamp(path string) string {
	session, _ := firstOf(path, func(l *line) string { return l.SessionID })
	session = cmp.Or(session, stem(path))
	files := append([]string{path}, f.partsOf(path, session, true)...)
	files = append(files, sideCallsOf(path, session)...)
	outputs := filepath.Join(filepath.Dir(path), session, "tool-results")
	if _, err := os.Stat(outputs); err == nil {
		files = append(files, outputs)
	}
	return agent.StampFiles(files...)
}
