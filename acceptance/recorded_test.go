package acceptance

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

var ways = map[string]func(*world){
	"folder": func(w *world) { w.setenv("EGG_CHECKPOINT_STORE=" + testkit.Data("store")) },
	"mirror": publishSample,
	"sandbox": func(w *world) {
		publishSample(w)
		w.sandbox()
	},
	"serve": func(w *world) {
		publishSample(w)
		env, stop := startServer(w.t, w.root, "egg-checkpoint")
		w.t.Cleanup(stop)
		w.setenv(env...)
		w.sandbox()
	},
	"gateway": func(w *world) {
		gateway := testkit.NewGateway(os.DirFS(testkit.Data("store")))
		w.t.Cleanup(gateway.Close)
		w.setenv("GATEWAY_URL="+gateway.URL, "EGG_SESSION_TOKEN="+testkit.Token)
		w.sandbox()
	},
}

var sampleHub = sharedHub{name: "sample.git"}

func publishSample(w *world) { sampleHub.publishTo(w, testkit.Data("store")) }

// The recorded answers are the Python tool's, corrected where it was wrong. Keys may be added to them.
func TestRecordedAnswersThroughEverySourceColdAndWarm(t *testing.T) {
	t.Parallel()
	for name, setUp := range ways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			setUp(w)
			w.setenv("EGG_CHECKPOINT_CACHE_DIR=" + w.path("cache"))
			checkRecordedAnswers(w, func() { testkit.Check(t, os.RemoveAll(w.path("cache"))) })
			w.ok("sync")
			checkRecordedAnswers(w, func() {})
		})
	}
}

func checkRecordedAnswers(w *world, beforeEach func()) {
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(testkit.Data("cases.jsonl"))))) {
		var recorded struct {
			Args   []string
			Expect any
		}
		testkit.Check(w.t, json.Unmarshal([]byte(line), &recorded))
		beforeEach()
		var got any
		testkit.Check(w.t, json.Unmarshal([]byte(w.ok(append(recorded.Args, "--json", "--strict")...)), &got))
		if difference := lacks(got, recorded.Expect); difference != "" {
			w.t.Errorf("%v: %s", recorded.Args, difference)
		}
	}
}

// lacks describes the first part of want that got does not have.
func lacks(got, want any) string {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key := range want {
			if _, found := object[key]; !found {
				return "." + key + " is missing"
			}
			if difference := lacks(object[key], want[key]); difference != "" {
				return "." + key + difference
			}
		}
		return ""
	case []any:
		list, ok := got.([]any)
		if !ok || len(list) != len(want) {
			return fmt.Sprintf(" has %d items, want %d", len(list), len(want))
		}
		for i := range want {
			if difference := lacks(list[i], want[i]); difference != "" {
				return fmt.Sprintf("[%d]%s", i, difference)
			}
		}
		return ""
	case float64:
		if number, ok := got.(float64); ok && math.Abs(number-want) < 1.5e-4 {
			return ""
		}
	}
	if got != want {
		return fmt.Sprintf(" is %v, want %v", got, want)
	}
	return ""
}
