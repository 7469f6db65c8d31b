package copilotcli

import (
	"fmt"
	"testing"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/testkit/readertest"
)

func at(second int, kind, data string) string {
	return fmt.Sprintf(`{"type":%q,"id":"%s%d","timestamp":"2026-03-02T09:00:%02[3]dZ","data":%s}`, kind, kind, second, data)
}

var start = at(10, "session.start", `{"sessionId":"s","startTime":"2026-03-02T09:00:10Z","context":{"cwd":"/gone","branch":"main"}}`)

func reply(second int) string { return at(second, "assistant.message", `{"content":"ok"}`) }

func shutdown(second, requests, output int) string {
	return at(second, "session.shutdown", fmt.Sprintf(`{"modelMetrics":{"m":{"requests":{"count":%d},"usage":{"outputTokens":%d}}}}`, requests, output))
}

func record(second, output int) string {
	return at(second, "session.usage_record", fmt.Sprintf(`{"usage":{"model":"m","outputTokens":%d}}`, output))
}

func read(t *testing.T, lines ...string) readertest.Captured {
	t.Helper()
	return readertest.Read(t, New(), readertest.File(t, "s.jsonl", append([]string{start}, lines...)...))
}

func TestTotalsCountOnlyWhereNoRecordDoes(t *testing.T) {
	resume := at(20, "session.resume", `{}`)
	for name, c := range map[string]struct {
		lines              []string
		output, unrecorded int
	}{
		"totals that go on":        {[]string{reply(11), shutdown(12, 1, 10), resume, reply(21), shutdown(22, 2, 25)}, 25, 0},
		"totals that start again":  {[]string{reply(11), shutdown(12, 1, 10), resume, reply(21), reply(22), shutdown(23, 2, 25)}, 35, 0},
		"an upgrade":               {[]string{reply(11), shutdown(12, 1, 10), resume, record(21, 5), reply(21), shutdown(22, 2, 15)}, 15, 0},
		"a crash":                  {[]string{reply(11), resume, reply(21), shutdown(22, 1, 7)}, 7, 1},
		"a fork":                   {[]string{record(1, 100), reply(1), shutdown(2, 1, 100), resume, record(21, 5), reply(21)}, 5, 0},
		"an older fork":            {[]string{reply(1), shutdown(2, 1, 100), resume, reply(21), shutdown(22, 2, 104)}, 4, 0},
		"a clock that is set back": {[]string{record(11, 1), reply(11), record(3, 2), reply(3)}, 3, 0},
	} {
		usage := read(t, c.lines...).Usage
		if usage.Output != int64(c.output) || len(usage.Unrecorded) != c.unrecorded || !usage.Responses[0].Subscription {
			t.Errorf("%s gives %+v", name, usage)
		}
	}
}

func TestEachFormOfACallHasItsOutcome(t *testing.T) {
	use := func(id, tool, arguments, ending string) string {
		return at(11, "tool.execution_start", fmt.Sprintf(`{"toolCallId":%q,"toolName":%q,"arguments":%s}`, id, tool, arguments)) + "\n" +
			at(11, "tool.execution_complete", fmt.Sprintf(`{"toolCallId":%q,%s}`, id, ending))
	}
	printed := func(text string) string { return fmt.Sprintf(`"success":true,"result":{"content":%q}`, text) }
	got := read(t,
		use("1", "bash", `{"command":"make a"}`, printed("boom\n<exited with exit code 2>")),
		use("2", "bash", `{"command":"make b"}`, printed("<command with shellId: 3 is still running after 30 seconds.>")),
		at(11, "permission.completed", `{"toolCallId":"3","result":{"kind":"denied-interactively-by-user","feedback":"not that"}}`),
		use("3", "bash", `{"command":"make c"}`, `"success":false,"error":{"message":"rejected"}`),
		use("4", "create", `{"path":"no/a"}`, `"success":false,"error":{"message":"Parent directory does not exist"}`),
		use("5", "str_replace_editor", `{"command":"str_replace","path":"b","old_str":"x","new_str":"y"}`, printed("Done.")),
		use("6", "apply_patch", `"*** Begin Patch\n*** Delete File: c\n*** End Patch"`, printed("Done.")))
	readertest.Want(t, got.Calls()[:4], "make a: failed", "make b: unclear", "make c: declined not that", "no/a: failed")
	readertest.Want(t, got.Changes(), "edit b", "delete c")
}

func TestEachResponseHasTheBranchOfItsTime(t *testing.T) {
	got := read(t, record(11, 1), at(12, "session.context_changed", `{"cwd":"/gone","branch":"fix"}`), record(13, 1))
	readertest.Want(t, []string{got.Responses()[0].Branch, got.Responses()[1].Branch}, "main", "fix")
}

func FuzzEvents(f *testing.F) {
	f.Add(reply(11) + "\n" + record(11, 1) + "\n" + shutdown(12, 1, 2))
	f.Add(at(11, "tool.execution_complete", `{"result":{"content":"<exited with exit code 1>"}}`))
	f.Fuzz(func(t *testing.T, lines string) {
		_, _ = readertest.Try(t, New(), agent.Extent{Path: readertest.File(t, "s.jsonl", start, lines)})
	})
}
