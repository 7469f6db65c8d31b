package acceptance

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/pgtest"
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
	sources := maps.Clone(ways)
	sources["postgres"] = func(w *world) {
		database := pgtest.For(w.t).Database(w.t)
		w.ok("store", "copy", testkit.Data("store"), database)
		w.setenv("EGG_CHECKPOINT_STORE=" + database)
	}
	for name, setUp := range sources {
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

func TestAServerTooOldForPullRequestsGivesNoOtherAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	publishSample(w)
	env, stop := startServer(t, w.root, "egg-checkpoint")
	t.Cleanup(stop)
	proxy := httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(strings.TrimPrefix(env[0], "GATEWAY_URL="))))
	older := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		request.URL.Path = strings.NewReplacer("trails", "unknown", "activity", "unknown").Replace(request.URL.Path)
		proxy.ServeHTTP(reply, request)
	}))
	t.Cleanup(older.Close)
	w.setenv(env[1], "GATEWAY_URL="+older.URL)
	w.sandbox()
	for _, args := range [][]string{{"report", "-o", "-"}, {"list", "--pr", "1"}, {"cost", "--pr", "1"}, {"cost", "--by", "pr"}} {
		w.expect(1, "Upgrade the server.", args...)
	}
}
