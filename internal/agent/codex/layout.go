// Package codex reads the rollouts of Codex.
package codex

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/text"
)

// Agent is Codex.
type Agent struct {
	agent.Finder
	// names has the names that people gave their sessions, by root.
	names sync.Map
}

// New returns an Agent for one capture.
func New() *Agent { return &Agent{Finder: agent.Finder{Layout: layout{}}} }

// Name implements agent.Agent.
func (*Agent) Name() string { return "codex" }

// Home is Codex's own folder.
func Home() string {
	home, _ := filepath.Abs(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(config.Home(), ".codex")))
	return home
}

// layout's root is Codex's folder, or any other folder that holds rollouts.
type layout struct{}

const (
	liveFolder    = "sessions"
	archiveFolder = "archived_sessions"
	// dateDepth is that of year/month/day.
	dateDepth = 3
)

func (layout) Roots() ([]string, string) { return []string{Home()}, filepath.Join(Home(), liveFolder) }

func (layout) RootOf(file string) string {
	dir := filepath.Dir(file)
	for range dateDepth + 1 {
		if name := filepath.Base(dir); name == liveFolder || name == archiveFolder {
			return filepath.Dir(dir)
		}
		dir = filepath.Dir(dir)
	}
	return filepath.Dir(file)
}

func (layout) Files(root string) []string {
	return slices.Concat(
		agent.Under(root, 0, isRollout),
		agent.Under(filepath.Join(root, liveFolder), dateDepth, isRollout),
		agent.Under(filepath.Join(root, archiveFolder), dateDepth, isRollout),
	)
}

func isLines(name string) bool { return strings.HasSuffix(strings.TrimSuffix(name, ".zst"), ".jsonl") }

func isRollout(name string) bool { return strings.HasPrefix(name, "rollout-") && isLines(name) }

// idInName finds the session's id. A later file of the same session has one more after it.
var idInName = text.LazyRegexp(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func (layout) Head(file string, peek agent.Peek) (head agent.Head, err error) {
	name := filepath.Base(file)
	if !isLines(name) {
		return head, agent.ErrForeign
	}
	if !isRollout(name) {
		opening, _ := peek()
		if !bytes.Contains(opening, []byte(`"session_meta"`)) {
			return head, agent.ErrForeign
		}
	}
	err = jsonl.Each(file, jsonl.StartBytes, func(text []byte) error {
		if l := parseLine(text); l != nil {
			l.describe(&head)
		}
		if head.Folder != "" {
			return jsonl.ErrStop
		}
		return nil
	})
	if err != nil {
		return head, err
	}
	if head.ID == "" && isRollout(name) {
		head.ID = idInName().FindString(name)
	}
	if head.ID == "" {
		return head, agent.ErrForeign
	}
	return head, nil
}

// describe adds what a line says of its file. Without a session_meta, the folder comes from the first turn.
func (l *line) describe(head *agent.Head) {
	switch l.Type {
	case "session_meta":
		if m := jsonl.Parse[meta](l.Payload); m != nil && head.ID == "" {
			*head = agent.Head{ID: m.ID, Parent: m.parent(), Folder: m.Folder, Branch: m.Git.Branch}
			head.Repository = agent.RepositoryAt(m.Git.Origin, m.Git.Commit)
		}
	case "turn_context":
		if turn := jsonl.Parse[turnSettings](l.Payload); turn != nil {
			head.Folder = turn.Folder
		}
	case "response_item":
		if said := jsonl.Parse[responseItem](l.Payload); said != nil {
			head.Folder = folderIn(said.Content.String())
		}
	}
}

// folderIn reads the note by which Codex tells the model where it is.
func folderIn(message string) string {
	if !strings.HasPrefix(message, "<environment_context>") {
		return ""
	}
	_, folder, found := strings.Cut(message, "<cwd>")
	if !found {
		_, folder, _ = strings.Cut(message, "Current working directory: ")
	}
	folder, _, _ = strings.Cut(folder, "\n")
	folder, _, _ = strings.Cut(folder, "</cwd>")
	return folder
}

// parent is the session that started this one as a subagent, if any did.
func (m *meta) parent() string {
	var source struct {
		Subagent jsontext.Value `json:"subagent"`
	}
	var kind struct {
		Spawn struct {
			Parent string `json:"parent_thread_id"`
		} `json:"thread_spawn"`
	}
	decodeIfObject(m.Source, &source)
	decodeIfObject(source.Subagent, &kind)
	return cmp.Or(m.Parent, kind.Spawn.Parent)
}

func (layout) IsTalk(text []byte) bool {
	l := parseLine(text)
	return l != nil && l.Type == "response_item"
}

// nameOf returns the name that a session was given, which Codex keeps apart from its rollout.
func (f *Agent) nameOf(session, rollout string) string {
	root := layout{}.RootOf(rollout)
	load, _ := f.names.LoadOrStore(root, sync.OnceValue(func() map[string]string { return namesIn(root) }))
	return load.(func() map[string]string)()[session]
}

func namesIn(root string) map[string]string {
	type entry struct {
		ID   string `json:"id"`
		Name string `json:"thread_name"`
	}
	names := map[string]string{}
	// Without the file, sessions are titled by their first request.
	_ = jsonl.Each(filepath.Join(root, "session_index.jsonl"), 0, func(text []byte) error {
		if named := jsonl.Parse[entry](text); named != nil {
			names[named.ID] = named.Name
		}
		return nil
	})
	return names
}
