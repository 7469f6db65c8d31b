package hooks

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/capture/agent/claudecode"
	"egg-checkpoint/internal/capture/agent/codex"
	"egg-checkpoint/internal/capture/agent/copilotcli"
	"egg-checkpoint/internal/capture/agent/geminicli"
	"egg-checkpoint/internal/capture/agent/opencode"
	"egg-checkpoint/internal/config"
)

// Program is an agent's program, and where it takes its hooks.
//
// Only Claude Code has a file for one person's settings in one checkout. The others' files in a checkout are the team's,
// so their hooks go into the user's own settings, and name the one repository that they are for.
type Program struct {
	Name string
	// Trust says what the user must do before the program runs a new hook.
	Trust string

	executable, home string
	file             func(top string) string
	// slots are our places in a file that is shared with others. render makes a file that is all ours.
	slots  []slot
	render func(start, end, recall string) ([]byte, error)
}

// Programs lists those that can be set up.
func Programs() []Program {
	return []Program{{
		Name: checkpoint.ClaudeCode, executable: "claude", home: claudecode.Home(),
		file: func(top string) string { return filepath.Join(top, ".claude", "settings.local.json") },
		// A command that fails behind a pipe exits with 0, so both outcomes have a hook.
		slots: []slot{endSlot, startSlot, briefSlot, after("PostToolUse", "Bash"), after("PostToolUseFailure", "Bash")},
	}, {
		Name: codex.Program, executable: "codex", home: codex.Home(),
		Trust: "Codex skips a new or changed hook until you trust it: start `codex`, and review it under /hooks.",
		file:  func(string) string { return filepath.Join(codex.Home(), "hooks.json") },
		// Codex stops the hook for a session's end after one second, unless it asks for more. Three is the most.
		slots: []slot{{list: "SessionEnd", event: SessionEnd, timeout: 3}, startSlot, briefSlot, after("PostToolUse", "Bash")},
	}, {
		Name: geminicli.Program, executable: "gemini", home: geminicli.Home(),
		file:  func(string) string { return filepath.Join(geminicli.Home(), "settings.json") },
		slots: []slot{endSlot, startSlot, briefSlot, after("AfterTool", "run_shell_command")},
	}, {
		Name: opencode.Program, executable: "opencode", home: opencode.Home(),
		file:   func(top string) string { return filepath.Join(openCodeSettings(), "plugins", ownName(top)+".js") },
		render: openCodePlugin,
	}, {
		Name: copilotcli.Program, executable: "copilot", home: copilotcli.Home(),
		file:   func(top string) string { return filepath.Join(copilotcli.Home(), "hooks", ownName(top)+".json") },
		render: copilotHooks,
	}}
}

var (
	endSlot   = slot{list: "SessionEnd", event: SessionEnd}
	startSlot = slot{list: "SessionStart", event: SessionStart}
	briefSlot = slot{list: "SessionStart", event: Recall}
)

func after(list, tool string) slot { return slot{list: list, event: Recall, matcher: tool} }

func openCodeSettings() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(config.Home(), ".config")), "opencode")
}

func ownName(top string) string { return "egg-checkpoint-" + disk.NameFor(config.MainCheckout(top)) }

// IsPresent reports whether the program is on the PATH, has been used, or has our hooks for a checkout.
func (p Program) IsPresent(top string) bool {
	_, err := exec.LookPath(p.executable)
	return err == nil || exists(p.home) || exists(filepath.Dir(p.file(top))) || p.Name == opencode.Program && exists(openCodeSettings())
}

// Present lists the programs that are present. With none it gives Claude Code, whose hook lies in the checkout and can wait for it.
func Present(top string) []Program {
	present := slices.DeleteFunc(Programs(), func(p Program) bool { return !p.IsPresent(top) })
	if len(present) == 0 {
		return Programs()[:1]
	}
	return present
}

// InCheckout reports whether the program's hooks lie in the checkout, and not in the user's home.
func (p Program) InCheckout() bool { return p.Name == checkpoint.ClaudeCode }
