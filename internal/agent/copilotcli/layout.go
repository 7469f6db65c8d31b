// Package copilotcli reads the event logs of GitHub Copilot CLI.
package copilotcli

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/config"
)

// Agent is Copilot CLI.
type Agent struct{ agent.Finder }

// New returns an Agent for one capture.
func New() *Agent { return &Agent{agent.Finder{Layout: layout{}}} }

// Name implements agent.Agent.
func (*Agent) Name() string { return "copilot-cli" }

// Home is Copilot CLI's own folder.
func Home() string {
	home, _ := filepath.Abs(cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(config.Home(), ".copilot")))
	return home
}

const (
	stateFolder = "session-state"
	eventsFile  = "events.jsonl"
)

// layout's root is the one file of a session.
type layout struct{}

func (layout) Roots() (roots []string, folder string) {
	folder = filepath.Join(Home(), stateFolder)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		// Older versions have no folder for a session.
		if strings.HasSuffix(entry.Name(), ".jsonl") {
			roots = append(roots, filepath.Join(folder, entry.Name()))
		} else if !entry.Type().IsRegular() {
			roots = append(roots, filepath.Join(folder, entry.Name(), eventsFile))
		}
	}
	return roots, folder
}

func (layout) RootOf(file string) string { return file }

func (layout) Files(root string) []string { return []string{root} }

func (layout) Head(file string, peek agent.Peek) (head agent.Head, err error) {
	if !strings.HasSuffix(file, ".jsonl") {
		return head, agent.ErrForeign
	}
	opening, err := peek()
	if err != nil {
		return head, err
	}
	beside := workspaceOf(file)
	if !bytes.Contains(opening, []byte(`"session.start"`)) && beside.ID == "" {
		return head, agent.ErrForeign
	}
	first, _, _ := bytes.Cut(opening, []byte("\n"))
	var start data
	if e := parseEvent(first); e != nil && e.Type == "session.start" {
		start = *cmp.Or(jsonl.Parse[data](e.Data), &start)
	}
	head = agent.Head{
		ID:     cmp.Or(beside.ID, start.SessionID),
		Folder: cmp.Or(start.Context.Folder, beside.Folder),
		Branch: cmp.Or(start.Context.Branch, beside.Branch),

		Repository: agent.RepositoryAt(start.Context.Origin, start.Context.Commit),
	}
	if head.ID == "" {
		return head, agent.ErrForeign
	}
	return head, nil
}

// workspace is the file beside a session's events.
type workspace struct {
	ID      string `yaml:"id"`
	Folder  string `yaml:"cwd"`
	Branch  string `yaml:"branch"`
	Name    string `yaml:"name"`
	Summary string `yaml:"summary"`
}

// workspaceOf is empty if the file is missing or damaged: all that matters in it is in the events too.
func workspaceOf(events string) (w workspace) {
	if filepath.Base(events) == eventsFile {
		content, _ := disk.ReadText(filepath.Join(filepath.Dir(events), "workspace.yaml"))
		_ = yaml.Unmarshal(content, &w)
	}
	return w
}

func (layout) IsTalk(text []byte) bool {
	e := parseEvent(text)
	return e != nil && (e.Type == "user.message" || e.Type == "assistant.message")
}
