package summary_test

import (
	"regexp"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/demo"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/testkit"
)

func TestEveryBoundHoldsAndFailuresGoLast(t *testing.T) {
	view := testkit.Must(cache.New(source.Folder{Files: testkit.Must(demo.Files())}, "").Refresh(t.Context()))
	list := testkit.Must(ask.From(view).List(t.Context(), ask.ListLookup{Include: []string{ask.WithRun, ask.WithDigest}}))
	cited := regexp.MustCompile(`\(ckpt-[0-9a-f]{16}[^)]*\)\n$`)
	for tokens := 10; tokens < 1800; tokens += 7 {
		request := summary.BriefRequest{Filter: checkpoint.Filter{Repo: "acme/shop"}, MaxBytes: summary.BriefBytes(tokens)}
		b := summary.WriteBrief(list.Rows, request)
		text := b.Markdown
		if len(text) > summary.BriefBytes(tokens) || strings.Contains(text, "Left out") != (b.Omitted > 0) || b != summary.WriteBrief(list.Rows, request) {
			t.Fatalf("%d tokens give %d bytes, omitting %d:\n%s", tokens, len(text), b.Omitted, text)
		}
		if strings.Contains(text, "Outcome: completed") && !strings.Contains(text, "need Postgres") || strings.Contains(text, "refiner") && !strings.Contains(text, "integrator") {
			t.Fatalf("at %d tokens, lesser work outlives a failure or newer work:\n%s", tokens, text)
		}
		for line := range strings.Lines(text) {
			if strings.HasPrefix(line, "- ") && !cited.MatchString(line) {
				t.Fatalf("%q cites no checkpoint", line)
			}
		}
	}
}
