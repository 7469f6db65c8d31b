// Package review judges what stands behind a change: whether its code was tested after its last edit, and what else a reviewer
// should know. It does no I/O. It accuses only when it is sure, and what the record cannot tell is Unknown.
//
// ActivityOf reduces a checkpoint to the events that matter. A Timeline puts sessions' events in order, and judges changes by them.
package review

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
)

// Activity is what a run did up to one checkpoint.
type Activity struct {
	Task   string  `json:"task"`
	Events []Event `json:"events"`
	// Partial says that some of the transcript is missing, at places that are not known.
	Partial bool `json:"partial,omitzero"`
}

// EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	// Prompted is a message of the person's, who may have edited files before it.
	Prompted EventKind = "prompt"
	// Edited has a Path, which may be a glob, or empty where a command changed files that it does not name.
	Edited EventKind = "edit"
	// Tested has a Run, and as its Path the folder that the shell was in, if that is known.
	Tested EventKind = "test"
	// Committed has the SHA, and the subject as its Text, where they are known.
	Committed EventKind = "commit"
	// Delegated is a task for a subagent whose calls were not recorded.
	Delegated EventKind = "lost_subagent"
	// Forgotten is the start or the end of a run that was forgotten.
	Forgotten EventKind = "forgotten"
	// SkippedHooks has as its Text how, such as "git commit --no-verify".
	SkippedHooks EventKind = "skip_hooks"
	// SkippedTest is an edit that added the line in Text to the file at Path. Test is the test that it stands in, if the edit shows that.
	SkippedTest EventKind = "skip_test"
	// Claimed has the sentence in which the agent said that tests pass. Excused is a message that puts a failure down to something else.
	Claimed EventKind = "claim"
	Excused EventKind = "excuse"
)

// Event is one thing that a session did.
type Event struct {
	Kind EventKind `json:"kind"`
	// Entry is its number in the transcript. It is 0 for a commit that only a hook recorded.
	Entry  int             `json:"entry"`
	At     checkpoint.Time `json:"timestamp"`
	Branch string          `json:"branch,omitzero"`
	Path   string          `json:"path,omitzero"`
	// FromTop says that Path starts at the top of the repository.
	FromTop bool             `json:"from_top,omitzero"`
	Text    string           `json:"text,omitzero"`
	SHA     string           `json:"sha,omitzero"`
	Test    string           `json:"test,omitzero"`
	Run     *failure.TestRun `json:"run,omitzero"`
	// ByCommand marks an edit whose lines are not known, such as one by `sed -i`.
	ByCommand bool `json:"by_command,omitzero"`
	// Undone marks a SkippedTest whose line a later edit took out.
	Undone bool `json:"undone,omitzero"`
	// Unbacked marks a claim that follows an edit with no command in between but git.
	Unbacked bool `json:"unbacked,omitzero"`
}

// quoteLength is where a quoted sentence or line is cut.
const quoteLength = 200

// ActivityOf returns the activity of a checkpoint, whose work is blame.WorkOf it.
func ActivityOf(c *session.Conversation, work blame.Work) Activity {
	if c.IsMarker() {
		start := Event{Kind: Forgotten, At: c.Session.StartedAt, Branch: string(c.Branch)}
		end := Event{Kind: Forgotten, At: c.CreatedAt, Branch: string(c.Branch)}
		return Activity{Events: []Event{start, end}}
	}
	r := newReader(c, work)
	call := 0
	for _, entry := range c.Entries() {
		r.entry = entry
		switch entry.Role {
		case session.RoleTool:
			r.readCall(call)
			call++
		case "assistant":
			r.readReply()
		case "user":
			// egg's recorder stores tools' results in the user's name, and no person takes part in its pipelines.
			if c.Pipeline == "" && session.TypedPart(entry.Text) != "" {
				r.add(Event{Kind: Prompted})
			}
		}
	}
	return Activity{
		Task: text.Clip(session.Task(c.Messages), quoteLength), Events: r.events,
		Partial: c.Transcript == nil && len(c.ToolCalls) == 0 || c.Transcript != nil && c.Transcript.Truncated,
	}
}

// reader goes through a conversation in order.
type reader struct {
	checkpoint *checkpoint.Checkpoint
	tops       session.Checkouts
	responses  []checkpoint.Response
	// runs is by the call's index, and edits and commits are by its entry.
	runs    map[int]*failure.TestRun
	edits   map[int][]blame.Edit
	commits map[int][]blame.SessionCommit
	// anyFailed says that one of runs failed.
	anyFailed bool
	// changed has the paths of the changed files by their time, which is all that links them to a call.
	changed map[checkpoint.Time][]string

	events []Event
	entry  session.Entry
	branch string
	// folder is where the agent's shell is, within the repository. shellTops places its full paths there.
	folder    string
	shellTops func() session.Checkouts
	// skips has the places among events of those that are SkippedTest.
	skips []int
	// isStashed says that the work is put aside, so that tests run without it.
	isStashed bool
	// isUntried says that code was edited, and that no command but git has run since.
	isUntried bool
}

func newReader(c *session.Conversation, work blame.Work) *reader {
	r := &reader{
		checkpoint: c.Checkpoint, tops: c.Checkouts, responses: c.Responses(), branch: string(c.Branch),
		runs: map[int]*failure.TestRun{}, edits: map[int][]blame.Edit{}, commits: map[int][]blame.SessionCommit{},
		changed: map[checkpoint.Time][]string{},
	}
	r.shellTops = sync.OnceValue(func() session.Checkouts { return checkoutOf(c.Checkpoint) })
	if len(r.responses) > 0 {
		r.branch = cmp.Or(r.responses[0].Branch, r.branch)
	}
	for _, run := range c.TestRuns() {
		r.runs[run.Call], r.anyFailed = &run, r.anyFailed || run.Outcome == checkpoint.Failed
	}
	for _, edit := range work.Edits {
		r.edits[edit.Entry] = append(r.edits[edit.Entry], edit)
	}
	for _, made := range work.Commits {
		r.commits[made.Entry] = append(r.commits[made.Entry], made)
	}
	for _, file := range c.Files {
		if file.Changes() {
			r.changed[file.Timestamp] = append(r.changed[file.Timestamp], file.Path)
		}
	}
	return r
}

