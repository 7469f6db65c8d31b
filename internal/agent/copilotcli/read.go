package copilotcli

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
)

// event is one line of a session's log. A subagent's has an AgentID.
type event struct {
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	Timestamp checkpoint.Time `json:"timestamp"`
	AgentID   string          `json:"agentId"`
	Data      jsontext.Value  `json:"data"`
}

func parseEvent(text []byte) *event { return jsonl.Parse[event](text) }

// data has the fields of the events that are read.
type data struct {
	SessionID string          `json:"sessionId"`
	Version   string          `json:"copilotVersion"`
	StartTime checkpoint.Time `json:"startTime"`
	Context   place           `json:"context"`
	place

	Content agent.Text `json:"content"`
	// Source is set on a message that the person did not type.
	Source       string `json:"source"`
	Continuation bool   `json:"isAutopilotContinuation"`
	Message      string `json:"message"`
	Reason       string `json:"reason"`

	// ParentCall is how older versions mark a subagent's events.
	ParentCall string `json:"parentToolCallId"`
	toolEvent

	// Summary is a compaction's. TaskSummary is the last word of a task that the agent did by itself.
	Summary     string `json:"summaryContent"`
	TaskSummary string `json:"summary"`

	// Model is a reply's. Older versions name it only as it is chosen.
	Model         string `json:"model"`
	SelectedModel string `json:"selectedModel"`
	NewModel      string `json:"newModel"`
	Output        int64  `json:"outputTokens"`
	// Cost is the session's so far.
	Cost       nanoCredits            `json:"totalNanoAiu"`
	Compaction *usageRecord           `json:"compactionTokensUsed"`
	Usage      *usageRecord           `json:"usage"`
	Metrics    map[string]modelTotals `json:"modelMetrics"`
}

type place struct {
	Folder string `json:"cwd"`
	Branch string `json:"branch"`
	Origin string `json:"repository"`
	Commit string `json:"headCommit"`
}

type reader struct {
	own, subagent *agent.Thread
	// forked is when the session began. A fork's earlier events are its parent's.
	forked   checkpoint.Time
	refusals map[string]agent.Result
	// running has the commands that have outlasted their calls, by their shells. readers has the shell that a call asks after.
	running map[string]*runningCommand
	readers map[string]string

	run    run
	model  string
	ownKey bool
	// earlier has the totals of the last shutdown.
	earlier map[string]modelTotals
	// runningCost is Copilot CLI's last figure. ownCost is all its growth, without what a fork inherits.
	runningCost, ownCost nanoCredits
	// requests are those in the database, oldest first. Earlier runs have taken them up to the time in taken.
	requests func() []use
	taken    checkpoint.Time
}

// Read implements agent.Agent.
func (f *Agent) Read(extent agent.Extent, into *agent.Reading) error {
	return f.ReadFamily(extent, into, func(t *agent.Thread) error {
		beside := workspaceOf(t.File)
		t.Session.Name = cmp.Or(beside.Name, beside.Summary)
		r := &reader{
			own: t, subagent: t.OfSubagent(),
			refusals: map[string]agent.Result{}, running: map[string]*runningCommand{}, readers: map[string]string{},
			requests: sync.OnceValue(func() []use { return requestsOf(t.File, t.Session.ID()) }),
		}
		err := t.EachLine(r.visit)
		r.endCommands()
		r.endRun(cmp.Or(extent.Until, math.MaxInt64), nil)
		t.OnBranch(cmp.Or(t.Session.Branch, beside.Branch))
		return err
	})
}

