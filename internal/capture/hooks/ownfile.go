package hooks

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"os"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/output"
)

// writeOwnFile is for a program that reads every file in a folder, so that a repository's hooks have one to themselves.
func (p Program) writeOwnFile(top string, command func(event string) string) (changed []string, err error) {
	path := p.file(top)
	if p.installed(top, Recall) != command(Recall) {
		changed = append(changed, Recall)
	}
	if command(SessionEnd) == "" {
		return append(changed, SessionEnd), os.Remove(path)
	}
	content, err := p.render(command(SessionStart), command(SessionEnd), command(Recall))
	if err != nil || string(content) == contentOf(path) {
		return nil, err
	}
	return append(changed, SessionEnd), disk.Edit(path, content, disk.FileMode)
}

func copilotHooks(start, end, recall string) ([]byte, error) {
	type hook struct {
		Type    string `json:"type"`
		Matcher string `json:"matcher,omitzero"`
		Command string `json:"bash"`
	}
	type events struct {
		End     []hook `json:"sessionEnd"`
		Start   []hook `json:"sessionStart,omitzero"`
		Command []hook `json:"postToolUse,omitzero"`
	}
	hooks := events{Start: []hook{{"command", "", start}}, End: []hook{{"command", "", end}}}
	if recall != "" {
		hooks.Start, hooks.Command = []hook{{"command", "", recall}}, []hook{{"command", "bash", recall}}
	}
	compact, err := output.Marshal(struct {
		Version int    `json:"version"`
		Hooks   events `json:"hooks"`
	}{1, hooks})
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, bytes.TrimSpace(compact), "", "  ")
	return append(indented.Bytes(), '\n'), err
}

//go:embed opencode.js
var pluginTemplate []byte

func openCodePlugin(start, end, recall string) ([]byte, error) {
	commands, err := output.Marshal(struct {
		Start  string `json:"start"`
		End    string `json:"end"`
		Recall string `json:"recall"`
	}{start, end, recall})
	return bytes.Replace(pluginTemplate, []byte("COMMANDS"), bytes.TrimSpace(commands), 1), err
}
