package codex

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"egg-checkpoint/internal/session"
)

const (
	testFails  = "--- FAIL: TestTax (0.00s)\nFAIL\n"
	testPasses = "ok  \tshop\t0.1s\n"
	completed  = "Script completed\nWall time 0.2 seconds\nOutput:\n"
	runsTest   = `const r = await tools.exec_command({cmd: "go test"});`
)

func answers(id string, parts ...string) string {
	for i, part := range parts {
		parts[i] = strconv.Quote(part)
	}
	const answer = `{"type":"custom_tool_call_output","call_id":%q,"output":[%s]}`
	return at(1, "response_item", fmt.Sprintf(answer, id, strings.Join(parts, ",")))
}

func starts(id, code string) string {
	return at(1, "response_item", fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":"exec","input":%q}`, id, code))
}

func runs(id, code string, printed ...string) string {
	return starts(id, code) + "\n" + answers(id, append([]string{completed}, printed...)...)
}

func whole(state, output string) string {
	return fmt.Sprintf(`{"chunk_id":"a",%s,"output":%q}`, state, output)
}

func TestAScriptsCommandsAreFoundHoweverItWritesThem(t *testing.T) {
	for code, want := range map[string]string{
		`tools.exec_command({"cmd": 'echo \'a\'\n\u00e9'})`:                                          "echo 'a'\né",
		"const n = 12; tools.exec_command({cmd: `gh pr view ${n} ${repo}` + ' -c' + f()})":           "gh pr view 12 ${repo} -c${…}",
		`await Promise.all(["a", "b"].map(cmd => tools.exec_command({cmd})))`:                        "a|b",
		`for (const [name, cmd] of [["x", "a"], ["y", "b"]]) await tools.exec_command({cmd})`:        "a|b",
		`async function run(job) { await tools.exec_command({cmd: job.line}) }; run({line: "a"})`:    "a",
		`let cmd = ["a", "b"].join(" && "); cmd += " c"; tools.exec_command({cmd})`:                  "a && b c",
		`// tools.exec_command({cmd: "a"})` + "\n" + `text('tools.exec_command({cmd: "b"})')`:        "",
		`const f = () => { f(); f(); f(); f(); f(); f(); f(); tools.exec_command({cmd: "a"}) }; f()`: "",
		`let cmd = "a";` + strings.Repeat("cmd += cmd;", 60) + `tools.exec_command({cmd})`:           "",
	} {
		var got []string
		for _, use := range toolUsesIn(code) {
			got = append(got, use.command())
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%.80s runs %q", code, got)
		}
	}
}

func TestEachCommandOfAScriptGetsItsOwnOutcome(t *testing.T) {
	const (
		both  = `const all = await Promise.all([tools.exec_command({cmd: "go test"}), tools.exec_command({cmd: "make"})]);`
		patch = `tools.apply_patch("*** Delete File: a");`
		polls = `text(await tools.write_stdin({session_id: 7, chars: %q}))`
		waits = `{"type":"function_call","call_id":"w","name":"wait","arguments":"{\"cell_id\":\"4\"}"}`
		event = `{"type":"item_completed","item":{"type":"CommandExecution","id":"e","process_id":"7","command":["go test"],"exit_code":1}}`
	)
	exits := func(code int) string { return whole(`"exit_code":`+strconv.Itoa(code), "") }
	slow := strings.Replace(completed, "0.2", "10.0", 1)
	left := runs("1", runsTest, whole(`"session_id":7`, ""))
	yields := starts("1", runsTest) + "\n" + answers("1", "Script running with cell ID 4\nWall time 10.0 seconds\nOutput:\n")
	throws := func(code, text string) string {
		return starts("1", code) + "\n" + answers("1", "Script failed\nWall time 0.0 seconds\nOutput:\n", "Script error:\n"+text)
	}
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"output alone":    {[]string{runs("1", runsTest, testFails), runs("2", runsTest, testPasses)}, "go test: failed|go test: passed"},
		"a printed code":  {[]string{runs("1", runsTest+"text(`EXIT=${r.exit_code}`)", "hm", "EXIT=2")}, "go test: failed"},
		"whole results":   {[]string{runs("1", both, "["+exits(0)+","+exits(2)+"]")}, "go test: passed|make: failed"},
		"labelled output": {[]string{runs("1", both, "--1--", testFails, "--2--", "")}, "go test: failed|make: unclear"},
		"one output":      {[]string{runs("1", both, testFails)}, "go test\nmake: failed"},
		"a wait":          {[]string{yields, at(2, "response_item", waits), answers("w", completed, exits(1))}, "go test: failed"},
		"no wait":         {[]string{yields}, "go test: unclear"},
		"a poll":          {[]string{left, runs("2", fmt.Sprintf(polls, ""), testPasses)}, "go test: passed"},
		"Ctrl-C":          {[]string{left, runs("2", fmt.Sprintf(polls, "\x03"), whole(`"exit_code":1`, "^C"))}, "go test: unclear"},
		"out of time":     {[]string{starts("1", runsTest), answers("1", slow, testPasses)}, "go test: unclear"},
		"an event":        {[]string{starts("1", runsTest), at(1, "event_msg", event), answers("1", completed, "")}, "go test: failed"},
		"a late event":    {[]string{left, at(2, "event_msg", event), runs("2", fmt.Sprintf(polls, ""), "")}, "go test: failed"},
		"a refusal":       {[]string{throws(runsTest, "exec_command failed: rejected by user")}, "go test: declined"},
		"a policy":        {[]string{throws(runsTest, `exec_command failed: Rejected(\"blocked by policy\")`)}, "go test: not_run"},
		"a bad patch":     {[]string{throws(patch+runsTest, "apply_patch verification failed")}, "a: failed"},
	} {
		got := read(t, append([]string{opens(ownID, "")}, c.lines...)...)
		if calls := strings.Join(got.Calls(), "|"); calls != c.want {
			t.Errorf("%s gives %q, want %q", name, calls, c.want)
		}
	}
}

