package forgetting

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/local"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/testkit"
)

// on makes a checkpoint of a run. Both dates are days of March.
func on(day, started int, session, branch string) string {
	return fmt.Sprintf(`{"id":"ckpt-aaaa00%02d","created_at":"2026-03-%02[1]dT09:00:00Z","session_id":%[3]q,"branch":%[4]q,`+
		`"session_started_at":"2026-03-%02[2]dT08:00:00Z","session":{"session_id":%[3]q,"started_at":"2026-03-%02[2]dT08:00:00Z"}}`,
		day, started, session, branch)
}

func answererOf(t *testing.T, checkpoints ...string) query.Answerer {
	t.Helper()
	return local.Answerer{View: testkit.Must(cache.New(source.Folder{Files: testkit.Store(t, checkpoints...)}, "").Refresh(t.Context()))}
}

func TestWholeRunsAreChosenFromTheStoreAndTheSpool(t *testing.T) {
	store := answererOf(t, on(1, 1, "a", "main"), on(2, 1, "a", "fix"), on(3, 3, "a", "main"), on(4, 4, "b", "main"))
	waiting := answererOf(t, on(9, 4, "b", "main"), on(5, 5, "c", "main"))
	eighth := checkpoint.At(time.Date(2026, 3, 8, 0, 0, 0, 0, time.UTC))
	for want, request := range map[string]Request{
		"a:1 a:2":     {Filter: checkpoint.Filter{Session: "a"}},
		"a:2":         {Filter: checkpoint.Filter{Session: "a", Branch: "fix"}},
		"b:2":         {Filter: checkpoint.Filter{Session: "b"}},
		"c:1":         {Filter: checkpoint.Filter{Session: "c"}},
		"c:1 a:1 a:2": {Before: eighth},
	} {
		var got []string
		for _, run := range testkit.Must(Choose(t.Context(), request, store, waiting)).Runs {
			got = append(got, fmt.Sprintf("%s:%d", run.Session, run.Checkpoints))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v chooses %v, want %s", request, got, want)
		}
	}
}
