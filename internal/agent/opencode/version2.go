package opencode

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
)

// entryHead is what the database has in columns, and an export in the message itself.
type entryHead struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Time struct {
		Created int64 `json:"created"`
	} `json:"time"`
}

// entry is a message of OpenCode 2, which holds its parts.
type entry struct {
	Text    string           `json:"text"`
	Summary string           `json:"summary"`
	Content []jsontext.Value `json:"content"`
	Model   model            `json:"model"`
	spend
	Error   problem `json:"error"`
	Outcome string  `json:"outcome"`
	// Metadata is whatever the maker of a message put there.
	Metadata jsontext.Value `json:"metadata"`
	// Location is where the session has moved to.
	Location location `json:"location"`
}

type model struct {
	ID       string `json:"id"`
	Provider string `json:"providerID"`
}

type location struct {
	Folder string `json:"directory"`
}

type problem struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// content is a part of an entry.
type content struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	ID    string `json:"id"`
	Tool  string `json:"name"`
	State struct {
		Status   string         `json:"status"`
		Input    jsontext.Value `json:"input"`
		Content  agent.Text     `json:"content"`
		Error    problem        `json:"error"`
		Metadata jsontext.Value `json:"metadata"`
	} `json:"state"`
	Time struct {
		Created   int64 `json:"created"`
		Completed int64 `json:"completed"`
	} `json:"time"`
}

// otherEntries hold nothing that a checkpoint keeps.
var otherEntries = strings.Fields("agent-switched model-switched system skill shell")

// entryReader reads the messages of one session of OpenCode 2.
type entryReader struct {
	*reader
	session session
	model   model
	// isUpgraded says that OpenCode 1 began it. Its totals then stem from the upgrade, and add nothing.
	isUpgraded bool
	// unlisted is what the session's totals have, and none of its messages so far.
	unlisted spend
	// running has the results so far of the commands that were moved to the background, by their shells.
	running map[string]agent.Result
}

func (r *reader) startEntries(s session, isUpgraded bool) *entryReader {
	return &entryReader{reader: r, session: s, isUpgraded: isUpgraded, unlisted: s.totals, running: map[string]agent.Result{}}
}

// read is given the parts that have rows of their own as a JSON list, if there are any.
func (r *entryReader) read(head entryHead, text, parts []byte) {
	if slices.Contains(otherEntries, head.Type) {
		return
	}
	e := jsonl.Parse[entry](text)
	if e == nil {
		r.Skip(text)
		r.unlisted = spend{}
		return
	}
	// A fork's copies keep their times, and their parent paid for them. Only a fork of OpenCode 1 has them in its totals.
	isCopy, at := head.Time.Created < r.session.created, atMilli(head.Time.Created)
	if !isCopy || !r.session.isFork {
		r.unlisted = r.unlisted.less(e.spend)
	}
	r.isFork = r.isFork || isCopy
	if isCopy || r.IsLate(at) {
		return
	}
	if !r.isUpgraded {
		// The session's start names its run, and must stand if its first turn is undone.
		r.Session.Saw(atMilli(r.session.created))
	}
	if unfinished := jsonl.Parse[[]jsontext.Value](parts); unfinished != nil {
		e.Content = *unfinished
	}
	if !r.readEntry(head, e, at) {
		r.Skip(text)
	}
}

// readEntry reports whether the entry was understood.
func (r *entryReader) readEntry(head entryHead, e *entry, at checkpoint.Time) bool {
	switch head.Type {
	case "user":
		r.Prompt(e.Text, head.ID, at)
	case "assistant":
		r.model = e.Model
		for _, part := range e.Content {
			if !r.readContent(part, head.ID, at) {
				r.Skip(part)
			}
		}
		r.use(head.ID, e.Model, at, e.apart())
		r.endWith(e.Error, head.ID, at)
	case "compaction":
		r.Notice(e.Summary, head.ID, at)
		r.use(head.ID, cmp.Or(e.Model, r.model), at, e.apart())
	case "idle":
		if e.Outcome == "failed" && !r.Session.Failed {
			r.Broke(e.Error.Message, head.ID, at)
		}
	case "synthetic":
		r.endCommand(e, at)
	case "location-switched":
		r.WorksIn(e.Location.Folder)
	default:
		return false
	}
	return true
}

