package claudecode

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/djherbis/times"

	"egg-checkpoint/internal/testkit"
)

// turn is a prompt and its response, with real UUIDs, at a minute past nine.
func turn(session string, minute, output int) string {
	const form = `{"type":%q,"sessionId":%q,"uuid":"00000000-0000-4000-8000-%012d","timestamp":"2026-03-02T09:%02d:00Z","message":%s}` + "\n"
	return fmt.Sprintf(form, "user", session, 2*minute, minute, `{"content":"go"}`) +
		fmt.Sprintf(form, "assistant", session, 2*minute+1, minute, response(fmt.Sprint("msg", minute), "m", output))
}

// queued is how a fork's file opens: at the time of the fork, before the lines that it copied.
const queued = `{"type":"queue-operation","timestamp":"2026-03-02T09:05:00Z"}` + "\n"

func marked(lines, mark string) string { return strings.Replace(lines, "{", "{"+mark+",", 1) }

func TestCopiedLinesCountWithTheSessionThatHadThemFirst(t *testing.T) {
	const summary = `"isCompactSummary":true`
	fork := queued + turn("s", 1, 1) + turn("s", 5, 100)
	for name, c := range map[string]struct {
		own, other string
		want       int64
	}{
		"a fork":                       {fork, turn("z", 1, 1) + turn("z", 9, 10), 100},
		"a fork with a huge prompt":    {strings.Replace(fork, "go", strings.Repeat("o", 3<<20), 1), turn("z", 1, 1), 100},
		"its parent":                   {turn("s", 1, 1) + turn("s", 9, 10), queued + turn("a", 1, 1) + turn("a", 5, 100), 11},
		"a fork after a compaction":    {marked(turn("s", 2, 10), summary) + turn("s", 5, 100), turn("z", 1, 1) + marked(turn("z", 2, 10), summary), 100},
		"a fork that marks its copies": {strings.ReplaceAll(turn("s", 1, 1), `{"type":"assistant"`, `{"forkedFrom":{},"type":"assistant"`) + turn("s", 5, 100), "", 100},
		"beside its own backup":        {fork, turn("s", 1, 1), 101},
		"ids that agree by accident":   {queued + said("s", "1", "go") + answered("s", response("a", "m", 1)), said("z", "1", "go") + answered("z", response("a", "m", 1)), 1},
		"a reply written again empty":  {turn("s", 1, 7) + turn("s", 1, 0), "", 7},
	} {
		checkpoints, _, err := read(t, map[string]string{"s.jsonl": c.own, "other.jsonl": c.other})
		if err != nil || len(checkpoints) != 1 || checkpoints[0].Usage.Output != c.want {
			t.Errorf("%s: want %d tokens, got %+v, %v", name, c.want, checkpoints[0].Usage, err)
		}
	}
}

func TestAForkKeepsItsIDWhenItsParentIsDeleted(t *testing.T) {
	fork := queued + turn("s", 1, 1) + turn("s", 5, 100)
	checkpoints, _, _ := read(t, map[string]string{"s.jsonl": fork, "parent.jsonl": turn("parent", 1, 1)})
	if alone := only(t, fork); alone.ID != checkpoints[0].ID {
		t.Errorf("%s became %s, which would be stored and counted again", checkpoints[0].ID, alone.ID)
	}
}

func TestOfTwoFilesThatOpenAlikeTheOlderIsTheOriginal(t *testing.T) {
	dir := t.TempDir()
	parent, fork := filepath.Join(dir, "z.jsonl"), filepath.Join(dir, "a.jsonl")
	testkit.WriteFile(t, parent, turn("z", 1, 1))
	if !testkit.Must(times.Stat(parent)).HasBirthTime() {
		t.Skip("this filesystem does not keep when a file was made")
	}
	// File times move in ticks.
	time.Sleep(50 * time.Millisecond)
	testkit.WriteFile(t, fork, turn("a", 1, 1))
	testkit.WriteFile(t, parent, turn("z", 1, 1)+turn("z", 9, 10))
	if f := new(Agent); !slices.Equal(f.forkedFrom(fork), []string{parent}) || f.forkedFrom(parent) != nil {
		t.Errorf("the fork comes from %v, and the parent from %v", f.forkedFrom(fork), f.forkedFrom(parent))
	}
}
