package claudecode

import (
	"cmp"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/text"
)

// background follows the commands that go on after their calls have returned. It has each one's call, by the id of its task.
// A notice tells that one has ended, without its output. The agent may also ask for that, with a tool.
type background map[string]string

var (
	startedTask = text.LazyRegexp(`^Command [^\n]* with ID: ([\w-]+)`)
	// exitInSummary looks at the end, since the summary starts with the agent's own description of the command.
	exitInSummary = text.LazyRegexp(`exit code (\d+)\)?$`)
)

// element returns what stands in the first element with a name.
func element(markup, name string) string {
	_, rest, _ := strings.Cut(markup, "<"+name+">")
	inside, _, _ := strings.Cut(rest, "</"+name+">")
	return strings.TrimSpace(inside)
}

// endOf returns the result of a task, unless it still runs or was stopped.
func endOf(call, status, exitCode, output string) (result agent.Result, hasEnded bool) {
	result = agent.Result{CallID: call, Text: output, Failed: status == "failed" || exitCode != "" && exitCode != "0"}
	if result.Failed && exitCode != "" {
		result.Text = "Exit code " + exitCode + "\n" + output
	}
	return result, call != "" && (status == "completed" || status == "failed")
}

// noteResult passes on a result, and what it tells of a task.
func (b background) noteResult(session *agent.Session, result agent.Result) {
	if result.Outcome == checkpoint.Unclear {
		if task := startedTask().FindStringSubmatch(result.Text); task != nil {
			b[task[1]] = result.CallID
		}
	}
	if len(b) == 0 || !strings.HasPrefix(result.Text, "<retrieval_status>") {
		session.Result(result)
		return
	}
	head, output, _ := strings.Cut(result.Text, "<output>")
	output, _, _ = strings.Cut(output, "\n</output>")
	result.OutputOf = b[element(head, "task_id")]
	session.Result(result)
	if end, hasEnded := endOf(result.OutputOf, element(head, "status"), element(head, "exit_code"), output); hasEnded {
		session.Finish(end)
	}
}

// noteNotices reads the notices that a text starts with. One may be in the queue, in an attachment and in a prompt.
func (b background) noteNotices(session *agent.Session, content string) {
	const opening = "<task-notification>"
	if !strings.HasPrefix(strings.TrimSpace(content), opening) {
		return
	}
	for notice := range strings.SplitSeq(content, opening) {
		call, exitCode := cmp.Or(element(notice, "tool-use-id"), b[element(notice, "task-id")]), ""
		if found := exitInSummary().FindStringSubmatch(element(notice, "summary")); found != nil {
			exitCode = found[1]
		}
		if end, hasEnded := endOf(call, element(notice, "status"), exitCode, ""); hasEnded {
			session.FinishUnseen(end)
		}
	}
}