func (r *entryReader) endWith(p problem, id string, at checkpoint.Time) {
	switch p.Type {
	case "":
	case "aborted":
		r.Interrupted(id, at)
	default:
		r.Broke(cmp.Or(p.Message, p.Type), id, at)
	}
}

// readContent reports whether the part was understood.
func (r *entryReader) readContent(text []byte, message string, at checkpoint.Time) bool {
	switch c := jsonl.Parse[content](text); {
	case c == nil:
		return false
	case c.Type == "text":
		r.Reply(c.Text, message, at)
	case c.Type == "tool":
		r.callTool(c, at)
	default:
		return c.Type == "reasoning"
	}
	return true
}

// callTool puts a call into the shape that it has in OpenCode 1.
func (r *entryReader) callTool(c *content, at checkpoint.Time) {
	p := toolPart{Tool: c.Tool, CallID: c.ID}
	state := &p.State
	state.Status, state.Input, state.Metadata, state.Error = c.State.Status, c.State.Input, c.State.Metadata, c.State.Error.Message
	state.Output, state.Time.Start, state.Time.End = withoutExitLine(c.State.Content.String()), c.Time.Created, c.Time.Completed
	result, hasEnded := r.call(p, c.ID, at)
	if !hasEnded {
		return
	}
	switch failure := c.State.Error; {
	case strings.HasPrefix(failure.Message, "The user declined"):
		result.Outcome = checkpoint.Declined
	case failure.Type == "aborted", failure.Type == "tool.interrupted":
		result.Outcome = checkpoint.Interrupted
	case failure.Type == "permission.rejected":
		result.Outcome = checkpoint.NotRun
	}
	if end := endingOf(state.Metadata); end.Shell != "" && end.Exit == nil && !result.Failed {
		result.Outcome = checkpoint.Unclear
		r.running[end.Shell] = result
		return
	}
	r.Result(result)
}

// withoutExitLine leaves out the line that repeats a command's exit code.
func withoutExitLine(output string) string {
	const line = "\nExited with code "
	if at := strings.LastIndex(output, line); at >= 0 && strings.Trim(output[at+len(line):], "-0123456789") == "" {
		return output[:at]
	}
	return output
}

// endCommand reads the message with which OpenCode tells the model that a command in the background has ended.
func (r *entryReader) endCommand(e *entry, at checkpoint.Time) {
	end := endingOf(e.Metadata)
	started, isRunning := r.running[end.Shell]
	if !isRunning || end.Exit == nil {
		return
	}
	delete(r.running, end.Shell)
	_, output, _ := strings.Cut(strings.TrimSuffix(e.Text, "\n</shell>"), "\">\n")
	result := agent.Exited(*end.Exit, withoutExitLine(output))
	result.CallID, result.At = started.CallID, at
	r.Result(result)
}

// end counts what only the session's totals have: the call that names it, and the turns that were undone.
// Their models are not known, so OpenCode's own cost counts where it has one.
func (r *entryReader) end() {
	for _, shell := range slices.Sorted(maps.Keys(r.running)) {
		r.Result(r.running[shell])
	}
	n := r.unlisted.Tokens
	if r.isUpgraded || r.model.ID == "" || min(n.Input, n.Output, n.Reasoning, n.Cache.Read, n.Cache.Write) < 0 || n.Input+n.Output == 0 {
		return
	}
	response := r.unlisted.apart().response(r.model, atMilli(r.session.created))
	response.Summed, response.Partial = true, response.AgentCost > 0
	r.count(r.session.id, response)
	r.hasTitleCall = true
}
