package cache

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"egg-checkpoint/internal/analysis/blame"
	"egg-checkpoint/internal/store/tenant"
	"egg-checkpoint/internal/testkit"
)

func writerIn(number int, repo string) string {
	return fmt.Sprintf(`{"id":"ckpt-aaaa000%d","session_id":"s%[1]d","repo":%q,"created_at":"2026-03-0%[1]dT00:00:00Z",
		"tool_calls":[{"name":"Write","parameters":{"file_path":"/home/egg/repos/shop/tax.go","content":"package shop"}}]}`, number, repo)
}

func expectWriters(t *testing.T, view *View, want ...string) {
	t.Helper()
	writers, _, err := view.Writers(t.Context(), blame.FileKeys("tax.go"))
	var got []string
	for _, writer := range writers {
		got = append(got, writer.SessionID)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the writers are %v, %v; want %v", got, err, want)
	}
}

func TestTheWorkIndexFollowsTheStoreAndKeepsItsBase(t *testing.T) {
	folder, first, second := t.TempDir(), writerIn(1, "acme/shop"), writerIn(2, "acme/shop")
	bases := func() []string { return testkit.Must(filepath.Glob(filepath.Join(folder, "*", workPrefix+"*base-*"))) }
	view, _ := refresh(t, testkit.Store(t, first), folder)
	expectWriters(t, view, "s1")
	before := bases()

	view, _ = refresh(t, testkit.Store(t, first, second), folder)
	expectWriters(t, view, "s2", "s1")
	if len(before) != 1 || !slices.Equal(bases(), before) {
		t.Fatalf("the bases were %v, and are %v", before, bases())
	}

	testkit.Check(t, os.Truncate(before[0], 10))
	expectWriters(t, view, "s2", "s1")

	view, _ = refresh(t, testkit.Store(t, second), folder)
	if left := bases(); len(left) > 0 {
		t.Errorf("%v outlives a checkpoint that it holds", left)
	}
	expectWriters(t, view, "s2")
}

func TestAViewOfOneRepositoryHasAWorkIndexOfItsOwn(t *testing.T) {
	whole, _ := refresh(t, testkit.Store(t, writerIn(1, "acme/shop"), writerIn(2, "acme/site")), t.TempDir())
	for range 2 {
		expectWriters(t, whole, "s2", "s1")
		expectWriters(t, testkit.Must(whole.Within(t.Context(), tenant.Scope{"acme/shop"})), "s1")
		expectWriters(t, testkit.Must(whole.Within(t.Context(), tenant.Scope{"acme/site"})), "s2")
	}
}
