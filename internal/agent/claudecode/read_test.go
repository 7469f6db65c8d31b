package claudecode

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/testkit"
)

func said(session, uuid, text string) string {
	return fmt.Sprintf(`{"type":"user","sessionId":%q,"uuid":%q,"timestamp":"2026-03-02T09:00:00Z","message":{"content":%q}}`+"\n", session, uuid, text)
}

func response(id, model string, output int) string {
	return fmt.Sprintf(`{"id":%q,"model":%q,"content":[{"type":"text","text":"from %s"}],"usage":{"output_tokens":%d}}`, id, model, id, output)
}

func answered(session, message string) string {
	return fmt.Sprintf(`{"type":"assistant","sessionId":%q,"uuid":"u%x","timestamp":"2026-03-02T09:01:00Z","message":%s}`+"\n", session, message[:14], message)
}

// read captures s.jsonl from a folder of files, and checks that the result keeps the format's rules.
func read(t *testing.T, files map[string]string) (checkpoints []*checkpoint.Checkpoint, badLines int, err error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		testkit.WriteFile(t, filepath.Join(dir, name), content)
	}
	reading := testkit.Must(agent.NewReading())
	err = new(Agent).Read(agent.Extent{Path: filepath.Join(dir, "s.jsonl")}, reading)
	for _, session := range reading.Sessions {
		if _, content, err := session.Build(agent.Labels{}, ""); err == nil {
			c := testkit.Must(checkpoint.Parse(content))
			if broken := layout.Check(c, content); len(broken) > 0 {
				t.Errorf("the checkpoint breaks the format: %v", broken)
			}
			checkpoints = append(checkpoints, c)
		}
	}
	return checkpoints, reading.BadLines, err
}

func only(t *testing.T, transcript string) *checkpoint.Checkpoint {
	t.Helper()
	checkpoints, _, err := read(t, map[string]string{"s.jsonl": transcript})
	if err != nil || len(checkpoints) != 1 {
		t.Fatalf("got %d checkpoints, %v", len(checkpoints), err)
	}
	return checkpoints[0]
}

func TestEachResponseCountsOnceWithSubagentsInAllThreePlaces(t *testing.T) {
	progress := func(message string) string {
		return `{"type":"progress","sessionId":"s","data":{"type":"agent_progress","message":{"message":` + message + "}}}\n"
	}
	checkpoints, badLines, err := read(t, map[string]string{
		"s.jsonl": said("s", "1", "go") + answered("s", response("a", "main", 1)) + answered("s", response("a", "main", 10)) +
			progress(response("b", "helper", 5)) + progress(response("b", "helper", 100)) + progress(response("c", "helper", 7)) +
			answered("s", response("notice", "<synthetic>", 9)) + `{"type":"progress","data":{"type":"bash_progress","message":"x"}}` + "\n" + `{"type":"assis`,
		"s/subagents/deep/agent-1.jsonl": answered("s", response("c", "helper", 1000)) + answered("s", response("b", "helper", 5)),
		"agent-old.jsonl":                answered("s", response("d", "helper", 10_000)),
		"agent-other.jsonl":              answered("other", response("e", "helper", 100_000)),
	})
	if err != nil || badLines != 1 || len(checkpoints) != 1 {
		t.Fatalf("got %d checkpoints and %d bad lines, %v", len(checkpoints), badLines, err)
	}
	c := checkpoints[0]
	if got := fmt.Sprint(c.Session.Model, c.TokensByModel()); got != "main[{helper {0 11100 0 0 0}} {main {0 10 0 0 0}}]" {
		t.Errorf("got %s", got)
	}
	if gist := session.DigestOf(session.ConversationOf(c)); len(c.Transcript.Messages) != 6 || gist.Task != "go" || gist.LastWord != "from a" {
		t.Errorf("got %+v", c.Transcript.Messages)
	}
}

func TestTwoSessionsInOneFile(t *testing.T) {
	earlier, own := said("old", "1", "first")+answered("old", response("a", "m", 1)), said("s", "2", "second")+answered("s", response("bb", "m", 10))
	if checkpoints, _, _ := read(t, map[string]string{"s.jsonl": earlier + own}); len(checkpoints) != 2 {
		t.Errorf("got %d checkpoints, want one for each session", len(checkpoints))
	}
	checkpoints, _, _ := read(t, map[string]string{"old.jsonl": earlier, "s.jsonl": earlier + answered("old", response("ccc", "m", 100)) + own})
	if len(checkpoints) != 1 || checkpoints[0].SessionID != "s" || checkpoints[0].Usage.Output != 110 {
		t.Errorf("a resumed session gives %+v", checkpoints)
	}
}

func TestToolCallsFilesAndLabels(t *testing.T) {
	c := only(t, `{"type":"user","isMeta":true,"gitBranch":"fix","timestamp":"2026-03-02T09:00:00Z","message":{"content":"caveat"}}`+"\n"+
		answered("s", `{"content":[{"type":"tool_use","id":"1","name":"Edit","input":{"file_path":"/a"}},{"type":"tool_use","id":"2","name":"Write","input":{"file_path":"/b"}},{"type":"tool_use","id":"3","name":"Bash","input":null}]}`)+
		`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1","is_error":true,"content":[{"type":"text","text":"no match"},{"type":"image"}]},{"type":"tool_result","tool_use_id":"2","content":"ok"}]}}`+"\n"+
		`{"type":"pr-link","prUrl":"https://github.com/acme/shop/pull/57"}`)
	calls := c.ToolCalls
	if !calls[0].Failed() || calls[0].Result != "no match\n[image]" || calls[1].Failed() || calls[2].Success != nil {
		t.Errorf("got %+v", calls)
	}
	if len(c.Files) != 1 || c.Files[0].Path != "/b" || c.PR != 57 || c.Branch != "fix" || c.Transcript.Messages[0].Role != "system" || c.Usage != nil {
		t.Errorf("got %+v", c)
	}
}

