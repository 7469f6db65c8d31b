package hooks

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/testkit"
)

const ours = "new capture hook session-end || true"

// setEnd sets Claude Code's hook to ours, or with "" removes it.
func setEnd(top, command string) (Change, error) {
	executable, _, _ := strings.Cut(command, " ")
	changes, err := Programs()[0].Set(top, Setup{Executable: executable})
	if err != nil {
		return Change{}, err
	}
	return changes[0], nil
}

func settingsIn(top string) string { return filepath.Join(top, ".claude", "settings.local.json") }

func setClaude(t *testing.T, top, command, wantOutcome string) (content string) {
	t.Helper()
	change, err := setEnd(top, command)
	if err != nil || change.Outcome != wantOutcome {
		t.Fatalf("setting %q gives %+v, %v; want %s", command, change, err, wantOutcome)
	}
	data, _ := os.ReadFile(settingsIn(top))
	return string(data)
}

func TestSettingsThatWeMadeAreIndentedAndGoWithOurHook(t *testing.T) {
	top := t.TempDir()
	setClaude(t, top, "", Unchanged)
	want := `{
  "hooks": {
    "SessionEnd": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "new capture hook session-end || true"
          }
        ]
      }
    ],
    "SessionStart": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "new capture hook session-start || true"
          }
        ]
      }
    ]
  }
}
`
	if got := setClaude(t, top, ours, Installed); got != want {
		t.Errorf("got %s", got)
	}
	setClaude(t, top, ours, Unchanged)
	setClaude(t, top, "", Removed)
	if left := testkit.Must(os.ReadDir(top)); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestOnlyOurHookChanges(t *testing.T) {
	fill := strings.NewReplacer(
		"OURS", `{"hooks":[{"type":"command","command":"`+ours+`"}]}`,
		"START", `"SessionStart":[{"hooks":[{"type":"command","command":"new capture hook session-start || true"}]}]`,
		"OLD", `{"command":"old capture hook session-end"}`,
		"THEIRS", `{"command":"theirs"}`,
	).Replace
	unspaced := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for _, c := range []struct{ before, installed, removed string }{
		{`{"z":1.0,"a":2}`, `{"z":1.0,"a":2,"hooks":{"SessionEnd":[OURS],START}}`, `{"z":1.0,"a":2}`},
		{`{"hooks":{"Stop":[]}}`, `{"hooks":{"Stop":[],"SessionEnd":[OURS],START}}`, `{"hooks":{"Stop":[]}}`},
		{
			`{"hooks":{"SessionEnd":[{"hooks":[OLD,THEIRS]}]}}`,
			`{"hooks":{"SessionEnd":[{"hooks":[THEIRS]},OURS],START}}`,
			`{"hooks":{"SessionEnd":[{"hooks":[THEIRS]}]}}`,
		},
		{
			`{"hooks":{"SessionEnd":[{"hooks":[OLD]},{"hooks":[THEIRS]},OURS]}}`,
			`{"hooks":{"SessionEnd":[{"hooks":[THEIRS]},OURS],START}}`,
			`{"hooks":{"SessionEnd":[{"hooks":[THEIRS]}]}}`,
		},
	} {
		top := t.TempDir()
		testkit.WriteFile(t, settingsIn(top), fill(c.before))
		if got := setClaude(t, top, ours, Installed); unspaced(got) != unspaced(fill(c.installed)) {
			t.Errorf("installing in %s gives %s", c.before, got)
		}
		if got := setClaude(t, top, "", Removed); unspaced(got) != unspaced(fill(c.removed)) {
			t.Errorf("removing from %s gives %s", c.before, got)
		}
	}
}

func TestSettingsAsEditorsSaveThemAreAccepted(t *testing.T) {
	for _, content := range []string{" \n", "\ufeff{\r\n}\r\n"} {
		top := t.TempDir()
		testkit.WriteFile(t, settingsIn(top), content)
		if got := setClaude(t, top, ours, Installed); !strings.Contains(got, ours) {
			t.Errorf("%q becomes %s", content, got)
		}
	}
}

func TestSettingsThatCannotBeReadAreLeftAsTheyAre(t *testing.T) {
	for content, cause := range map[string]string{`{"a":`: "not valid JSON", `{"a":1,}`: "trailing comma", `{"hooks":[]}`: "hooks"} {
		top := t.TempDir()
		testkit.WriteFile(t, settingsIn(top), content)
		_, err := setEnd(top, ours)
		if err == nil || !strings.Contains(err.Error(), cause) || string(testkit.Must(os.ReadFile(settingsIn(top)))) != content {
			t.Errorf("%s gives %v", content, err)
		}
	}
}

func FuzzClaudeSettings(f *testing.F) {
	f.Add(`{}`)
	f.Add(`{"model":"x","hooks":{"Stop":[],"SessionEnd":[
{"matcher":"clear","hooks":[{"command":"old capture hook session-end"},{"command":"theirs"}]}]}}`)
	f.Add(`{"hooks":{"SessionEnd":null}}`)
	f.Fuzz(func(t *testing.T, content string) {
		settings := []byte(content)
		for _, command := range []string{Command("program", agent.SessionEnd, nil), ""} {
			hook := settingsHook{Slot: agent.EndSlot, command: command, mark: " capture hook " + agent.SessionEnd}
			changed, err := withHook(slices.Clone(settings), hook)
			if err != nil {
				return
			} else if changed != nil {
				settings = changed
			}
			if again, err := withHook(slices.Clone(settings), hook); again != nil || err != nil || !json.Valid(settings) {
				t.Fatalf("setting %q gives %s, and setting it again %s, %v", command, settings, again, err)
			}
		}
	})
}
