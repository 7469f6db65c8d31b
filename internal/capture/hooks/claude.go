// Package hooks adds our lines to Claude Code's settings and to git's post-commit hook,
// and takes them out again. All else in those files is kept as it is.
package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/output"
)

// The events, as `capture hook` takes them.
const (
	SessionEnd = "session-end"
	PostCommit = "post-commit"
	// Recall is any event that recall may answer. Warm is no hook: the others start it, to fill the cache that recall reads.
	Recall = "recall"
	Warm   = "warm"
)

// Outcomes of a Change.
const (
	Installed   = "installed"
	Removed     = "removed"
	Unchanged   = "unchanged"
	Unavailable = "unavailable"
)

// Change is what happened to one hook.
type Change struct {
	Hook    string           `json:"hook"`
	Outcome string           `json:"outcome"`
	Path    checkpoint.Label `json:"path"`
	// Why explains an Unavailable hook.
	Why checkpoint.Label `json:"why"`
}

// Command returns the shell line for an event's hook. The line succeeds whatever happens, even once the program is gone.
func Command(program, event string, flags []string) string {
	words := slices.Concat([]string{filepath.ToSlash(program), "capture", "hook", event}, flags)
	for i, word := range words {
		words[i] = checkpoint.ShellWord(word)
	}
	return strings.Join(words, " ") + " || true"
}

// claudeSettings is the part of the file that leads to our hook.
type claudeSettings struct {
	Hooks map[string]json.RawMessage `json:"hooks"`
}

type hookGroup struct {
	Matcher string        `json:"matcher,omitzero"`
	Hooks   []commandHook `json:"hooks"`
}

type commandHook struct {
	Type    string `json:"type"`
	Command string `json:"command"`
}

// claudeHook is the place of one of our hooks: Claude Code's name for the event, ours, and the tools that it is for.
type claudeHook struct{ list, event, matcher string }

func (h claudeHook) pointer() string { return "/hooks/" + h.list }

var (
	endHook     = claudeHook{list: "SessionEnd", event: SessionEnd}
	recallHooks = []claudeHook{{"SessionStart", Recall, ""}, {"PostToolUse", Recall, "Bash"}, {"PostToolUseFailure", Recall, "Bash"}}
)

// SetClaude makes command the checkout's one hook for the end of a session. With "", it removes ours.
// The file is the one for personal settings, so that nobody who clones the repository is recorded.
func SetClaude(top, command string) (Change, error) { return setClaudeHook(top, endHook, command) }

// SetClaudeRecall is SetClaude for the hooks of recall. A command that fails behind a pipe exits with 0, so both outcomes have one.
func SetClaudeRecall(top, command string) (change Change, err error) {
	for i, hook := range recallHooks {
		one, err := setClaudeHook(top, hook, command)
		if err != nil {
			return one, err
		}
		if i == 0 || one.Outcome != Unchanged {
			change = one
		}
	}
	return change, nil
}

func setClaudeHook(top string, hook claudeHook, command string) (Change, error) {
	path := filepath.Join(top, ".claude", "settings.local.json")
	change := Change{Hook: hook.event, Outcome: Unchanged, Path: checkpoint.Label(path)}
	before, err := disk.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(before)) == 0 {
		before, err = []byte("{\n}\n"), nil
	}
	var after []byte
	if err == nil {
		after, err = withHook(slices.Clone(before), hook, command)
	}
	switch {
	case err != nil:
		return change, fault.WithNext(fmt.Errorf("cannot change %s: %w", path, err), "Correct that file, which was left as it is.")
	case after == nil:
		return change, nil
	case command != "":
		change.Outcome = Installed
	default:
		change.Outcome = Removed
	}
	nothingLeft := strings.Join(strings.Fields(string(after)), "") == "{}"
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && nothingLeft {
		err := os.Remove(path)
		// The folder goes only if it is empty.
		_ = os.Remove(filepath.Dir(path))
		return change, err
	}
	return change, disk.Edit(path, after, disk.FileMode)
}

