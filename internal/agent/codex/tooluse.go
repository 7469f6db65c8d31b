package codex

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// toolUse is one call of a tool in a script.
type toolUse struct {
	tool     string
	argument value
}

func (u toolUse) isCommand() bool { return slices.Contains(shellTools, u.tool) }

func (u toolUse) command() string {
	if !u.isCommand() {
		return ""
	}
	return cmp.Or(u.argument.field("cmd"), u.argument.field("command"))
}

// poll has no process if the script passes on one that it was given, which is then part of the command before.
func (u toolUse) poll() poll {
	if u.tool != pollTool {
		return poll{}
	}
	return poll{u.argument.field("session_id"), u.argument.field("chars")}
}

// mayOutlast reports whether a call took all the time that Codex gives it before it answers that the process is still running.
func (u toolUse) mayOutlast(took time.Duration) bool {
	const usualMS, leastPollMS, mostMS, roundingMS = 10_000, 5_000, 30_000, 100
	limit, err := strconv.ParseInt(u.argument.field("yield_time_ms"), 10, 64)
	switch {
	case u.tool == pollTool && u.poll().typed == "":
		limit = max(limit, leastPollMS)
	case u.tool != pollTool && u.tool != "exec_command":
		return false
	case u.tool != pollTool && err != nil:
		limit = usualMS
	}
	return took.Milliseconds()+roundingMS >= min(limit, mostMS)
}
