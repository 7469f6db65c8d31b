package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/output"
)

// hookSettings is the part of a program's settings that leads to our hooks. Every program with slots has this shape.
type hookSettings struct {
	Hooks map[string]json.RawMessage `json:"hooks"`
}

type hookGroup struct {
	Matcher string        `json:"matcher,omitzero"`
	Hooks   []commandHook `json:"hooks"`
}

type commandHook struct {
	Type    string  `json:"type"`
	Command string  `json:"command"`
	Timeout float64 `json:"timeout,omitzero"`
}

// settingsHook is what a slot should hold: a command, or "" for nothing. A command that has mark in it is ours.
type settingsHook struct {
	agent.Slot
	command, mark  string
	allowsComments bool
}

func (h settingsHook) pointer() string { return "/hooks/" + h.List }

// editSettings sets all the hooks in a file or none, and returns the events whose hooks changed. A file that is left empty is removed.
func editSettings(path string, hooks []settingsHook) (changed []string, err error) {
	content, err := disk.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(content)) == 0 {
		content, err = []byte("{\n}\n"), nil
	}
	if err != nil {
		return nil, err
	}
	for _, hook := range hooks {
		after, err := withHook(slices.Clone(content), hook)
		if err != nil {
			return nil, err
		}
		if after != nil {
			content, changed = after, append(changed, hook.Event)
		}
	}
	if len(changed) == 0 {
		return nil, nil
	}
	info, err := os.Lstat(path)
	if err == nil && info.Mode().IsRegular() && strings.Join(strings.Fields(string(content)), "") == "{}" {
		return changed, os.Remove(path)
	}
	asSaved, _ := os.ReadFile(path)
	if bytes.Contains(asSaved, []byte("\r\n")) {
		content = bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))
	}
	return changed, disk.Edit(path, content, disk.FileMode)
}

// withHook returns the settings with hook as our only one in its list, or with none of ours there. It returns nil if nothing changes.
func withHook(content []byte, hook settingsHook) ([]byte, error) {
	file, err := hujson.Parse(content)
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if !file.IsStandard() && !hook.allowsComments {
		return nil, errors.New("it has a comment or a trailing comma, which JSON does not allow")
	}
	plain := file.Clone()
	plain.Standardize()
	var settings hookSettings
	err = checkpoint.Decode(plain.Pack(), &settings)
	if err != nil {
		return nil, err
	}
	var groups []hookGroup
	if list := settings.Hooks[hook.List]; list != nil {
		err = checkpoint.Decode(list, &groups)
	}
	if err != nil {
		return nil, fmt.Errorf("in hooks.%s: %w", hook.List, err)
	}
	ours, current := findOurs(groups, hook)
	if current {
		return nil, nil
	}
	for _, pointer := range slices.Backward(ours) {
		if err := file.Patch(fmt.Appendf(nil, `[{"op":"remove","path":%q}]`, pointer)); err != nil {
			return nil, err
		}
	}
	if hook.command == "" {
		err = removeEmpty(&file, hook.pointer(), "/hooks")
	} else {
		err = addOurs(&file, hook, settings.Hooks != nil, groups != nil)
	}
	return file.Pack(), err
}

// findOurs returns the JSON pointers of our hooks, and whether the file already has just the one that is called for.
func findOurs(groups []hookGroup, place settingsHook) (pointers []string, current bool) {
	current = place.command == ""
	for g, group := range groups {
		for h, hook := range group.Hooks {
			if !strings.Contains(hook.Command, place.mark) {
				continue
			}
			pointer := fmt.Sprintf("%s/%d", place.pointer(), g)
			if len(group.Hooks) > 1 {
				pointer += fmt.Sprintf("/hooks/%d", h)
			}
			pointers, current = append(pointers, pointer), len(pointers) == 0 && hook.Command == place.command
		}
	}
	return pointers, current
}

func addOurs(file *hujson.Value, hook settingsHook, hasHooks, hasList bool) error {
	group, err := output.Marshal(hookGroup{hook.Matcher, []commandHook{{"command", hook.command, hook.Timeout}}})
	if err != nil {
		return err
	}
	pointer, value := hook.pointer()+"/-", string(group)
	if !hasHooks {
		pointer, value = "/hooks", `{"`+hook.List+`":[`+value+`]}`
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
		if !isEmpty(file.Find(pointer).Value) {
			return nil
		}
		if err := file.Patch(fmt.Appendf(nil, `[{"op":"remove","path":%q}]`, pointer)); err != nil {
			return err
		}
	}
	return nil
}

// isEmpty is false for an object or an array that holds only a comment.
func isEmpty(value hujson.ValueTrimmed) bool {
	return len(bytes.Join(bytes.Fields(hujson.Value{Value: value}.Pack()), nil)) <= len("{}")
}
