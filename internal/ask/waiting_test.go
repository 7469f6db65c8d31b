package ask

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/testkit"
)

// upTo is the checkpoint of a run on some day. On day n, the run wrote 10 to the power of n tokens.
func upTo(day int) string {
	var responses string
	total, output := 0, 1
	for d := 1; d <= day; d++ {
		output *= 10
		total += output
		responses += fmt.Sprintf(`,{"timestamp":"2026-03-0%dT09:00:00Z","model":"m","output_tokens":%d}`, d, output)
	}
	return fmt.Sprintf(`{"id":"ckpt-0000000%d","session_id":"s","program":"claude-code","created_at":"2026-03-0%[1]dT10:00:00Z",`+
		`"trigger_type":"session_end","session":{"model":"m","started_at":"2026-03-01T08:00:00Z"},`+
		`"token_usage":{"output_tokens":%d,"responses":[%s]}}`,
		day, total, responses[1:])
}

func storeOf(t *testing.T, days ...int) Answerer {
	t.Helper()
	if len(days) == 0 {
		return From(store.None("test"))
	}
	var checkpoints []string
	for _, day := range days {
		checkpoints = append(checkpoints, upTo(day))
	}
	folder := source.Folder{Name: "test", Files: testkit.Store(t, checkpoints...)}
	return From(testkit.Must(cache.New(folder, "").Refresh(t.Context())))
}

func waitingOf(t *testing.T, days ...int) (waiting Waiting) {
	for _, day := range days {
		testkit.Check(t, waiting.Add(testkit.Must(checkpoint.Parse([]byte(upTo(day))))))
	}
	return waiting
}

// outputByDay ends with the part that waits.
func outputByDay(t *testing.T, waiting Waiting, stored Answerer) string {
	t.Helper()
	spending := testkit.Must(stored.Spend(t.Context(), SpendLookup{By: []string{"day"}, Waiting: waiting}))
	outputs := make([]int64, len(spending.Groups)+1)
	for i, group := range spending.Groups {
		for _, use := range group.Models {
			outputs[i] += use.Output
		}
	}
	for _, use := range spending.Undelivered {
		outputs[len(outputs)-1] += use.Output
	}
	return fmt.Sprint(outputs)
}

func TestEachTokenCountsOnceWhereverItIs(t *testing.T) {
	for name, c := range map[string]struct {
		stored, waiting []int
		want            string
	}{
		"no store yet":             {nil, []int{1, 3}, "[10 100 1000 1110]"},
		"a run that grew":          {[]int{1}, []int{2, 3}, "[10 100 1000 1100]"},
		"delivered, not yet freed": {[]int{3}, []int{3}, "[10 100 1000 0]"},
		"overtaken by a later one": {[]int{3}, []int{2}, "[10 100 1000 0]"},
		"noted twice":              {[]int{2}, []int{3, 3}, "[10 100 1000 1000]"},
		"nothing waits":            {[]int{3}, nil, "[10 100 1000 0]"},
	} {
		if got := outputByDay(t, waitingOf(t, c.waiting...), storeOf(t, c.stored...)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWaitingCheckpointsCrossTheNetworkWithoutTheirWords(t *testing.T) {
	var sent, received SpendLookup
	worded := strings.Replace(upTo(3), "{", `{"title":"zeppelin","transcript":{"messages":[{"role":"user","content":"zeppelin"}]},`, 1)
	testkit.Check(t, sent.Waiting.Add(testkit.Must(checkpoint.Parse([]byte(worded)))))
	body := testkit.Must(sent.encodeBody())
	testkit.Check(t, received.DecodeBody(body))
	if got := outputByDay(t, received.Waiting, storeOf(t, 1)); got != "[10 100 1000 1100]" || bytes.Contains(body, []byte("zeppelin")) {
		t.Errorf("got %s from %s", got, body)
	}
}
