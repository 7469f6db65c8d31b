package blame

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
)

// Work is what a session wrote and committed, or the part of that which a lookup asked for.
type Work struct {
	Edits   []Edit          `json:"edits"`
	Commits []SessionCommit `json:"commits"`
}

// Session names a session, and the checkpoint that its work was found in.
type Session struct {
	SessionID    string           `json:"session_id"`
	CheckpointID string           `json:"checkpoint_id"`
	Title        checkpoint.Label `json:"title"`
	Person       checkpoint.Label `json:"person"`
	Repo         checkpoint.Label `json:"repo"`
	CreatedAt    checkpoint.Time  `json:"created_at"`
}

// SessionWork is a session with its work.
type SessionWork struct {
	Session
	Work
}

// Edit is one change to one file.
type Edit struct {
	// Path starts at the top of the repository if FromTop is set. Otherwise it is as the agent gave it.
	Path    string `json:"path"`
	FromTop bool   `json:"from_top"`
	// Entry is the number of its call in the conversation.
	Entry int             `json:"entry"`
	At    checkpoint.Time `json:"timestamp"`
	// Lines are those that the edit left in place of the old ones. Marks has a character for each: markAdded, markKept or markMoved.
	Lines   Hashes `json:"lines"`
	Marks   string `json:"marks"`
	Removed Hashes `json:"removed"`
	// Cut says that the recorder kept only part of the edit's text.
	Cut bool `json:"cut"`
}

// Added returns the lines that the edit wrote.
func (e *Edit) Added() (added Hashes) {
	for i, mark := range []byte(e.Marks) {
		if mark == markAdded {
			added = append(added, e.Lines[i])
		}
	}
	return added
}

// The characters of Edit.Marks: the session wrote the line, only repeated it around its change, or took it from another place.
const (
	markAdded = '+'
	markKept  = '='
	markMoved = '>'
)

// SessionCommit is a commit that a session made, or that a hook recorded for it.
type SessionCommit struct {
	// SHA may be the start of one. It and Subject are "" where they are not known.
	SHA     string `json:"sha"`
	Subject string `json:"subject"`
	// Entry is the number of the `git commit` call in the conversation, or 0 for a hook's record.
	Entry int `json:"entry"`
	// The call ran between At and Until. Running says that it had no result yet.
	At      checkpoint.Time `json:"timestamp"`
	Until   checkpoint.Time `json:"until"`
	Running bool            `json:"running"`
}

// SessionWorkOf returns a checkpoint's session with all its work.
func SessionWorkOf(c *checkpoint.Checkpoint) SessionWork {
	return SessionWork{SessionOf(&c.Header), WorkOf(session.ConversationOf(c))}
}

// SessionOf names the session of a checkpoint.
func SessionOf(h *checkpoint.Header) Session {
	return Session{SessionID: h.SessionID, CheckpointID: h.ID, Title: h.Title, Person: h.Person, Repo: h.Repo, CreatedAt: h.CreatedAt}
}

// WorkOf returns what a checkpoint's session wrote and committed. A call without hashes is traced from its parameters.
func WorkOf(c *session.Conversation) (work Work) {
	// Until numberEntries, an Entry is the call's place among the calls.
	for i, call := range c.ToolCalls {
		at := cmp.Or(call.Timestamp, c.Session.StartedAt)
		command := ""
		if call.IsCommand() {
			command = call.Subject()
		}
		for _, edit := range EditsOf(call, command) {
			edit.Entry, edit.At = i, at
			work.Edits = append(work.Edits, edit)
		}
	}
	for i, made := range session.EachCommit(c.Checkpoint) {
		work.Commits = append(work.Commits, SessionCommit{
			SHA: made.SHA, Subject: made.Subject, Entry: i, At: cmp.Or(made.At, c.Session.StartedAt),
			Running: made.SHA == "" && c.ToolCalls[i].Success == nil,
		})
	}
	if len(work.Edits)+len(work.Commits) > 0 {
		work.numberEntries(c.Entries())
		work.namePaths(c.Checkouts)
		markMoves(work.Edits)
	}
	if len(c.CommitSHA) >= shortSHA {
		work.Commits = append(work.Commits, SessionCommit{SHA: strings.ToLower(string(c.CommitSHA)), At: c.CreatedAt})
	}
	return work
}

func (w *Work) namePaths(tops session.Checkouts) {
	for i := range w.Edits {
		edit := &w.Edits[i]
		edit.Path = session.CleanPath(edit.Path)
		// A relative path starts wherever the shell was, which no transcript says for certain.
		if relative := tops.Relative(edit.Path); relative != "" && session.IsAbsPath(edit.Path) {
			edit.Path, edit.FromTop = relative, true
		}
	}
}

// A call that commits is taken to run until somebody speaks again, within these bounds.
const (
	shortestCall = time.Minute
	longestCall  = time.Hour
)

func (w *Work) numberEntries(entries []session.Entry) {
	var numbers []int
	for _, entry := range entries {
		if entry.Role == session.RoleTool {
			numbers = append(numbers, entry.Number)
		}
	}
	for i := range w.Edits {
		w.Edits[i].Entry = numbers[w.Edits[i].Entry]
	}
	if len(w.Commits) == 0 {
		return
	}
	spokenAt := nextSpoken(entries)
	for i := range w.Commits {
		made := &w.Commits[i]
		made.Entry = numbers[made.Entry]
		made.Until = min(made.At+microseconds(longestCall), max(spokenAt[made.Entry], made.At+microseconds(shortestCall)))
	}
}

// nextSpoken gives, for each index, the time of the first entry from there on that is no call. After the last, that is never.
func nextSpoken(entries []session.Entry) []checkpoint.Time {
	times := make([]checkpoint.Time, len(entries)+1)
	times[len(entries)] = math.MaxInt64
	for i, entry := range slices.Backward(entries) {
		times[i] = entry.At
		if entry.Role == session.RoleTool {
			times[i] = times[i+1]
		}
	}
	return times
}

func microseconds(d time.Duration) checkpoint.Time { return checkpoint.Time(d.Microseconds()) }

// shortSHA is the fewest digits that git prints of a commit.
const shortSHA = 7
