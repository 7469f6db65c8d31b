package codex

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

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
	clock  checkpoint.Time
	lines  int
}

// Read implements agent.Agent.
func (f *Agent) Read(extent agent.Extent, into *agent.Reading) error {
	return f.ReadFamily(extent, into, func(t *agent.Thread) error {
		t.FollowGit()
		r := &reader{Thread: t, calls: newCalls()}
		err := jsonl.Each(t.File, 0, r.visit)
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
	case "event_msg":
		return r.readEvent(l.Payload)
	case "response_item":
		if r.copies.going {
			return true
		}
		item := jsonl.Parse[responseItem](l.Payload)
		return item != nil && r.readItem(item)
	}
	return slices.Contains(bookkeeping, l.Type)
}

// bookkeeping has the types of line that add nothing to the conversation.
var bookkeeping = []string{
	"compacted", "world_state", "dynamic_tools_updated", "security_risk_score", "realtime_item",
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
	if !r.copies.going {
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
	case r.copies.going:
		return true
	}
	switch kind.Type {
	case "item_completed":
		return r.readCompleted(payload)
	case "exec_command_end":
		return with(payload, r.ranCommand)
	case "patch_apply_end":
		return with(payload, r.changedFiles)
	case "turn_aborted", "task_complete", "turn_complete", "error":
		return with(payload, r.endTurn)
	}
	return true
}

func (r *reader) endTurn(e *event) {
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
	switch item.Type {
	case "message":
		r.say(item)
	case "function_call", "custom_tool_call", "local_shell_call":
		r.usage.answered = true
		r.call(item)
	case "function_call_output", "custom_tool_call_output":
		r.result(item.CallID, item.Output)
	case "web_search_call":
		r.Call(agent.Call{ID: cmp.Or(item.ID, r.key()), Tool: "web_search", Parameters: item.Action, At: r.clock})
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

func (r *reader) say(item *responseItem) {
	key := cmp.Or(item.ID, r.key())
	switch item.Role {
	case "assistant":
		r.usage.answered = true
		r.Reply(item.Content.String(), key, r.clock)
	case "user":
		if text := typedIn(item); text != "" {
			r.Prompt(text, key, r.clock)
		}
	}
}

// harnessOpenings start what Codex adds in the person's name, where it does not say so.
var harnessOpenings = []string{
	"<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<skill>", "<image", "</image>", "<turn_aborted>",
	"Warning: apply_patch was requested via", "Warning: The maximum number of unified exec",
}

// typedIn returns the person's part of a message. Codex's own instructions are the same in every session, and are left out.
func typedIn(item *responseItem) string {
	var own agent.Text
	for i, text := range item.Content {
		isHarness := slices.ContainsFunc(harnessOpenings, func(opening string) bool { return strings.HasPrefix(text, opening) })
		if kinds := item.Origin.Kinds; len(kinds) == len(item.Content) && kinds[i] != "unknown" {
			isHarness = isHarness || !strings.HasPrefix(kinds[i], "user.")
		}
		// An editor puts its open files before the request.
		if _, request, found := strings.Cut(text, "## My request for Codex:\n"); found {
			text = request
		}
		if !isHarness {
			own = append(own, text)
		}
	}
	return own.String()
}
