package all_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/all"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/readertest"
)

func TestTokensCountOnceAcrossResumesForksAndSubagents(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world) {
		var total checkpoint.Tokens
		for _, transcript := range w.transcripts() {
			got := readertest.Read(t, transcript.Agent, transcript.Path)
			if got.BadLines > 0 || got.Responses() == nil || got.Session.Model == "" || transcript.Agent.Name() != w.program {
				t.Errorf("%s has %d bad lines and the usage %+v", transcript.Path, got.BadLines, got.Usage)
			}
			total = total.Plus(got.Usage.Tokens)
		}
		if total != w.want.Tokens || len(w.transcripts()) != w.want.Sessions {
			t.Errorf("%d sessions used %+v, want %+v", len(w.transcripts()), total, w.want)
		}
	})
}

func TestTheConversationIsThePersonsAndTheModels(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world) {
		got := w.read(t)
		readertest.Want(t, []string{got.SessionID, string(got.Title)}, w.want.Session, "Make the clock check pass")
		readertest.Want(t, got.Said("user"), "Make the clock check pass", "Check again")
		readertest.Want(t, got.Said("assistant"), "I will run the check.", "The day has 24 hours now.", "It passes.")
		stored := string(testkit.Must(layout.Encode(got.Checkpoint)))
		if strings.Contains(stored, "Private thought") || strings.Contains(stored, "Vt4Rk8Zw") || got.Redactions == 0 {
			t.Errorf("a thought or the password is stored: %s", stored)
		}
	})
}

func TestCommandsHaveTheirTrueOutcomes(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world) {
		var commands []string
		for _, call := range w.read(t).ToolCalls {
			if call.IsCommand() {
				commands = append(commands, fmt.Sprint(call.Subject(), "|", call.Outcome, "|", call.Excerpt))
			}
		}
		readertest.Want(t, commands, "sh check.sh|failed|AssertionError: a day has 12 hours", "sh env.sh && sh check.sh|passed|")
	})
}

func TestEditsHaveTheirPathsAndLines(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world) {
		got := w.read(t)
		var changes []string
		for _, file := range got.Files {
			if file.Changes() {
				changes = append(changes, file.Operation+" "+file.Relative)
			}
		}
		readertest.Want(t, changes, "edit clock.py", "write docs/zones.md")
		stored := string(testkit.Must(layout.Encode(got.Checkpoint)))
		for _, line := range []string{"HOURS = 24", "Every time is in UTC."} {
			if !strings.Contains(stored, blame.HashText(line).String()) {
				t.Errorf("blame could not find %q", line)
			}
		}
		writes := slices.IndexFunc(got.ToolCalls, func(call checkpoint.ToolCall) bool { return strings.HasSuffix(call.Subject(), "zones.md") })
		if writes < 0 || got.ToolCalls[writes].Subagent == w.want.Alone {
			t.Errorf("the subagent's call is not among %q", got.Calls())
		}
	})
}

func TestOnlyTheCheckoutsOwnSessionsAreFound(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world) {
		for _, other := range []string{w.top + "2", filepath.Dir(w.top)} {
			if found, _ := all.Agents().OfCheckout(other, time.Time{}); len(found) > 0 {
				t.Errorf("%s gets %v", other, found)
			}
		}
		if found, _ := all.Agents().OfCheckout(w.top, time.Now().AddDate(100, 0, 0)); len(found) > 0 {
			t.Errorf("%v are active in a hundred years", found)
		}
		if found, _ := all.Agents().OfCheckout(w.top, time.Unix(1, 0)); len(found) != w.want.Sessions {
			t.Errorf("a hook finds %v", found)
		}
	})
}

func TestTheProgramsVariableMovesItsSessions(t *testing.T) {
	variables := map[string][2]string{
		"claude-code": {"CLAUDE_CONFIG_DIR", ".claude"}, "codex": {"CODEX_HOME", ".codex"}, "gemini-cli": {"GEMINI_CLI_HOME", ""},
		"copilot-cli": {"COPILOT_HOME", ".copilot"}, "opencode": {"XDG_DATA_HOME", ".local/share"}, "pi": {"PI_CODING_AGENT_DIR", ".pi/agent"},
	}
	forEachAgent(t, func(t *testing.T, w *world) {
		t.Setenv("HOME", t.TempDir())
		without := len(w.transcripts())
		t.Setenv(variables[w.program][0], filepath.Join(w.home, variables[w.program][1]))
		if with := len(w.transcripts()); without != 0 || with != w.want.Sessions {
			t.Errorf("%d are found without the variable, and %d with it", without, with)
		}
	})
}

func TestANamedFolderOrTranscriptGoesToItsReader(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world) {
		t.Chdir(filepath.Dir(w.home))
		for path, want := range map[string]int{w.home: w.want.Sessions, "home": w.want.Sessions, w.main(t): 1} {
			found, _, err := all.Agents().At(path)
			names := map[string]bool{}
			for _, transcript := range found {
				names[transcript.Path] = true
				readertest.Want(t, []string{transcript.Agent.Name()}, w.program)
			}
			if err != nil || len(names) != want {
				t.Errorf("%s gives %v, %v", path, names, err)
			}
		}
	})
}

