// Package pi reads the sessions of Pi.
package pi

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/config"
)

// Agent is Pi.
type Agent struct{ agent.Finder }

// New returns an Agent for one capture.
func New() *Agent { return &Agent{agent.Finder{Layout: layout{}}} }

// Name implements agent.Agent.
func (*Agent) Name() string { return "pi" }

// home is Pi's own folder.
func home() string {
	folder, _ := filepath.Abs(config.ExpandHome(cmp.Or(os.Getenv("PI_CODING_AGENT_DIR"), "~/.pi/agent")))
	return folder
}

// layout's root is the one file of a session.
type layout struct{}

func (layout) Roots() (roots []string, folder string) {
	folder = config.ExpandHome(cmp.Or(os.Getenv("PI_CODING_AGENT_SESSION_DIR"), filepath.Join(home(), "sessions")))
	// Extensions keep their subagents' sessions in folders below the project's.
	const depth = 4
	return agent.Under(folder, depth, isLines), folder
}

func (layout) RootOf(file string) string { return file }

func (layout) Files(root string) []string { return []string{root} }

func isLines(name string) bool { return strings.HasSuffix(name, ".jsonl") }

func (layout) Head(file string, peek agent.Peek) (agent.Head, error) {
	if !isLines(file) {
		return agent.Head{}, agent.ErrForeign
	}
	opening, err := peek()
	if err != nil {
		return agent.Head{}, err
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(opening), []byte("\n"))
	header := jsonl.Parse[entry](first)
	if header == nil || header.Type != "session" || header.ID == "" {
		return agent.Head{}, agent.ErrForeign
	}
	return agent.Head{ID: header.ID, Folder: header.Folder}, nil
}

func (layout) IsTalk(text []byte) bool {
	e := jsonl.Parse[entry](text)
	return e != nil && e.Type == "message"
}
