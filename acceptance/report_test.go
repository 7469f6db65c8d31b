package acceptance

import (
	"regexp"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

func TestTheReportIsTheSameThroughEverySource(t *testing.T) {
	t.Parallel()
	mainOf := func(page string) string { return regexp.MustCompile(`(?s)<main>.*</main>`).FindString(page) }
	want := mainOf(newWorld(t).ok("report", "-o", "-", "--store", testkit.Data("store")))
	for _, part := range []string{"<rect ", `class="verdict" data-kind`, "<article ", "<b>assistant</b>"} {
		if !strings.Contains(want, part) {
			t.Fatalf("the page lacks %s", part)
		}
	}
	for name, setUp := range ways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			setUp(w)
			got, wanted := strings.Split(mainOf(w.ok("report", "-o", "-")), "\n"), strings.Split(want, "\n")
			for i, line := range wanted {
				if i >= len(got) || got[i] != line {
					t.Fatalf("line %d should be %.300s, and the rest is %.300q", i, line, strings.Join(got[min(i, len(got)):], "\n"))
				}
			}
		})
	}
}