func TestAnEnvFileStaysHiddenIfAScriptPrintsInAnotherOrder(t *testing.T) {
	got := read(t, opens(ownID, ""),
		runs("1", `tools.exec_command({cmd: "ls"}); tools.exec_command({cmd: "cat .env"})`, "GREETING=pelican-queue-7", "a.go"))
	if result := string(got.ToolCalls[0].Result); result == "" || strings.Contains(result, "pelican") {
		t.Errorf("got %q", result)
	}
}

func TestAPatchThatNamesAFileTwiceKeepsBothChanges(t *testing.T) {
	const event = `{"type":"patch_apply_end","call_id":"e","changes":{"/gone/shop/a":{"type":"update","unified_diff":"@@\n+second line\n"}}}`
	got := read(t, opens(ownID, ""),
		starts("1", `tools.apply_patch("*** Update File: a\n+first line\n*** Update File: a\n+second line\n*** End Patch")`),
		at(1, "event_msg", event), answers("1", completed, "{}"))
	if len(got.ToolCalls) != 1 || len(got.ToolCalls[0].Changes) != 2 {
		t.Errorf("got %+v", got.ToolCalls)
	}
}

func FuzzScript(f *testing.F) {
	f.Add("for (const {a, b: [c]} of [{a: `x${1}`, b: [,]}]) tools.exec_command({...d, cmd: a + c[0]})", whole(`"exit_code":1`, "x"))
	f.Fuzz(func(t *testing.T, code, printed string) {
		if uses := toolUsesIn(code); len(uses) > maxToolUses {
			t.Errorf("%d uses", len(uses))
		}
		if each := divided(outputsIn([]string{printed, printed}, code), 2); each != nil && len(each) != 2 {
			t.Errorf("%d outputs for 2 commands", len(each))
		}
	})
}

func TestAScriptsToDoListIsKeptBesideItsCommands(t *testing.T) {
	const plans = `await tools.update_plan({plan: [{step: "Round", status: "pending"}]});`
	for _, code := range []string{plans, plans + runsTest} {
		got := read(t, opens(ownID, ""), runs("a", code, whole(`"exit_code":0`, testPasses)))
		if left := session.StepsOf(got.ToolCalls).Left; len(left) != 1 || len(got.ToolCalls) != strings.Count(code, "tools.") {
			t.Errorf("%s leaves %q, with the calls %q", code, left, got.Calls())
		}
	}
}
