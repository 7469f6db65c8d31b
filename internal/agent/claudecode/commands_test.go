package claudecode

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
)

func used(id, tool, input, output string) string {
	const start = `{"sessionId":"s","timestamp":"2026-03-02T09:02:00Z",`
	return fmt.Sprintf(start+`"type":"assistant","message":{"content":[{"type":"tool_use","id":%q,"name":%q,"input":%s}]}}`+"\n"+
		start+`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":%[1]q,"content":%[4]q}]}}`+"\n", id, tool, input, output)
}

func inBackground(command string) string {
	return said("s", "1", "go") + used("run", "Bash", `{"command":"`+command+`"}`, "Command running in background with ID: b7. It goes on.")
}

func polled(status, code, output string) string {
	return used("poll", "TaskOutput", `{"task_id":"b7"}`, "<retrieval_status>success</retrieval_status>\n<task_id>b7</task_id>\n<status>"+
		status+"</status>\n<exit_code>"+code+"</exit_code>\n<output>\n"+output+"\n</output>")
}

func TestABackgroundCommandGetsTheOutcomeOfItsEnd(t *testing.T) {
	notice := func(status, summary string) string {
		return strconv.Quote("<task-notification>\n<task-id>b7</task-id>\n<status>" + status + "</status>\n<summary>" + summary +
			"</summary>\n</task-notification>")
	}
	failed := notice("failed", `Background command "Test" failed with exit code 2`)
	queued := func(text string) string {
		return `{"type":"queue-operation","operation":"enqueue","content":` + text + "}\n"
	}
	attached := `{"type":"attachment","attachment":{"type":"queued_command","commandMode":"task-notification","prompt":` + failed + "}}\n"
	const test = "--- FAIL: TestTax"
	for name, c := range map[string]struct {
		lines   string
		want    checkpoint.Outcome
		excerpt string
	}{
		"no word of it": {"", checkpoint.Unclear, ""},
		"as a prompt":   {`{"type":"user","sessionId":"s","message":{"content":` + failed + "}}\n", checkpoint.Failed, ""},
		"attached":      {attached, checkpoint.Failed, ""},
		"passed":        {queued(notice("completed", `Background command "Find exit code 1" completed (exit code 0)`)), checkpoint.Passed, ""},
		"stopped":       {queued(notice("killed", `Background command "Test" was stopped`)), checkpoint.Unclear, ""},
		"still running": {polled("running", "", test), checkpoint.Unclear, ""},
		"asked after":   {queued(failed) + polled("failed", "2", test), checkpoint.Failed, test},
		"asked before":  {polled("failed", "2", test) + queued(failed), checkpoint.Failed, test},
	} {
		call := only(t, inBackground("go test ./...")+c.lines).ToolCalls[0]
		if call.Outcome != c.want || !strings.Contains(string(call.Excerpt), c.excerpt) {
			t.Errorf("%s: got %s, %q", name, call.Outcome, call.Excerpt)
		}
	}
}

func TestABackgroundCommandsOutputKeepsNoValueOfAnEnvFile(t *testing.T) {
	c := only(t, inBackground("cat .env; make")+polled("failed", "2", "SHOP_NAME=marmalade\nerror: no rule"))
	if got := fmt.Sprint(c.Transcript.Messages, c.ToolCalls[0].Result, c.ToolCalls[0].Excerpt); strings.Contains(got, "marmalade") {
		t.Errorf("got %s", got)
	}
}

func TestPowerShellIsAShell(t *testing.T) {
	call := only(t, said("s", "1", "go")+used("run", "PowerShell", `{"command":"go test ./..."}`, "--- FAIL: TestTax\nFAIL")).ToolCalls[0]
	if !call.IsCommand() || call.Subject() != "go test ./..." || call.Outcome != checkpoint.Failed {
		t.Errorf("got %+v", call)
	}
}

func TestACellIsHashedAsTheNotebookHasIt(t *testing.T) {
	input := `{"notebook_path":"/src/tax.ipynb","new_source":"rate = 19\nprint(\"net\", rate)"}`
	changes := fmt.Sprint(only(t, said("s", "1", "go")+used("edit", "NotebookEdit", input, "Updated")).ToolCalls[0].Changes)
	for _, inFile := range []string{`   "source": "rate = 19\nprint(\"net\", rate)",`, `"rate = 19\n",` + "\n" + `"print(\"net\", rate)"`} {
		if !strings.Contains(changes, " "+blame.HashText(inFile).String()+"}") {
			t.Errorf("%s lacks %s", changes, inFile)
		}
	}
}
