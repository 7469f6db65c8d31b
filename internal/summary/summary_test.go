package summary

import (
	"testing"

	"egg-checkpoint/checkpoint"
)

func TestATitleIsDerivedOnlyWhereNoneWasRecorded(t *testing.T) {
	c := &checkpoint.Checkpoint{Transcript: &checkpoint.Transcript{Messages: []checkpoint.Message{{Role: "user", Content: "Add refunds"}}}}
	if got := Of(c); got.Title != "Add refunds" || got.Program != checkpoint.ClaudeCode {
		t.Errorf("got %+v", got)
	}
	c.Title, c.Program = "Chosen", "codex"
	if got := Of(c); got.Title != "Chosen" || got.Program != "codex" {
		t.Errorf("got %+v", got)
	}
}

func TestAFileOutsideTheRepositoryMatchesOnlyItsWholePath(t *testing.T) {
	inside, outside := File{Path: "/src/shop/plan.md", Relative: "plan.md"}, File{Path: "/home/sam/.claude/plan.md"}
	for _, c := range []struct {
		file    File
		pattern string
		want    bool
	}{
		{inside, "plan.md", true}, {inside, "other.md", false}, {outside, "**/plan.md", false}, {outside, outside.Path, true},
	} {
		if c.file.Matches(&checkpoint.Filter{File: c.pattern}, "acme/shop", true) != c.want {
			t.Errorf("%s against %s is not %t", c.file.Path, c.pattern, c.want)
		}
	}
}

func TestAnyLabelOfAPipelineMakesASessionNoPersons(t *testing.T) {
	for header, want := range map[checkpoint.Header]bool{
		{AgentType: "unknown", Issue: 7}: true, {AgentType: "coder"}: false, {Phase: "plan"}: false, {Pipeline: "issue-7"}: false,
	} {
		if IsPersonal(&header) != want {
			t.Errorf("%+v is not %t", header, want)
		}
	}
}
