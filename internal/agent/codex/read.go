package codex

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
)

// reader reads one rollout.
type reader struct {
	*agent.Thread
	meta   *meta
	copies copies
	usage  usage
	calls  calls
	held   *reply
	clock  checkpoint.Time
	lines  int
}

// Read implements agent.Agent.
func (f *Agent) Read(extent agent.Extent, into *agent.Reading) error {
	return f.ReadFamily(extent, into, func(t *agent.Thread) error {
		t.FollowGit()
		r := &reader{Thread: t, calls: newCalls()}
		err := t.EachLine(r.visit)
		r.releaseReply()
		r.endCalls()
		r.endUsage()
		if !t.Subagent {
			t.Session.Name = f.nameOf(t.Session.ID(), t.File)
		}
		return err
	})
}

func (r *reader) visit(text []byte) error {
	r.lines++
	l := parseLine(text)
	if l != nil && r.IsLate(l.Timestamp) {
		return jsonl.ErrStop
	}
	if l == nil || !r.read(l) {
		r.Skip(text)
	}
	return nil
}

// key names the present line. Codex may leave a rollout both plain and compressed, so the file's name is no part of it.
func (r *reader) key() string { return r.clock.String() + " " + strconv.Itoa(r.lines) }

// with passes a payload on, and reports whether it could be read.
func with[T any](payload jsontext.Value, use func(*T)) bool {
	parsed := jsonl.Parse[T](payload)
	if parsed != nil {
		use(parsed)
	}
	return parsed != nil
}

// read reports whether the line was understood.
func (r *reader) read(l *line) bool {
	r.clock = cmp.Or(l.Timestamp, r.clock)
	r.copies.pass(l)
	switch l.Type {
	case "session_meta":
		return with(l.Payload, r.begin)
	case "turn_context":
		return with(l.Payload, r.settle)
	case "token_usage_record":
		return with(l.Payload, r.useRecord)
	case "compacted":
		return with(l.Payload, r.compact)
	case "event_msg":
		return r.readEvent(l.Payload)
	case "response_item":
		if r.copies.isCopy() {
			return true
		}
		item := jsonl.Parse[responseItem](l.Payload)
		return item != nil && r.readItem(item)
	}
	return slices.Contains(bookkeeping, l.Type)
}

// bookkeeping has the types of line that add nothing to the conversation.
var bookkeeping = []string{
	"world_state", "dynamic_tools_updated", "security_risk_score", "realtime_item",
	"inter_agent_communication", "inter_agent_communication_metadata",
}

func (r *reader) begin(m *meta) {
	r.copies.open(m)
	if r.meta != nil && m.ID != r.meta.ID {
		return
	}
	r.meta = cmp.Or(r.meta, m)
	r.WorksIn(m.Folder)
	r.OnBranch(m.Git.Branch)
	if !r.Subagent {
		r.Session.Version = cmp.Or(m.Version, r.Session.Version)
	}
}

func (r *reader) settle(turn *turnSettings) {
	r.usage.model = cmp.Or(turn.Model, r.usage.model)
	r.usage.tier = cmp.Or(turn.Tier, r.usage.tier)
	if !r.copies.isCopy() {
		r.WorksIn(turn.Folder)
	}
}

// event has the fields of the events that begin and end a turn.
type event struct {
	TurnID   string       `json:"turn_id"`
	Reason   string       `json:"reason"`
	Message  string       `json:"message"`
	Settings turnSettings `json:"thread_settings"`
	Error    *struct {
		Message string `json:"message"`
	} `json:"error"`
}

// readEvent passes over the many events that repeat an item, or that only steer the screen.
func (r *reader) readEvent(payload jsontext.Value) bool {
	kind := jsonl.Parse[typed](payload)
	switch {
	case kind == nil:
		return false
	case kind.Type == "token_count":
		return with(payload, r.useCount)
	case kind.Type == "task_started" || kind.Type == "turn_started":
		return with(payload, func(e *event) { r.copies.startTurn(e.TurnID) })
	case kind.Type == "thread_settings_applied":
		return with(payload, func(e *event) {
			r.usage.tier = ""
			r.settle(&e.Settings)
		})
	case r.copies.isCopy():
		return true
	}
	switch kind.Type {
	case "item_completed":
		return r.readCompleted(payload)
	case "exec_command_end":
		return with(payload, r.ranCommand)
	case "patch_apply_end":
		return with(payload, r.changedFiles)
	case "mcp_tool_call_end":
		return with(payload, r.scriptCalledServer)
	case "web_search_end":
		return with(payload, r.scriptSearched)
	case "turn_aborted", "task_complete", "turn_complete", "error":
		return with(payload, r.endTurn)
	}
	return true
}

func (r *reader) endTurn(e *event) {
	r.endScripts(r.calls.cells)
	r.releaseReply()
	switch {
	case e.Reason == "interrupted":
		r.Interrupted(r.key(), r.clock)
	case e.Error != nil:
		r.Broke(e.Error.Message, r.key(), r.clock)
	case e.Message != "":
		r.Broke(e.Message, r.key(), r.clock)
	}
}

func (r *reader) readItem(item *responseItem) bool {
	r.releaseReply()
	switch item.Type {
	case "message":
		r.say(item)
	case "function_call", "custom_tool_call", "local_shell_call":
		r.usage.answered = true
		r.call(item)
	case "function_call_output", "custom_tool_call_output":
		r.result(item.CallID, agent.Text(item.Output))
	case "web_search_call":
		r.usage.answered = true
		r.searched(item.ID, item.Action)
	case "reasoning":
		r.usage.answered = true
	default:
		return slices.Contains(otherItems, item.Type)
	}
	return true
}

// otherItems hold nothing that a checkpoint keeps.
var otherItems = []string{
	"agent_message", "additional_tools", "tool_search_call", "tool_search_output", "image_generation_call", "ghost_snapshot",
	"compaction", "compaction_summary", "compaction_trigger", "context_compaction", "configuration_update", "other",
}
