package copilotcli

import (
	"database/sql"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/readertest"
)

func replyOf(second, output int) string {
	return at(second, "assistant.message", fmt.Sprintf(`{"content":"ok","model":"m","outputTokens":%d}`, output))
}

var compaction = at(12, "session.compaction_complete", `{"success":true,"compactionTokensUsed":{"model":"m","outputTokens":100}}`)

func TestARunCountsOnceFromItsBestSource(t *testing.T) {
	resume := at(20, "session.resume", `{}`)
	for name, c := range map[string]struct {
		lines []string
		// requests has the output of each row of the database, by its second.
		requests           map[int]int
		output, unrecorded int
	}{
		"replies":                    {[]string{replyOf(11, 10), compaction}, nil, 110, 1},
		"records":                    {[]string{record(11, 10), replyOf(11, 10), compaction}, map[int]int{11: 10}, 110, 0},
		"a compaction with a record": {[]string{record(11, 100), compaction}, nil, 100, 0},
		"requests":                   {[]string{replyOf(11, 10), compaction}, map[int]int{11: 10, 12: 100, 13: 1}, 111, 0},
		"too few requests":           {[]string{replyOf(11, 10), replyOf(12, 5), shutdown(13, 2, 15)}, map[int]int{12: 5}, 15, 0},
		"requests of two runs":       {[]string{replyOf(11, 10), shutdown(12, 1, 10), resume, replyOf(21, 5)}, map[int]int{11: 10, 21: 5}, 15, 0},
		"totals with a compaction":   {[]string{replyOf(11, 10), compaction, shutdown(13, 2, 110)}, nil, 110, 0},
		"totals without it":          {[]string{replyOf(11, 10), compaction, shutdown(13, 1, 10)}, nil, 110, 0},
		"totals from after it":       {[]string{replyOf(11, 10), compaction, replyOf(13, 5), shutdown(14, 1, 5)}, nil, 115, 1},
	} {
		home := t.TempDir()
		events := filepath.Join(home, stateFolder, "s", eventsFile)
		testkit.WriteFile(t, events, start+"\n"+strings.Join(c.lines, "\n"))
		db := testkit.Must(sql.Open("sqlite", filepath.Join(home, "session-store.db")))
		testkit.Must(db.Exec(`pragma synchronous = off; create table assistant_usage_events (id integer primary key, session_id, model,
			output_tokens, created_at, input_tokens, cache_read_tokens, cache_write_tokens, total_nano_aiu, agent_id, parent_tool_call_id)`))
		for second, output := range c.requests {
			const insert = `insert into assistant_usage_events (session_id, model, output_tokens, created_at) values ('s', 'm', ?, ?)`
			testkit.Must(db.Exec(insert, output, fmt.Sprintf("2026-03-02T09:00:%02d.000Z", second)))
		}
		testkit.Check(t, db.Close())
		if usage := readertest.Read(t, New(), events).Usage; usage.Output != int64(c.output) || len(usage.Unrecorded) != c.unrecorded {
			t.Errorf("%s gives %+v", name, usage)
		}
	}
}

func TestTheRunningCostPaysForARunWithNoShutdown(t *testing.T) {
	cost := func(second int, dollars float64) string {
		return at(second, "session.usage_checkpoint", fmt.Sprintf(`{"totalNanoAiu":%.0f}`, dollars*1e11))
	}
	got := read(t, cost(1, 50), replyOf(11, 10), replyOf(12, 30), cost(13, 54), replyOf(14, 1), cost(15, 56), replyOf(16, 1))
	var shares []string
	for _, response := range got.Responses() {
		shares = append(shares, fmt.Sprint(math.Round(response.AgentCost), " ", response.Partial))
	}
	readertest.Want(t, shares, "1 true", "3 true", "2 true", "0 false")
	if got.Usage.Reported.Dollars != 6 {
		t.Errorf("it reports %+v", got.Usage.Reported)
	}
}

func TestALateResultGoesToItsCommand(t *testing.T) {
	use := func(id, tool, arguments, content string) string {
		return at(11, "tool.execution_start", fmt.Sprintf(`{"toolCallId":%q,"toolName":%q,"arguments":%s}`, id, tool, arguments)) + "\n" +
			at(11, "tool.execution_complete", fmt.Sprintf(`{"toolCallId":%q,"success":true,"result":{"content":%q}}`, id, content))
	}
	got := read(t,
		use("1", "powershell", `{"command":"make a"}`, "one\n<command with shellId: 7 is still running after 30 seconds.>"),
		use("2", "bash", `{"command":"make b"}`, "<command started in background with shellId: b>"),
		use("3", "bash", `{"command":"make c"}`, "<command started in background with shellId: c>"),
		at(11, "system.notification", `{"kind":{"type":"shell_completed","shellId":"b","exitCode":1}}`),
		use("4", "read_powershell", `{"shellId":"7"}`, "one\ntwo\n<shellId: 7 completed with exit code 2>"))
	readertest.Want(t, got.Calls()[:3], "make a: failed", "make b: failed", "make c: unclear")
	if result := got.ToolCalls[0].Result; result != "Exit code 2\none\ntwo" || got.ToolCalls[3].Failed() {
		t.Errorf("the command gets %q, and the reading %+v", result, got.ToolCalls[3])
	}
}
