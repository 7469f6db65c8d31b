// Package claudecode reads the transcripts of Claude Code.
package claudecode

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/pull"
)

var errNoTranscript = errors.New("it is not a Claude Code transcript, nor one of another agent that this version knows")

// knownTypes tell a transcript from any other file of JSON lines.
var knownTypes = []kind{"user", "assistant", "progress", "pr-link", "system", "summary", "file-history-snapshot", "queue-operation"}

type fileReader struct {
	into *agent.Reading
	// path is the file being read. transcript is the session's own file, which differs for a subagent's.
	path, transcript string
	// session is the one that a line without an id belongs to.
	session string
	// until and isPart are set for a subagent's file.
	until  checkpoint.Time
	isPart bool
	// resumed has the lines of each other session that this file names, and forked those that it may have copied unmarked.
	resumed    map[string]map[string]original
	forked     map[string]original
	accounts   accounts
	queue      queue
	tasks      background
	names      *names
	recognised bool
	clock      checkpoint.Time
	unnamed    int
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// Read implements agent.Agent.
func (f *Agent) Read(extent agent.Extent, into *agent.Reading) error {
	main := &fileReader{into: into, path: extent.Path, transcript: extent.Path, names: newNames(), accounts: accounts{}, tasks: background{},
		resumed: map[string]map[string]original{}, forked: map[string]original{}}
	main.session, _ = firstOf(extent.Path, func(l *line) string { return l.SessionID })
	main.session = cmp.Or(main.session, stem(extent.Path))
	if into.IsRecent {
		return f.readRecent(main, into)
	}
	for _, origin := range f.forkedFrom(extent.Path) {
		if err := addOriginals(origin, main.forked); err != nil {
			return fmt.Errorf("its copied lines cannot be told from its own: %w", err)
		}
		into.Origins = append(into.Origins, origin)
	}
	lines := 0
	if err := jsonl.Each(extent.Path, extent.Length, func(text []byte) error { lines++; return main.visit(text) }); err != nil {
		return err
	}
	if !main.recognised && lines > 0 {
		into.BadLines = 0
		return errNoTranscript
	}
	for _, session := range slices.Clone(into.Sessions) {
		session.Name = main.names.of(session.ID())
		for _, part := range f.partsOf(extent.Path, session.ID(), len(into.Sessions) == 1) {
			reader := &fileReader{
				into: into, path: part, transcript: extent.Path, session: session.ID(), until: extent.Until, isPart: true, accounts: main.accounts,
				tasks: main.tasks,
			}
			if err := jsonl.Each(part, 0, reader.visit); err != nil {
				return fmt.Errorf("its subagent's tokens cannot be counted: %w", err)
			}
			into.Parts = append(into.Parts, part)
		}
		account := main.accounts.of(session)
		account.inherits = account.inherits || len(main.resumed)+len(main.forked) > 0
		for _, file := range sideCallsOf(extent.Path, session.ID()) {
			if err := account.readSideCalls(session, file, extent.Until); err != nil {
				return fmt.Errorf("the tokens of its other calls cannot be counted: %w", err)
			}
		}
		account.close(session)
	}
	return nil
}

func (r *fileReader) visit(text []byte) error {
	l := parseLine(text)
	if l == nil {
		if r.into.BadLines++; bytes.Contains(text, []byte(`"assistant"`)) || bytes.Contains(text, []byte(`"usage"`)) {
			r.into.Session(r.session).UnreadLines++
		}
		return nil
	}
	if l.Message != nil && l.Message.Model != "" && !l.isConversation() && !slices.Contains(knownTypes, l.Type) {
		// It is a reply of an unknown kind. Other unknown kinds are bookkeeping, of which more are added every month.
		agent.NewThread(r.into, r.session, r.path, 0).Skip(text)
	}
	r.recognised = r.recognised || slices.Contains(knownTypes, l.Type)
	r.clock = cmp.Or(l.Timestamp, r.clock)
	if !r.isPart {
		r.noteAside(l)
		r.noteAccounting(l, text)
	}
	if len(r.tasks) > 0 && (r.until == 0 || r.clock <= r.until) {
		r.tasks.noteNotices(r.into.Session(r.session), cmp.Or(l.Queued.text(), attachedTo(l).Prompt.text()))
	}
	if !l.isConversation() && l.Type != "progress" && l.Type != "pr-link" || r.until != 0 && l.Timestamp > r.until {
		return nil
	}
	if !r.isPart && l.SessionID != "" {
		var copied bool
		r.session, copied = r.owner(l)
		if copied {
			return nil
		}
	}
	session := r.into.Session(r.session)
	switch l.Type {
	case "pr-link":
		session.Link(pullRequest(l))
	case "progress":
		if l.Progress.Type != "agent_progress" {
			break
		}
		// Without a type of its own, a subagent's line is known by its usage and blocks.
		if wrapped := parseLine(l.Progress.Line); wrapped != nil {
			wrapped.AgentID = l.Progress.AgentID
			r.converse(session, wrapped, true, r.isForked(l))
		}
	default:
		r.converse(session, l, r.isPart || l.IsSubagent, r.isForked(l))
	}
	return nil
}

// noteAside reads what stands beside the conversation in a session's own file: its names, and its queue of prompts.
func (r *fileReader) noteAside(l *line) {
	r.names.note(l, r.session)
	if l.Type != "queue-operation" && l.Type != "attachment" {
		return
	}
	typed := r.queue.taken(l)
	if typed != "" && !l.IsSubagent && len(r.into.Sessions) > 0 {
		r.unnamed++
		r.into.Session(r.session).Prompt(typed, "queued "+strconv.Itoa(r.unnamed), r.clock)
	}
}

func pullRequest(l *line) checkpoint.PullLink {
	link := pull.LinkAt(l.PRURL, l.Timestamp)
	if number, err := strconv.ParseInt(strings.Trim(string(l.PRNumber), `"`), 10, 64); err == nil && number > 0 {
		link.Number = checkpoint.Number(number)
	}
	return link
}

// converse marks a subagent's talk, so that it passes for neither the task nor the last word.
func (r *fileReader) converse(session *agent.Session, l *line, subagent, forked bool) {
	m := l.Message
	if m == nil {
		return
	}
	r.unnamed++
	key := r.accounts.of(session).keyOf(l, cmp.Or(m.ID, l.RequestID, l.UUID, r.path+strconv.Itoa(r.unnamed)), r.path)
	if subagent {
		session.Saw(r.clock)
		if text := m.Content.text(); text != "" {
			session.Say("system", "[subagent] "+text, key, r.clock)
		}
	} else {
		r.say(session, l, key)
	}
	for _, b := range m.Content {
		switch b.Type {
		case "text":
			if l.Type == "user" {
				r.tasks.noteNotices(session, b.Text)
			}
		case "tool_use":
			session.Call(callOf(b, subagent, r.clock))
		case "tool_result":
			r.tasks.noteResult(session, r.resultOf(b, l))
		}
	}
	r.use(session, l, key, subagent, forked)
}

// syntheticModel marks a notice from Claude Code itself, which cost nothing.
const syntheticModel = "<synthetic>"

// say adds a line of the session's own conversation. Whatever no person typed and no model wrote is the system's.
func (r *fileReader) say(session *agent.Session, l *line, key string) {
	session.SawInOrder(r.clock)
	session.WorksIn(l.Folder)
	session.Version = cmp.Or(l.Version, session.Version)
	if l.Branch != "" && l.Branch != "HEAD" {
		session.Branch = l.Branch
	}
	text, goesOn := l.Message.Content.text(), true
	switch {
	case l.IsMeta || l.IsSummary || l.Message.Model == syntheticModel:
		session.Say("system", text, key, r.clock)
		goesOn = false
	case l.Type == "user" && text != "":
		goesOn = session.Prompt(text, key, r.clock)
	default:
		session.Say(string(l.Type), text, key, r.clock)
	}
	if goesOn || l.IsAPIError {
		session.Failed = l.IsAPIError
	}
}