// withHook returns the settings with command as our only hook, or with none of ours for "". It returns nil if nothing changes.
func withHook(content []byte, hook claudeHook, command string) ([]byte, error) {
	file, err := hujson.Parse(content)
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if !file.IsStandard() {
		return nil, errors.New("it has a comment or a trailing comma, which JSON does not allow")
	}
	var settings claudeSettings
	if err := checkpoint.Decode(content, &settings); err != nil {
		return nil, err
	}
	var groups []hookGroup
	if list := settings.Hooks[hook.list]; list != nil {
		err = checkpoint.Decode(list, &groups)
	}
	if err != nil {
		return nil, fmt.Errorf("in hooks.%s: %w", hook.list, err)
	}
	ours, current := findOurs(groups, hook, command)
	if current {
		return nil, nil
	}
	for _, pointer := range slices.Backward(ours) {
		if err := file.Patch(fmt.Appendf(nil, `[{"op":"remove","path":%q}]`, pointer)); err != nil {
			return nil, err
		}
	}
	if command == "" {
		err = removeEmpty(&file, hook.pointer(), "/hooks")
	} else {
		err = addOurs(&file, hook, settings.Hooks != nil, groups != nil, command)
	}
	return file.Pack(), err
}

// findOurs returns the JSON pointers of our hooks, and whether the file already has just the one that command calls for.
func findOurs(groups []hookGroup, place claudeHook, command string) (pointers []string, current bool) {
	current = command == ""
	for g, group := range groups {
		for h, hook := range group.Hooks {
			if !strings.Contains(hook.Command, " capture hook "+place.event) {
				continue
			}
			pointer := fmt.Sprintf("%s/%d", place.pointer(), g)
			if len(group.Hooks) > 1 {
				pointer += fmt.Sprintf("/hooks/%d", h)
			}
			pointers, current = append(pointers, pointer), len(pointers) == 0 && hook.Command == command
		}
	}
	return pointers, current
}

func addOurs(file *hujson.Value, hook claudeHook, hasHooks, hasList bool, command string) error {
	group, err := output.Marshal(hookGroup{hook.matcher, []commandHook{{"command", command}}})
	if err != nil {
		return err
	}
	pointer, value := hook.pointer()+"/-", string(group)
	if !hasHooks {
		pointer, value = "/hooks", `{"`+hook.list+`":[`+value+`]}`
	} else if !hasList {
		pointer, value = hook.pointer(), "["+value+"]"
	}
	var indented bytes.Buffer
	indent := strings.Repeat("  ", strings.Count(pointer, "/"))
	if err := json.Indent(&indented, []byte(value), indent, "  "); err != nil {
		return err
	}
	if err := file.Patch(fmt.Appendf(nil, `[{"op":"add","path":%q,"value":%s}]`, pointer, indented.Bytes())); err != nil {
		return err
	}
	// The library puts a new member on the line of the one before it.
	switch parent := file.Find(pointer[:strings.LastIndexByte(pointer, '/')]).Value.(type) {
	case *hujson.Object:
		if last := &parent.Members[len(parent.Members)-1]; len(last.Name.BeforeExtra) == 0 {
			last.Name.BeforeExtra, last.Value.BeforeExtra = hujson.Extra("\n"+indent), hujson.Extra(" ")
		}
	case *hujson.Array:
		parent.Elements[len(parent.Elements)-1].BeforeExtra = hujson.Extra("\n" + indent)
	}
	return nil
}

func removeEmpty(file *hujson.Value, pointers ...string) error {
	for _, pointer := range pointers {
		value := file.Find(pointer).Clone()
		value.Minimize()
		if len(value.Pack()) > len("{}") {
			return nil
		}
		if err := file.Patch(fmt.Appendf(nil, `[{"op":"remove","path":%q}]`, pointer)); err != nil {
			return err
		}
	}
	return nil
}
