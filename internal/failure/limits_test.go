package failure

import (
	"fmt"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/shell"
)

func goTest(arguments string) []Invocation {
	return []Invocation{{Words: strings.Fields("go test " + arguments)}}
}

// failAndPassOthers gives a tracker failures that never pass, each followed by a pass of other tests.
func failAndPassOthers(count int) (tracker *Tracker, tracked []*Tracked) {
	tracker = NewTracker()
	for n := range count {
		name := fmt.Sprintf("TestTotal%dx", n)
		tracked = append(tracked, tracker.Fail(name, Requirement{Steps: goTest("./cart -run " + name)}, "--- FAIL: "+name))
		tracker.Pass(1, "", goTest(fmt.Sprintf("./cart -run TestTax%d(Net|Gross)$", n)))
	}
	return tracker, tracked
}

func TestComparisonsGrowInStepWithTestRuns(t *testing.T) {
	few, _ := failAndPassOthers(500)
	many, _ := failAndPassOthers(2000)
	if many.comparisons > 6*few.comparisons {
		t.Errorf("four times the runs took %d comparisons, after %d", many.comparisons, few.comparisons)
	}
}

func TestPastTheLimitTheSameStepOrAWholeRunStillFixes(t *testing.T) {
	tracker, tracked := failAndPassOthers(2 * maxMisses)
	if oldest, newest := tracked[0].OverLimit(), tracked[len(tracked)-1].OverLimit(); oldest == nil || newest != nil {
		t.Errorf("the oldest failure names %v, and the newest %v", oldest, newest)
	}
	tracker.Pass(2, "", goTest("./cart -run TestTotal0x"))
	tracker.Pass(3, "", goTest("./..."))
	for n, failure := range tracked {
		if want := min(n+2, 3); failure.FixedBy != want || failure.OverLimit() != nil {
			t.Fatalf("failure %d was fixed by %d, want %d", n, failure.FixedBy, want)
		}
	}
}

func TestAFilterThatWouldBeCostlyToMatchSelectsNothing(t *testing.T) {
	long := strings.Repeat("|TestOther", maxPatternBytes)
	for text, want := range map[string]bool{"Tax$": true, "Tax" + long: true, "Tax$" + long: false, "Tax{1,1000}": false, "Tax(": false} {
		if filter := newTestFilter(text); filter.selects("TestTax") != want {
			t.Errorf("%.20s: want %t", text, want)
		}
	}
}

func TestWhatIsOverALimitNamesIt(t *testing.T) {
	long := "go test " + strings.Repeat("a ", shell.MaxBytes)
	if call := ran(long, goFails, true); call.Outcome != checkpoint.Unclear || !strings.Contains(string(call.Excerpt), "limit of 256 KB") {
		t.Errorf("a command that was not read is %s, with %q", call.Outcome, call.Excerpt)
	}
	for limit, call := range map[string]checkpoint.ToolCall{
		"limit of 256 KB":   {Command: long, Excerpt: goFails},
		"limit of 8 KB":     {Command: long[:2*maxComparedBytes], Excerpt: goFails},
		"limit of 24 lines": {Command: "go test", Excerpt: checkpoint.Label(strings.Repeat(goFails, 1000))},
	} {
		call.Outcome = checkpoint.Failed
		failed, _ := Trace([]checkpoint.ToolCall{call}, func(file string) string { return file })
		if excerpt := failed[0].Excerpt; strings.Count(excerpt, limit) != 1 || len(excerpt) > maxExcerptBytes {
			t.Errorf("want %q in %.300q", limit, excerpt)
		}
	}
}
