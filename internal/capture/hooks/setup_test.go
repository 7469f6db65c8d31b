package hooks

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/all"
	"egg-checkpoint/internal/testkit"
)

func named(name string) Program {
	return Programs()[slices.IndexFunc(Programs(), func(p Program) bool { return p.Name == name })]
}

func outcomes(changes []Change) string {
	var words []string
	for _, change := range changes {
		words = append(words, change.Hook+" "+change.Outcome)
	}
	return strings.Join(words, ", ")
}

func TestEachProgramKeepsTheHooksOfTwoCheckoutsApart(t *testing.T) {
	for _, name := range all.Agents().Names() {
		t.Run(name, func(t *testing.T) {
			home := testkit.Isolate(t)
			// One path is the start of the other.
			shop, shop2 := filepath.Join(home, "shop"), filepath.Join(home, "shop2")
			program := named(name)
			plain, recalling := Setup{Executable: "sh"}, Setup{Executable: "sh", Recall: true}
			verifying := Setup{Executable: "sh", Verify: true}
			testkit.Must(program.Set(shop2, recalling))
			for _, step := range []struct {
				setup Setup
				want  string
			}{
				{Setup{}, "session-end unchanged"},
				{recalling, "session-end installed, recall installed"},
				{recalling, "session-end unchanged, recall unchanged"},
				{plain, "session-end installed, recall removed"},
				{plain, "session-end unchanged"},
				{verifying, "session-end installed, verify installed"},
				{verifying, "session-end unchanged, verify unchanged"},
				{plain, "session-end installed, verify removed"},
				{Setup{}, "session-end removed"},
			} {
				got, state := outcomes(testkit.Must(program.Set(shop, step.setup))), program.Check(shop)
				hasOptions := state.Recalls == step.setup.Recall && state.Verifies == step.setup.Verify
				if got != step.want || !hasOptions || (state.Path == "") != (step.setup.Executable == "") {
					t.Errorf("%+v gives %s and %+v; want %s", step.setup, got, state, step.want)
				}
			}
			if !program.Check(shop2).Recalls {
				t.Error("the other checkout has lost its hooks")
			}
			testkit.Must(program.Set(shop2, Setup{}))
			if exists(program.File(shop2)) {
				t.Errorf("%s is left", contentOf(program.File(shop2)))
			}
		})
	}
}

func TestGeminisSettingsComeBackAsTheyWere(t *testing.T) {
	for _, before := range []string{
		"{\n  // mine\n  \"ui\": {\"theme\": \"Dracula\"} /* too */\n}\n",
		"{\n  \"ui\": {} // mine\n}\n",
		"{\n  // \"ui\": {}\n}\n",
		"{\r\n  \"hooks\": {\r\n    \"disabled\": [\"x\"],\r\n    \"AfterTool\": [{\"hooks\": [{\"name\": \"x\", \"command\": \"x\"}]}]\r\n  }\r\n}\r\n",
	} {
		top := testkit.Isolate(t)
		gemini := named("gemini-cli")
		testkit.WriteFile(t, gemini.File(top), before)
		testkit.Must(gemini.Set(top, Setup{Executable: "sh", Recall: true}))
		installed := contentOf(gemini.File(top))
		testkit.Must(gemini.Set(top, Setup{}))
		after := contentOf(gemini.File(top))
		if strings.Count(installed, " capture hook ") != 3 || after != before {
			t.Errorf("%q becomes %s and then %q", before, installed, after)
		}
	}
}

func TestGeminiFindsNoVariableInACommand(t *testing.T) {
	top := filepath.Join(testkit.Isolate(t), "it's $HOME")
	gemini := named("gemini-cli")
	testkit.Must(gemini.Set(top, Setup{Executable: "echo"}))
	command := gemini.installed(top, agent.SessionEnd)
	printed := string(testkit.Must(exec.Command("sh", "-c", command).Output()))
	if strings.Contains(command, "$HOME") || !strings.HasSuffix(printed, "--only-in="+top+"\n") {
		t.Errorf("%s prints %s", command, printed)
	}
}

func TestPresentProgramsAreThoseWithAFolderOrOnThePath(t *testing.T) {
	home, top, bin := testkit.Isolate(t), t.TempDir(), t.TempDir()
	t.Setenv("PATH", bin)
	check := func(want string) {
		t.Helper()
		var got []string
		for _, program := range Present(top) {
			got = append(got, program.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	check("claude-code")
	t.Setenv("CODEX_HOME", home)
	check("codex")
	testkit.Check(t, os.WriteFile(filepath.Join(bin, "gemini"), nil, 0o700))
	check("codex gemini-cli")
}

func TestCheckSaysWhyAHookWouldNotRun(t *testing.T) {
	top := testkit.Isolate(t)
	codex := named("codex")
	check := func(want string) {
		t.Helper()
		problem := codex.Check(top).Problem
		if (problem == nil) != (want == "") || problem != nil && !strings.Contains(problem.Error(), want) {
			t.Errorf("got %v, want %q", problem, want)
		}
	}
	testkit.WriteFile(t, codex.File(top), `{"hooks":{"SessionEnd":[{"hooks":[{"type":"command","command":"theirs"}]}]}}`)
	testkit.Must(codex.Set(top, Setup{Executable: "/moved away/egg-checkpoint"}))
	check("/moved away/egg-checkpoint, which is gone")
	testkit.Must(codex.Set(top, Setup{Executable: "sh"}))
	for place, want := range map[string]string{"0:0": "not been trusted", "1:0": ""} {
		testkit.WriteFile(t, filepath.Join(codex.Folders[0], "config.toml"), `[hooks.state."`+codex.File(top)+":session_end:"+place+`"]`)
		check(want)
	}
}
