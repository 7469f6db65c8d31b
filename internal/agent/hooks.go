package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/output"
)

// Our names for the events that an agent's hooks are for, as `capture hook` takes them.
const (
	// SessionStart lets a session be stored although its agent is killed. Where Recall is on, its hook does that too.
	SessionStart = "session-start"
	SessionEnd   = "session-end"
	// Recall is any event that recall may answer.
	Recall = "recall"
	// Verify is the agent's wish to stop, at the end of a turn.
	Verify = "verify"
)

// Hooks says where a program takes its hooks, and what it gives them.
type Hooks struct {
	// File returns the file that holds the hooks for a checkout.
	File func(top string) string
	// InCheckout says that the file is one person's, in the checkout. Hooks in the user's home name the repository that they are for.
	InCheckout bool

	// Slots are our places in a file of JSON settings that is shared with others.
	Slots          []Slot
	AllowsComments bool
	// Render, in place of Slots, makes a file that is all ours.
	Render func(Commands) ([]byte, error)
	// DollarSign, if set, is how "$" is written so that the program passes it on to the shell.
	DollarSign string

	// EachTurn says that the hooks for a session's start and end run around each turn, since the program has no better events.
	EachTurn bool
	// VerifyLimit says which of the program's versions cannot send their agent back, if any.
	VerifyLimit string
	// Trust says what the user must do before the program runs a new hook. IsTrusted reports whether that has been done.
	Trust     string
	IsTrusted func(file, command string) bool

	// NewInput returns the value that a hook's JSON is decoded into.
	NewInput func() HookInput
}

// Slot is the place of one of our hooks: the program's name for the event, ours, and the tools that it is for.
type Slot struct {
	List, Event, Matcher string
	// Timeout is in the program's own unit. With 0, the program chooses.
	Timeout float64
}

// The slots that most programs name alike.
var (
	EndSlot   = Slot{List: "SessionEnd", Event: SessionEnd}
	StartSlot = Slot{List: "SessionStart", Event: SessionStart}
	BriefSlot = Slot{List: "SessionStart", Event: Recall}
	StopSlot  = Slot{List: "Stop", Event: Verify}
)

// HintSlot is the slot after a use of the program's shell tool.
func HintSlot(list, tool string) Slot { return Slot{List: list, Event: Recall, Matcher: tool} }

// Commands are the shell lines of our hooks. An empty one is not wanted.
type Commands struct {
	Start  string `json:"start"`
	End    string `json:"end"`
	Recall string `json:"recall"`
	Verify string `json:"verify"`
}

// In returns a plugin's source with the commands, as JSON, in place of the word COMMANDS.
func (c Commands) In(source []byte) ([]byte, error) {
	commands, err := output.Marshal(c)
	return bytes.Replace(source, []byte("COMMANDS"), bytes.TrimSpace(commands), 1), err
}

// OwnFileName names the file that has only our hooks for a checkout's repository.
func OwnFileName(top, extension string) string {
	return "egg-checkpoint-" + disk.NameFor(config.MainCheckout(top)) + extension
}

// HookInput is what a program gives one of its hooks.
type HookInput interface {
	// IsForeign reports whether another program ran the hook.
	IsForeign() bool
	// Folder returns the folder that the session belongs to.
	Folder() string
	// Transcript returns the session's transcript. It is "" for a session that has none of its own.
	Transcript() (string, error)
	// Event returns what recall is to answer.
	Event() Event
	// Reply returns what the hook prints to add a text to the model's context.
	Reply(text string) ([]byte, error)
	// Stop returns what Verify is to answer.
	Stop() Stop
}

// ErrNoTranscript says that a hook's input does not lead to a session.
var ErrNoTranscript = errors.New("the hook got no JSON with a transcript_path or a session")

// Event is the start of a session, or else a shell command that has ended.
type Event struct {
	// Session is the id that `capture` gives the session. Subagent tells its subagents apart, since each has a context of its own.
	Session, Subagent string
	// Compacted says that it starts again from a summary, and so has lost what it was told.
	Starts, Compacted bool
	// Output is all that Command printed. Failed says that the agent's program reported an error, or an exit code other than 0.
	// Where the program does not tell, a failed test or build is still known by its output.
	Command, Output string
	Failed          bool
}