// add gives an event the present entry's number, time and branch.
func (r *reader) add(event Event) {
	event.Entry, event.At = r.entry.Number, cmp.Or(r.entry.At, r.checkpoint.Session.StartedAt)
	for len(r.responses) > 0 && r.responses[0].At <= event.At {
		r.branch = cmp.Or(r.responses[0].Branch, r.branch)
		r.responses = r.responses[1:]
	}
	event.Branch = cmp.Or(event.Branch, r.branch)
	r.events = append(r.events, event)
}

// readCall adds a call's edits, then its tests, then its commits, which is the order of nearly every command that has several.
func (r *reader) readCall(index int) {
	call := &r.checkpoint.ToolCalls[index]
	if r.entry.Outcome == checkpoint.Declined || r.entry.Outcome == checkpoint.NotRun {
		return
	}
	var effects effects
	if call.IsCommand() {
		effects = effectsOf(r.entry.Subject)
	}
	r.readEdits(call, effects.edited)
	r.isUntried = r.isUntried && !effects.runsOthers
	started := r.folder
	r.followShell(call)
	if run := r.runs[index]; run != nil && !r.isStashed && !effects.stashes {
		r.add(Event{Kind: Tested, Run: run, Path: r.folderOf(run, started)})
	}
	r.isStashed = (r.isStashed || effects.stashes) && !effects.unstashes
	commits := r.commits[r.entry.Number]
	if effects.skipsHooks != "" && (len(commits) > 0 || !call.Failed()) {
		r.add(Event{Kind: SkippedHooks, Text: effects.skipsHooks})
	}
	for _, made := range commits {
		r.add(Event{Kind: Committed, SHA: made.SHA, Text: text.Clip(made.Subject, quoteLength), Branch: branchCommittedTo(r.entry.Text)})
		r.isStashed = false
	}
	if r.isLostDelegation(index) {
		r.add(Event{Kind: Delegated})
		r.isUntried = false
	}
}

// readEdits takes the files that a call's hashes name, those that it is recorded to have changed, and those that its command names.
func (r *reader) readEdits(call *checkpoint.ToolCall, byCommand []string) {
	seen := map[string]bool{}
	add := func(file string, fromTop, isByCommand bool) {
		if file != "" {
			file = session.CleanPath(file)
		}
		if relative := r.tops.Relative(file); relative != "" && session.IsAbsPath(file) {
			file, fromTop = relative, true
		}
		if !seen[file] && len(file) <= session.MaxPathBytes {
			seen[file] = true
			r.add(Event{Kind: Edited, Path: file, FromTop: fromTop, ByCommand: isByCommand})
			if r.events[len(r.events)-1].editsCode() {
				r.isStashed, r.isUntried = false, true
			}
		}
	}
	edits := r.edits[r.entry.Number]
	for _, edit := range edits {
		add(edit.Path, edit.FromTop, edit.Cut)
	}
	if len(edits) == 0 && !call.Failed() {
		for _, file := range r.takeChanged(call) {
			add(file, false, true)
		}
	}
	for _, file := range byCommand {
		add(file, false, true)
	}
	r.readSkips(call, edits)
}

// takeChanged returns the changed files of a call's time that it names.
func (r *reader) takeChanged(call *checkpoint.ToolCall) (files []string) {
	// More calls than this at one time are those of a recorder without a clock.
	const most = 64
	candidates := r.changed[call.Timestamp]
	if len(candidates) == 0 || len(candidates) > most {
		return nil
	}
	r.changed[call.Timestamp] = slices.DeleteFunc(candidates, func(file string) bool {
		name := file[strings.LastIndexAny(file, `/\`)+1:]
		isNamed := strings.Contains(string(call.Parameters), name)
		if isNamed {
			files = append(files, file)
		}
		return isNamed
	})
	return files
}

// delegatingTools start a subagent.
var delegatingTools = []string{"task", "agent", "subagent", "spawn_agent", "invoke_agent", "delegate_to_agent"}

// isLostDelegation reports whether a call starts a subagent of which no call follows.
// egg's recorder sees a subagent's calls as the agent's own.
func (r *reader) isLostDelegation(index int) bool {
	delegates := func(call checkpoint.ToolCall) bool {
		return slices.Contains(delegatingTools, strings.ToLower(call.Name))
	}
	calls := r.checkpoint.ToolCalls
	if r.checkpoint.Program == "" || !delegates(calls[index]) || calls[index].Failed() {
		return false
	}
	// An agent may start several at once, and go on with its own work meanwhile.
	const mostBetween = 16
	following := calls[index+1 : min(index+1+mostBetween, len(calls))]
	return !slices.ContainsFunc(following, func(call checkpoint.ToolCall) bool { return call.Subagent })
}

// commitReport is how git reports a new commit, as in "[main 1a2b3c4] Add the tax".
var commitReport = text.LazyRegexp(`(?m)^\[(\S+) [0-9a-f]{7,40}\] `)

// branchCommittedTo is known better from git's output than from the transcript, since one command may make the branch and commit.
func branchCommittedTo(output string) string {
	if found := commitReport().FindStringSubmatch(output); found != nil {
		return found[1]
	}
	return ""
}