func TestLongTextIsMarkedAsCutAndNoSecretStraddlesTheCut(t *testing.T) {
	secret := " ghp_" + strings.Repeat("Zq7", 12)
	text := string(only(t, said("s", "1", "start"+strings.Repeat(secret, 30_000)+" end")).Transcript.Messages[0].Content)
	if strings.Contains(text, "Zq7") || !strings.Contains(text, " bytes cut …]") || !strings.HasPrefix(text, "start") || !strings.HasSuffix(text, "end") || len(text) > 70_000 {
		t.Errorf("got %d bytes, with the secret at %d", len(text), strings.Index(text, "Zq7"))
	}
}

func TestAnyWayOfSavingGivesTheSameCheckpoint(t *testing.T) {
	plain := said("s", "1", "größer") + answered("s", response("a", "m", 1))
	want := only(t, plain)
	for _, saved := range []string{
		strings.ReplaceAll(plain, `"user"`, `"User"`),
		"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n\r\n"),
		testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)),
		testkit.Must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(plain)),
		"\x00\x00\x00\x00\n" + plain + "\x00\x00",
	} {
		if got := only(t, saved); got.ID != want.ID || got.Transcript.Messages[0] != want.Transcript.Messages[0] {
			t.Errorf("%.20q gives %+v", saved, got)
		}
	}
}

func TestUTF16WithoutAMarkIsRefusedByName(t *testing.T) {
	plain := said("s", "1", "go") + answered("s", response("a", "m", 1))
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		unmarked := testkit.Must(unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(plain))
		_, _, err := read(t, map[string]string{"s.jsonl": unmarked})
		if !errors.Is(err, disk.ErrNotText) {
			t.Errorf("a transcript gives %v", err)
		}
		_, _, err = read(t, map[string]string{"s.jsonl": plain, "s/subagents/agent-1.jsonl": unmarked})
		if !errors.Is(err, disk.ErrNotText) {
			t.Errorf("a subagent's file gives %v", err)
		}
	}
	_, badLines, err := read(t, map[string]string{"s.jsonl": plain, "s/subagents/agent-1.jsonl": "\x00\x00\x00\x00"})
	if err != nil || badLines != 1 {
		t.Errorf("a subagent's file that a crash left blank gives %d bad lines, %v", badLines, err)
	}
}

func TestOnlyThisCheckoutsSessionsAreFound(t *testing.T) {
	home := testkit.Must(filepath.EvalSymlinks(testkit.Isolate(t)))
	for i, folder := range []string{"my_shop", "my_shop/admin", "my_shop-admin", "my.shop"} {
		folder = filepath.Join(home, folder)
		if testkit.Check(t, os.MkdirAll(folder, 0o700)); i != 1 {
			testkit.Git(t, folder, "init", "--quiet")
		}
		testkit.WriteFile(t, filepath.Join(home, ".claude/projects", projectName(folder), fmt.Sprint(i, ".jsonl")), fmt.Sprintf(`{"cwd":%q}`, folder))
	}
	var found []string
	transcripts, _ := new(Agent).OfCheckout(filepath.Join(home, "my_shop"), time.Time{})
	for _, transcript := range transcripts {
		found = append(found, stem(transcript.Path))
	}
	if slices.Sort(found); !slices.Equal(found, []string{"0", "1"}) {
		t.Errorf("found %v", found)
	}
}

func FuzzTranscript(f *testing.F) {
	f.Add(said("s", "1", "go") + answered("../x", `{"content":[{"type":"tool_use","name":"Glob","input":{"pattern":"*"}}],"usage":{"cache_creation":{"ephemeral_1h_input_tokens":3}}}`))
	f.Fuzz(func(t *testing.T, transcript string) {
		_, _, err := read(t, map[string]string{"s.jsonl": transcript})
		if err != nil && !errors.Is(err, errNoTranscript) && !errors.Is(err, disk.ErrNotText) {
			t.Error(err)
		}
	})
}

func TestAForkPaysOnlyForItsOwnAndRepeatedTurnsStay(t *testing.T) {
	copied := strings.Replace(answered("s", response("a", "m", 1)), "{", `{"forkedFrom":{"sessionId":"parent"},`, 1)
	c := only(t, said("s", "1", "yes")+said("s", "1", "yes")+copied+said("s", "2", "yes")+answered("s", response("bb", "m", 10)))
	if c.Usage.Output != 10 || len(c.DistinctMessages()) != 4 {
		t.Errorf("got %d tokens and %+v", c.Usage.Output, c.DistinctMessages())
	}
}

func TestASessionThatEndsInAnAPIErrorHasFailed(t *testing.T) {
	failed := said("s", "1", "go") + strings.Replace(answered("s", response("a", "<synthetic>", 0)), "{", `{"isApiErrorMessage":true,`, 1)
	for transcript, want := range map[string]checkpoint.Label{
		failed: "failed",
		failed + said("s", "2", "<command-name>/exit</command-name>"):            "failed",
		failed + said("s", "2", "again") + answered("s", response("bb", "m", 1)): "completed",
	} {
		if got := only(t, transcript).Status; got != want {
			t.Errorf("got %s for\n%s", got, transcript)
		}
	}
}

func TestATimeBefore1970DoesNotDateASession(t *testing.T) {
	undated := strings.Replace(said("s", "1", "go"), "2026-03-02", "0001-01-01", 1)
	if c := only(t, undated+answered("s", response("a", "m", 1))); c.SessionStartedAt.String() != "2026-03-02T09:01:00Z" {
		t.Errorf("it starts at %s", c.SessionStartedAt)
	}
}
