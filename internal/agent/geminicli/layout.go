// Package geminicli reads the chats of Gemini CLI.
package geminicli

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/text"
)

// Agent is Gemini CLI.
type Agent struct {
	agent.Finder
	layout layout
}

// New returns an Agent for one capture.
func New() *Agent {
	f := &Agent{}
	f.Layout = &f.layout
	return f
}

// Name implements agent.Agent.
func (*Agent) Name() string { return "gemini-cli" }

// OfCheckout implements agent.Agent.
func (f *Agent) OfCheckout(top string, since time.Time) ([]agent.Transcript, string) {
	f.layout.asked.Do(func() { f.layout.worktrees = sync.OnceValue(func() []string { return agent.Worktrees(top) }) })
	return f.Finder.OfCheckout(top, since)
}

// Home is Gemini CLI's own folder.
func Home() string {
	home, _ := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), config.Home()), ".gemini"))
	return home
}

// layout's root is the folder of one project's chats.
type layout struct {
	// worktrees lists those of the repository that is asked about: older versions name a project only by the hash of its folder.
	worktrees func() []string
	asked     sync.Once
}

const chatsFolder = "chats"

func hashOf(folder string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(folder))) }

// Roots takes in ~/.cache/.gemini, which is where Gemini CLI may write in its sandbox on macOS.
func (*layout) Roots() (roots []string, folder string) {
	folder = filepath.Join(Home(), "tmp")
	for _, all := range []string{folder, filepath.Join(filepath.Dir(Home()), ".cache", ".gemini", "tmp")} {
		projects, _ := os.ReadDir(all)
		for _, project := range projects {
			roots = append(roots, filepath.Join(all, project.Name(), chatsFolder))
		}
	}
	return roots, folder
}

func (*layout) RootOf(file string) string {
	if above := filepath.Dir(filepath.Dir(file)); filepath.Base(above) == chatsFolder {
		return above
	}
	return filepath.Dir(file)
}

func (*layout) Files(root string) []string {
	if filepath.Base(root) == chatsFolder {
		return agent.Under(root, 1, isChat)
	}
	return agent.Under(root, 0, isChat)
}

func isChat(name string) bool { return strings.HasSuffix(name, ".jsonl") || isDocument(name) }

// isDocument tells the older layout, which is one JSON object, from a log of changes.
func isDocument(name string) bool { return strings.HasSuffix(name, ".json") }

// header matches the start of a chat in either layout.
var header = text.LazyRegexp(`^\s*\{\s*"sessionId"\s*:\s*"([^"]+)"\s*,\s*"projectHash"\s*:\s*"([^"]*)"`)

func (l *layout) Head(file string, peek agent.Peek) (head agent.Head, err error) {
	if !isChat(file) {
		return head, agent.ErrForeign
	}
	opening, err := peek()
	if err != nil {
		return head, err
	}
	root := l.RootOf(file)
	var hash string
	if found := header().FindSubmatch(opening); found != nil {
		head.ID, hash = string(found[1]), string(found[2])
	} else if filepath.Base(root) == chatsFolder && len(bytes.TrimSpace(opening)) > 0 {
		head.ID, hash = idOfDamaged(file), filepath.Base(filepath.Dir(root))
	} else {
		return head, agent.ErrForeign
	}
	if filepath.Dir(file) != root {
		head.Parent = filepath.Base(filepath.Dir(file))
	}
	head.Folder = l.folderOf(filepath.Dir(root), hash)
	return head, nil
}

// idOfDamaged names a chat whose header is not as it is written: by an id anywhere in it, else by its file.
func idOfDamaged(file string) (id string) {
	field := regexp.MustCompile(`"sessionId"\s*:\s*"([^"]+)"`)
	_ = jsonl.Each(file, jsonl.StartBytes, func(text []byte) error {
		if found := field.FindSubmatch(text); found != nil {
			id = string(found[1])
			return jsonl.ErrStop
		}
		return nil
	})
	return cmp.Or(id, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
}

// folderOf returns the folder that a project stands for, or "".
func (l *layout) folderOf(project, hash string) string {
	marker, _ := disk.ReadText(filepath.Join(project, ".project_root"))
	if folder := strings.TrimSpace(string(marker)); folder != "" {
		return folder
	}
	if l.worktrees != nil {
		if at := slices.IndexFunc(l.worktrees(), func(top string) bool { return hashOf(top) == hash }); at >= 0 {
			return l.worktrees()[at]
		}
	}
	var registry struct {
		Projects map[string]string `json:"projects"`
	}
	content, _ := disk.ReadText(filepath.Join(project, "..", "..", "projects.json"))
	_ = checkpoint.Decode(content, &registry)
	for folder, name := range registry.Projects {
		if name == filepath.Base(project) || hashOf(folder) == hash {
			return folder
		}
	}
	return ""
}

func (*layout) IsTalk(text []byte) bool {
	r := jsonl.Parse[record](text)
	return r != nil && (r.Type == "user" || r.Type == "gemini")
}
