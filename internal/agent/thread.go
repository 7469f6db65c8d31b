package agent

import (
	"bytes"
	"strconv"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
)

// Thread adds one conversation to a session: its own, or a subagent's.
type Thread struct {
	Session *Session
	// File is where it is read from. Folder is where the agent works at present.
	File, Folder string
	Subagent     bool

	reading *Reading
	until   checkpoint.Time
	reflog  reflog
}

// NewThread starts a session's own conversation. until is 0 for all of it.
func NewThread(into *Reading, session, file string, until checkpoint.Time) *Thread {
	return &Thread{Session: into.Session(session), File: file, reading: into, until: until}
}

// OfSubagent returns a thread for a subagent of the same session.
func (t *Thread) OfSubagent() *Thread {
	other := *t
	other.Subagent = true
	return &other
}

// IsLate reports whether a time is past the moment that is being captured.
func (t *Thread) IsLate(at checkpoint.Time) bool { return t.until != 0 && at > t.until }

// WorksIn notes the folder that relative paths are in from now on.
func (t *Thread) WorksIn(folder string) {
	if folder != "" {
		t.Folder = folder
		t.Session.WorksIn(folder)
	}
}

// OnBranch notes the branch that is checked out.
func (t *Thread) OnBranch(branch string) {
	if branch != "" && branch != "HEAD" && !t.Subagent {
		t.Session.Branch = branch
	}
}

// Prompt adds a message in the person's name. key names its record.
func (t *Thread) Prompt(text, key string, at checkpoint.Time) {
	t.Session.Saw(at)
	if t.Subagent {
		t.aside(text, key, at)
	} else if t.Session.Prompt(text, key, at) {
		t.Session.Failed = false
	}
}

// Reply adds what the model said.
func (t *Thread) Reply(text, key string, at checkpoint.Time) {
	t.Session.Saw(at)
	if t.Subagent {
		t.aside(text, key, at)
		return
	}
	t.Session.Failed = false
	t.Session.Say("assistant", text, key, at)
}

// aside marks a subagent's talk, so that it passes for neither the task nor the last word.
func (t *Thread) aside(text, key string, at checkpoint.Time) {
	if text != "" {
		t.Session.Say("system", "[subagent] "+text, key, at)
	}
}

// Notice adds what the agent's program said.
func (t *Thread) Notice(text, key string, at checkpoint.Time) { t.Session.Say("system", text, key, at) }

// Broke notes an error that ended a turn. The session has failed unless it goes on.
func (t *Thread) Broke(text, key string, at checkpoint.Time) {
	t.Session.Saw(at)
	t.Notice(text, key, at)
	t.Session.Failed = t.Session.Failed || !t.Subagent
}

// Interrupted notes that the person stopped the agent.
func (t *Thread) Interrupted(key string, at checkpoint.Time) {
	if !t.Subagent {
		t.Session.Saw(at)
		t.Notice(failure.InterruptionNote, key, at)
	}
}

// Call adds a use of a tool.
func (t *Thread) Call(call Call) {
	t.Session.Saw(call.At)
	call.Subagent = t.Subagent
	for i, file := range call.Files {
		call.Files[i].Path = t.fromSessionFolder(file.Path)
	}
	t.Session.Call(call)
}

// Result adds what a tool gave back.
func (t *Thread) Result(result Result) {
	t.Session.Saw(result.At)
	t.Session.Result(result)
}

// Exited is the result of a shell command. An exit code other than 0 heads the text, where the judge of failures looks for it.
func Exited(code int, output string) Result {
	if code == 0 {
		return Result{Text: output}
	}
	return Result{Text: "Exit code " + strconv.Itoa(code) + "\n" + output, Failed: true}
}

// Use counts a response, unless its counts are ones that no response can have.
func (t *Thread) Use(id string, response checkpoint.Response) {
	const beyondAnySession = 1e11
	n := response.Tokens
	least, most := min(n.Input, n.Output, n.CacheRead, n.CacheWrite), max(n.Input, n.Output, n.CacheRead, n.CacheWrite)
	switch {
	case least < 0 || most > beyondAnySession:
		t.reading.BadLines++
		t.Session.UnreadLines++
	case most > 0:
		response.Branch = t.reflog.branchAt(response.At)
		t.OnBranch(response.Branch)
		t.Session.Saw(response.At)
		t.Session.Use(id, Response{Response: response, File: t.File, Subagent: t.Subagent})
	}
}

// Skip counts a record that is damaged or of an unknown kind. If it may have held tokens, the session's cost is a lower bound.
func (t *Thread) Skip(record []byte) {
	t.reading.BadLines++
	for _, sign := range []string{`"usage"`, `usage_record"`, `"token_count"`, `"tokens"`, `"modelMetrics"`} {
		if bytes.Contains(record, []byte(sign)) {
			t.Session.UnreadLines++
			return
		}
	}
}