// handlers has the events that add to a checkpoint.
var handlers = map[string]func(r *reader, t *agent.Thread, e *event, d *data){
	"session.start":               (*reader).start,
	"session.resume":              (*reader).resume,
	"session.context_changed":     func(_ *reader, t *agent.Thread, _ *event, d *data) { d.enter(t) },
	"session.error":               func(_ *reader, t *agent.Thread, e *event, d *data) { t.Broke(d.Message, e.ID, e.Timestamp) },
	"session.usage_record":        (*reader).useRecord,
	"session.shutdown":            (*reader).shutDown,
	"session.usage_checkpoint":    (*reader).noteCost,
	"session.compaction_complete": (*reader).compact,
	"session.model_change":        func(r *reader, _ *agent.Thread, _ *event, d *data) { r.model = cmp.Or(d.NewModel, r.model) },
	"session.task_complete":       func(_ *reader, t *agent.Thread, e *event, d *data) { t.Reply(d.TaskSummary, e.ID, e.Timestamp) },
	"system.notification":         (*reader).noteExit,
	"user.message":                (*reader).prompt,
	"assistant.message":           (*reader).reply,
	"tool.execution_start":        (*reader).startCall,
	"tool.execution_complete":     (*reader).endCall,
	"permission.completed":        (*reader).noteRefusal,
	"abort":                       (*reader).abort,
}

// bookkeeping has the families of the other events.
var bookkeeping = strings.Fields(`assistant audio blob command external_tool hook human_response image mcp model permission
	session skill subagent system tool tool_search`)

func (r *reader) visit(text []byte) error {
	e := parseEvent(text)
	if e == nil {
		r.own.Skip(text)
		return nil
	}
	if r.own.IsLate(e.Timestamp) {
		return jsonl.ErrStop
	}
	handle := handlers[e.Type]
	if family, _, _ := strings.Cut(e.Type, "."); handle == nil && slices.Contains(bookkeeping, family) {
		return nil
	}
	d := jsonl.Parse[data](e.Data)
	switch {
	case handle == nil || d == nil:
		r.own.Skip(text)
	case e.Timestamp != 0 && e.Timestamp < r.forked:
		r.inherit(d)
	default:
		// The copy is over, whatever the clock does from here on.
		r.forked = 0
		handle(r, r.threadOf(e, d), e, d)
	}
	return nil
}

// inherit notes the totals that a fork starts from.
func (r *reader) inherit(d *data) {
	r.runningCost, r.model = cmp.Or(d.Cost, r.runningCost), cmp.Or(d.NewModel, r.model)
	if d.Metrics != nil {
		r.earlier = d.Metrics
	}
}

func (r *reader) threadOf(e *event, d *data) *agent.Thread {
	if e.AgentID != "" || d.ParentCall != "" {
		return r.subagent
	}
	return r.own
}

func (p place) enter(t *agent.Thread) {
	t.WorksIn(p.Folder)
	t.OnBranch(p.Branch)
}

func (r *reader) start(t *agent.Thread, _ *event, d *data) {
	t.Session.Version, r.forked, r.model = d.Version, d.StartTime, d.SelectedModel
	d.Context.enter(t)
}

func (r *reader) resume(t *agent.Thread, e *event, d *data) {
	r.endCommands()
	r.endRun(e.Timestamp, nil)
	r.model = cmp.Or(d.SelectedModel, r.model)
	d.Context.enter(t)
}

func (r *reader) prompt(t *agent.Thread, e *event, d *data) {
	isTyped := (d.Source == "" || d.Source == "user") && !d.Continuation
	if isTyped || t.Subagent {
		t.Prompt(d.Content.String(), e.ID, e.Timestamp)
	}
}

func (r *reader) reply(t *agent.Thread, e *event, d *data) {
	r.noteReply(t, e, d)
	t.Reply(d.Content.String(), e.ID, e.Timestamp)
	for _, request := range d.Requests {
		t.Call(callOf(request.ID, request.Name, request.Arguments, e.Timestamp))
	}
}

func (r *reader) abort(t *agent.Thread, e *event, d *data) {
	if strings.HasPrefix(d.Reason, "user") {
		t.Interrupted(e.ID, e.Timestamp)
	}
}
