// Package claudecode reads the transcripts of Claude Code.
package claudecode

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/capture"
)

var errNoTranscript = errors.New("it is not a Claude Code transcript, which has one JSON object with a type on each line")

// knownTypes tell a transcript from any other file of JSON lines.
var knownTypes = []kind{"user", "assistant", "progress", "pr-link", "system", "summary", "file-history-snapshot", "queue-operation"}

type fileReader struct {
	into *capture.Reading
	path string
	// session is the one that a line without an id belongs to.
	session string
	// until and isPart are set for a subagent's file.
	until  checkpoint.Time
	isPart bool
	// inherited has the lines of each other session that has a file of its own beside this one.
	inherited  map[string]map[string]bool
	recognised bool
	clock      checkpoint.Time
	unnamed    int
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// Read implements capture.Format.
func (f *Format) Read(extent capture.Extent, into *capture.Reading) error {
	main := &fileReader{into: into, path: extent.Path, inherited: map[string]map[string]bool{}}
	main.session, _ = firstOf(extent.Path, func(l *line) string { return l.SessionID })
	main.session = cmp.Or(main.session, stem(extent.Path))
	lines := 0
	if err := eachLine(extent.Path, extent.Length, func(l *line) error { lines++; return main.visit(l) }); err != nil {
		return err
	}
	if !main.recognised && lines > 0 {
		into.BadLines = 0
		return errNoTranscript
	}
	for _, session := range slices.Clone(into.Sessions) {
		for _, part := range f.partsOf(extent.Path, session.ID(), len(into.Sessions) == 1) {
			reader := &fileReader{into: into, path: part, session: session.ID(), until: extent.Until, isPart: true}
			if err := eachLine(part, 0, reader.visit); err != nil {
				return fmt.Errorf("its subagent's tokens cannot be counted: %w", err)
			}
			into.Parts = append(into.Parts, part)
		}
	}
	return nil
}

func (r *fileReader) visit(l *line) error {
	if l == nil {
		r.into.BadLines++
		return nil
	}
	r.recognised = r.recognised || slices.Contains(knownTypes, l.Type)
	r.clock = cmp.Or(l.Timestamp, r.clock)
	if !l.isConversation() && l.Type != "progress" && l.Type != "pr-link" || r.until != 0 && l.Timestamp > r.until {
		return nil
	}
	if !r.isPart && l.SessionID != "" {
		var copied bool
		if r.session, copied = r.owner(l); copied {
			return nil
		}
	}
	session := r.into.Session(r.session)
	switch l.Type {
	case "pr-link":
		session.PR = cmp.Or(pullRequest(l), session.PR)
	case "progress":
		var data struct {
			Type    string `json:"type"`
			Message line   `json:"message"`
		}
		// Without a type of its own, a subagent's line is known by its usage and blocks.
		if checkpoint.Decode(l.Data, &data) == nil && data.Type == "agent_progress" {
			r.converse(session, &data.Message, true)
		}
	default:
		r.converse(session, l, r.isPart || l.IsSubagent)
	}
	return nil
}

// owner deals with a resumed session, whose file begins with lines under the earlier session's id.
// If that session has its own file, the lines that it holds are copies, and the rest are this file's.
func (r *fileReader) owner(l *line) (session string, copied bool) {
	if l.SessionID == stem(r.path) || !isFileName(l.SessionID) {
		return l.SessionID, false
	}
	original, looked := r.inherited[l.SessionID]
	if !looked {
		uuids := map[string]bool{}
		err := eachLine(filepath.Join(filepath.Dir(r.path), l.SessionID+".jsonl"), 0, func(other *line) error {
			if other != nil {
				uuids[lineKey(other)] = true
			}
			return nil
		})
		if err == nil {
			original = uuids
		}
		r.inherited[l.SessionID] = original
	}
	if original == nil {
		return l.SessionID, false
	}
	return stem(r.path), original[lineKey(l)]
}

func lineKey(l *line) string { return cmp.Or(l.UUID, string(l.Type)+l.Timestamp.String()) }

func pullRequest(l *line) checkpoint.Number {
	for _, text := range []string{strings.Trim(string(l.PRNumber), `"`), path.Base(l.PRURL)} {
		if number, err := strconv.ParseInt(text, 10, 64); err == nil && number > 0 {
			return checkpoint.Number(number)
		}
	}
	return 0
}

// converse marks a subagent's talk, so that it passes for neither the task nor the last word.
func (r *fileReader) converse(session *capture.Session, l *line, subagent bool) {
	m := l.Message
	if m == nil {
		return
	}
	session.Saw(r.clock)
	r.unnamed++
	key := cmp.Or(m.ID, l.RequestID, l.UUID, r.path+strconv.Itoa(r.unnamed))
	if !subagent {
		session.Folder, session.Version = cmp.Or(session.Folder, l.Folder), cmp.Or(l.Version, session.Version)
		if l.Branch != "" && l.Branch != "HEAD" {
			session.Branch = l.Branch
		}
		session.Say(speaker(l, m), m.Content.text(), key, r.clock)
	} else if text := m.Content.text(); text != "" {
		session.Say("system", "[subagent] "+text, key, r.clock)
	}
	for _, b := range m.Content {
		switch b.Type {
		case "tool_use":
			session.Call(b.ID, b.Name, b.Input, touchedFile(b), r.clock)
		case "tool_result":
			session.Result(b.ToolUseID, b.Content.text(), b.IsError, r.clock)
		}
	}
	if u := m.Usage; u != nil && m.Model != syntheticModel && l.ForkedFrom == nil {
		written := max(u.CacheWrite, u.Lifetimes.Minutes+u.Lifetimes.Hour)
		tokens := checkpoint.Tokens{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: written, CacheWrite1h: u.Lifetimes.Hour}
		const beyondAnyContext = 1e9
		if min(u.Input, u.Output, u.CacheRead, u.CacheWrite, u.Lifetimes.Hour) < 0 || max(u.Input, u.Output, u.CacheRead, written, u.Lifetimes.Hour) > beyondAnyContext {
			r.into.BadLines++
			return
		}
		session.Use(key, r.path, subagent, checkpoint.ModelTokens{Model: m.Model, Tokens: tokens})
	}
}

// syntheticModel marks a notice from Claude Code itself, which cost nothing.
const syntheticModel = "<synthetic>"

// speaker is "system" for whatever no person typed and no model wrote.
func speaker(l *line, m *message) string {
	text := strings.TrimSpace(m.Content.text())
	isBareCommand := strings.HasPrefix(text, "<command-") && (!strings.Contains(text, "<command-args>") || strings.Contains(text, "<command-args></"))
	if l.IsMeta || l.IsSummary || m.Model == syntheticModel || l.Type == "user" && (isBareCommand || strings.HasPrefix(text, "<local-command-")) {
		return "system"
	}
	return string(l.Type)
}

var fileOperations = map[string]string{
	"Read": "read", "Write": "write", "Edit": "edit", "MultiEdit": "edit", "NotebookEdit": "edit", "Glob": "glob", "Grep": "grep",
}

func touchedFile(b block) checkpoint.FileOperation {
	operation := fileOperations[b.Name]
	var input struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		Path     string `json:"path"`
		Pattern  string `json:"pattern"`
	}
	if operation == "" || checkpoint.Decode(b.Input, &input) != nil {
		return checkpoint.FileOperation{}
	}
	if operation == "glob" {
		input.Path = cmp.Or(input.Path, input.Pattern)
	}
	return checkpoint.FileOperation{Path: cmp.Or(input.File, input.Notebook, input.Path), Operation: operation}
}
