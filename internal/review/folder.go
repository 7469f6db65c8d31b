package review

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
)

// changeOfFolder matches a `cd` that does not open a subshell.
var changeOfFolder = text.LazyRegexp(`(?:^|[;&\n]\s*)cd +("[^"]*"|'[^']*'|[^\s;&|)]+)`)

// gitBashDrive matches a Windows drive as Git Bash spells it.
var gitBashDrive = text.LazyRegexp(`^/([a-zA-Z])/`)

// followShell notes where a command leaves the shell. Only Claude Code keeps its shell's folder, and only inside the checkout.
func (r *reader) followShell(call *checkpoint.ToolCall) {
	if r.checkpoint.Program != checkpoint.ClaudeCode || call.Subagent || !call.IsCommand() || !strings.Contains(r.entry.Subject, "cd ") {
		return
	}
	tops := r.shellTops()
	for _, found := range changeOfFolder().FindAllStringSubmatch(r.entry.Subject, -1) {
		to := session.CleanPath(strings.Trim(found[1], `"'`))
		if !session.IsAbsPath(to) {
			to = path.Join(r.folder, to)
		}
		r.folder = path.Dir(cmp.Or(tops.Relative(to+"/x"), tops.Relative(gitBashDrive().ReplaceAllString(to, "$1:/")+"/x")))
		if r.folder == "." || strings.ContainsAny(to, "$~`") || found[1] == "-" || len(to) > session.MaxPathBytes {
			r.folder = ""
		}
	}
}

// checkoutOf falls back on a file's two names, since a checkpoint has no checkout's path if it was captured on another machine.
func checkoutOf(c *checkpoint.Checkpoint) session.Checkouts {
	if c.CheckoutPath != "" {
		return session.CheckoutsAt(c.CheckoutPath)
	}
	for _, file := range c.Files {
		if top, found := strings.CutSuffix(session.CleanPath(file.Path), "/"+file.Relative); found && session.IsAbsPath(top) {
			return session.CheckoutsAt(top)
		}
	}
	return session.Checkouts{}
}

// folderOf is where a run's shell was, given where its call started. It is "" for a subagent, which has a shell of its own.
func (r *reader) folderOf(run *failure.TestRun, started string) string {
	switch {
	case r.checkpoint.ToolCalls[run.Call].Subagent:
		return ""
	case slices.ContainsFunc(run.Ran.Steps, func(step failure.Invocation) bool { return session.IsAbsPath(step.Folder) }):
		return r.folder
	}
	return started
}