func TestADamagedOrUnknownRecordLosesOnlyItself(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world) {
		whole, stamp := w.read(t), w.format().Stamp(w.main(t))
		if stamp == "" || stamp != w.format().Stamp(w.main(t)) {
			t.Errorf("the stamp %q does not last", stamp)
		}
		w.add(t, `{"type":"assistant","usage":{"tokens":`)
		got := w.read(t)
		if got.BadLines != 1 || got.Usage.UnreadLines != 1 || stamp == w.format().Stamp(w.main(t)) {
			t.Errorf("a cut record counts as %d bad and %d unread, or leaves the stamp", got.BadLines, got.Usage.UnreadLines)
		}
		w.add(t, `{"type":"hologram","id":"h","role":"hologram","payload":{},"data":{}}`)
		got = w.read(t)
		// Claude Code has dozens of kinds of bookkeeping, and adds more every month.
		if got.ID != whole.ID || got.BadLines != 2 && w.program != checkpoint.ClaudeCode {
			t.Errorf("got %s with %d bad lines, want %s", got.ID, got.BadLines, whole.ID)
		}
	})
}

func TestAFileAsAnEditorSavesItGivesTheSame(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world) {
		want, path := w.read(t).ID, w.main(t)
		content, err := os.ReadFile(path)
		if err != nil {
			t.Skip("it is in a database")
		}
		windows := strings.ReplaceAll(strings.TrimSpace(string(content)), "\n", "\r\n\r\n")
		wide := testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows))
		for _, saved := range []string{"\ufeff" + windows, wide} {
			testkit.WriteFile(t, path, saved)
			if got := w.read(t); got.ID != want || got.BadLines > 0 {
				t.Errorf("got %s with %d bad lines, want %s", got.ID, got.BadLines, want)
			}
		}
	})
}

func TestACommitSeesOnlyWhatCameBeforeIt(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world) {
		if w.program == checkpoint.ClaudeCode {
			t.Skip("its own file is bounded by its length")
		}
		messages := w.read(t).Transcript.Messages
		resumed := messages[slices.IndexFunc(messages, func(m checkpoint.Message) bool { return m.Content == "Check again" })]
		got := testkit.Must(readertest.Try(t, w.format(), agent.Extent{Path: w.main(t), Until: resumed.Timestamp - 1}))
		readertest.Want(t, got.Said("assistant"), "I will run the check.", "The day has 24 hours now.")
	})
}

func TestAnEndedSessionContinuesOnlyWithMoreTalk(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world) {
		format, path := w.format(), w.main(t)
		length := testkit.Must(format.Length(path))
		if length == 0 || format.Continues(path, length) || !format.Continues(path, length/3) {
			t.Errorf("of its length %d, it continues past the end or not past a third", length)
		}
	})
}

func TestEveryReadersProgramCanBeAskedFor(t *testing.T) {
	var names []string
	for _, format := range all.Agents() {
		names = append(names, format.Name())
	}
	if !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(checkpoint.Programs()))) {
		t.Errorf("the readers are %v, but --program takes %v", names, checkpoint.Programs())
	}
}

func TestAChangeOfFormatIsLoud(t *testing.T) {
	// Every key that holds tokens gets another name.
	tokens := regexp.MustCompile(`(?i)"(\w*(?:usage|tokens|metrics)\w*)":`)
	forEachAgent(t, func(t *testing.T, w *world) {
		read := func(w *world) *agent.Reading {
			return testkit.Must(agent.Read(w.format(), agent.Extent{Path: w.main(t)}, nil, nil))
		}
		if doubts := read(w).Doubts(); len(doubts) > 0 {
			t.Errorf("the sample itself gives %v", doubts)
		}
		reading := read(changedWorld(t, w.program, func(file string) string { return tokens.ReplaceAllString(file, `"new_$1":`) }))
		c, _, err := reading.Latest().Build(agent.Labels{}, "")
		testkit.Check(t, err)
		doubts := reading.Doubts()
		if len(doubts) == 0 || doubts[0].Program != w.program || doubts[0].Version != string(c.Session.AgentVersion) {
			t.Errorf("the doubts are %v", doubts)
		}
		if c.Usage == nil || len(c.Usage.Unrecorded)+c.Usage.UnreadLines == 0 {
			t.Errorf("its cost is no lower bound: %+v", c.Usage)
		}
	})
}

func TestASessionIsResumedOnlyWhereItsTranscriptIs(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world) {
		resume := func(session, here string) string {
			return all.Agents().ResumeCommand(w.program, session, w.top, here, time.Time{})
		}
		got := resume(w.want.Session, w.top)
		if !strings.HasPrefix(got, w.format().Program().Executable+" ") || !strings.HasSuffix(got, w.want.Session) {
			t.Errorf("the command is %q", got)
		}
		readertest.Want(t, []string{resume(w.want.Session, "/"), resume("other", w.top)}, "cd "+checkpoint.ShellWord(w.top)+" && "+got, "")
	})
}