// Stop is the end of a turn.
type Stop struct {
	// IsAgain says that a hook has already sent the agent back in this turn. AwaitsSubagent says that one is still at work.
	IsAgain, AwaitsSubagent bool
}

// SendBack writes the reply that refuses a stop, and gives the model a reason. Every program takes the same.
func SendBack(to io.Writer, reason string) error {
	reply, err := output.Marshal(struct {
		Decision string `json:"decision"`
		Reason   string `json:"reason"`
	}{"block", reason})
	if err == nil {
		_, err = to.Write(reply)
	}
	return err
}

// CommonInput is the HookInput that most programs follow, as do our own plugins. An agent embeds it, and replaces what differs.
type CommonInput struct {
	Hook           string `json:"hook_event_name"`
	Source         string `json:"source"`
	Session        string `json:"session_id"`
	Subagent       string `json:"agent_id"`
	WorkingFolder  string `json:"cwd"`
	TranscriptPath string `json:"transcript_path"`
	Input          struct {
		Command string `json:"command"`
	} `json:"tool_input"`
	// Response is there if the command exited with 0, and Error if it did not.
	Response    json.RawMessage `json:"tool_response"`
	Error       string          `json:"error"`
	Interrupted bool            `json:"is_interrupt"`
	// The rest comes with a stop.
	WasSentBack bool             `json:"stop_hook_active"`
	Background  []backgroundTask `json:"background_tasks"`
}

type backgroundTask struct {
	Type string `json:"type"`
}

// IsForeign implements HookInput.
func (*CommonInput) IsForeign() bool { return false }

// Folder implements HookInput.
func (in *CommonInput) Folder() string { return in.WorkingFolder }

// Transcript implements HookInput.
func (in *CommonInput) Transcript() (string, error) {
	if in.TranscriptPath == "" {
		return "", ErrNoTranscript
	}
	return config.ExpandHome(in.TranscriptPath), nil
}

// Event implements HookInput. The event of any other hook gets no answer, nor does a command that the person stopped.
func (in *CommonInput) Event() Event {
	var response struct {
		Stdout      string `json:"stdout"`
		Stderr      string `json:"stderr"`
		Interrupted bool   `json:"interrupted"`
	}
	// Another tool's response has another shape, and no command either.
	_ = json.Unmarshal(in.Response, &response)
	event := Event{Session: in.Session, Subagent: in.Subagent, Starts: in.Hook == "SessionStart"}
	event.Compacted = event.Starts && in.Source == "compact"
	switch {
	case in.Interrupted || response.Interrupted:
	case in.Hook == "PostToolUseFailure":
		event.Command, event.Output, event.Failed = in.Input.Command, in.Error, true
	case in.Hook == "PostToolUse":
		event.Command, event.Output = in.Input.Command, response.Stdout+"\n"+response.Stderr
	}
	return event
}

// Stop implements HookInput.
func (in *CommonInput) Stop() Stop {
	isSubagent := func(task backgroundTask) bool { return task.Type == "subagent" || task.Type == "workflow" }
	return Stop{IsAgain: in.WasSentBack, AwaitsSubagent: slices.ContainsFunc(in.Background, isSubagent)}
}

// Reply implements HookInput.
func (in *CommonInput) Reply(text string) ([]byte, error) {
	type added struct {
		Hook    string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	}
	return output.Marshal(struct {
		Output added `json:"hookSpecificOutput"`
	}{added{in.Hook, text}})
}

// ReadInput reads what the program gives a hook. It does not wait for the end of the stream.
func (h Hooks) ReadInput(stream io.Reader) (HookInput, error) {
	input := h.NewInput()
	if err := json.NewDecoder(io.LimitReader(stream, incident.MaxOutput)).Decode(input); err != nil {
		return nil, fmt.Errorf("the hook got no JSON of at most %d MB: %w", incident.MaxOutput>>20, err)
	}
	return input, nil
}
