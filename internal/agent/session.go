package agent

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/redact"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
)

// Session gathers one session. Text is redacted and cut as it comes in, so no secret is ever held for long or written.
type Session struct {
	// Folder is where the session started. Use WorksIn to set it.
	Folder, Branch, Version string
	// Name is a title that the person or the agent's program gave the session, if any.
	Name string
	// Repository is the one that it started in, as far as the agent wrote that down.
	Repository Repository
	// Failed says that it ended in an error. UnreadLines counts the lines whose tokens, if any, could not be read.
	Failed      bool
	UnreadLines int
	// DeletesResponses says that the agent deletes the responses of a turn that is undone.
	DeletesResponses bool
	// Written is when its transcript last changed on this machine. Cuts counts the texts that were shortened.
	Written checkpoint.Time
	Cuts    int
	// StoredBefore says that an earlier release stored the session as it is now.
	StoredBefore bool

	ledger
	pullLinks   []checkpoint.PullLink
	id          string
	redactor    *redact.Redactor
	program     string
	folders     []string
	reading     *Reading
	commits     []string
	first, last checkpoint.Time
	// setBack counts the lines since last that are dated well before it.
	setBack   int
	messages  []checkpoint.Message
	outputs   keptOutputs
	toolCalls []checkpoint.ToolCall
	// files has what each of toolCalls touches.
	files [][]checkpoint.FileOperation
	calls map[string]int
	seen  map[[2]string]bool
	views fileViews
	// running has the commands that went on in the background, by their calls.
	running map[string]*running
	// unhashed has the changes of those of toolCalls that have no result yet.
	unhashed map[int][]change
	// exposures has what each call with no result yet may show, and typed what the person's own last command may.
	exposures map[string]exposure
	typed     exposure
	// personalLines are the lines of the personal files that it read. ownFolders are known to be of its repository.
	personalLines redact.Learned
	ownFolders    []string
	// current is where the agent works at present.
	current    string
	redactions int
}

// Bytes kept of each text. Tool results and parameters are mostly whole files, which git already has.
const (
	messageBytes   = 64 << 10
	resultBytes    = 16 << 10
	parameterBytes = 4 << 10
	summaryBytes   = 500
	labelBytes     = 500
)

// ID is the id that the transcript gives the session.
func (s *Session) ID() string { return s.id }

// StoredID is the id as a checkpoint has it.
func (s *Session) StoredID() checkpoint.Label { return checkpoint.Label(s.Label(s.id)) }

// Started returns the time of its first line.
func (s *Session) Started() checkpoint.Time { return s.first }

// Ended returns the time of its latest line.
func (s *Session) Ended() checkpoint.Time { return s.last }

// Folders lists those that it worked in.
func (s *Session) Folders() []string { return s.folders }

// Commits lists those that it made, as git printed them.
func (s *Session) Commits() []string { return s.commits }

// Saw notes that the session was at work at a time. One before 1970, such as the year 1, is some writer's "not known".
//
// The start names the run, so once the agent has answered it stands, even if the clock is set back.
func (s *Session) Saw(at checkpoint.Time) {
	if at <= 0 {
		return
	}
	if s.first == 0 || at < s.first && len(s.responses) == 0 {
		s.first = at
	}
	if at > s.last {
		s.last, s.setBack = at, 0
	}
}

// SawInOrder is Saw for the lines of the session's own file, which are written in order.
// If the clock was set back, each still makes the session a little newer, so that its checkpoints sort as they were made.
func (s *Session) SawInOrder(at checkpoint.Time) {
	const minute = 60_000_000
	s.Saw(at)
	if at > 0 && at < s.last-minute {
		s.setBack++
	}
}

// Link notes a pull request that the agent's program named.
func (s *Session) Link(link checkpoint.PullLink) {
	const most = 200
	link.Repo, link.At = s.Label(link.Repo), cmp.Or(link.At, s.last)
	if link.Number > 0 && len(s.pullLinks) < most && s.isNew("link", link.Repo+" "+link.Number.String()) {
		s.pullLinks = append(s.pullLinks, link)
	}
}

// WorksIn notes a folder that the agent worked in.
func (s *Session) WorksIn(folder string) {
	const most = 200
	s.Folder, s.current = cmp.Or(s.Folder, folder), cmp.Or(folder, s.current)
	if folder != "" && len(s.folders) < most && !slices.Contains(s.folders, folder) {
		s.folders = append(s.folders, folder)
	}
}

// Prompt adds a message in the person's name. What the harness put in it becomes a message of the system.
func (s *Session) Prompt(content, key string, at checkpoint.Time) (typedAny bool) {
	typed, added := session.SplitPrompt(text.WithoutRecords(s.hideTypedOutput(content)))
	s.Say("system", added, key, at)
	s.Say("user", typed, key, at)
	return typed != ""
}

func (s *Session) isNew(kind, key string) bool {
	identity := [2]string{kind, key}
	if s.seen[identity] {
		return false
	}
	s.seen[identity] = true
	return true
}

// Say adds a message, unless the same text has come with the same key, which names a line or a response.
func (s *Session) Say(role, content, key string, at checkpoint.Time) {
	content = text.WithoutRecords(content)
	if strings.TrimSpace(content) != "" && s.isNew(role, key+fingerprint(content)) {
		s.messages = append(s.messages, checkpoint.Message{
			Role: role, Content: checkpoint.Label(s.clean("", s.withoutQuotes(content), messageBytes)), Timestamp: at,
			UUID: checkpoint.Label(fingerprint(key + content)),
		})
	}
}

func fingerprint(text string) string { return strconv.FormatUint(xxhash.Sum64String(text), 36) }

// Label cleans a short value. It counts no secret, since the same one is counted where it came from.
// A model, a branch or a path stays as it is although an env file names it too.
func (s *Session) Label(text string) string {
	// Most are a model, a branch or a path that has just been seen.
	recent := &s.reading.labels[xxhash.Sum64String(text)%uint64(len(s.reading.labels))]
	if recent.text != text {
		recent.text = text
		recent.cleaned, _, _ = redactAndCut(s.reading.redactor, "", text, labelBytes)
	}
	return recent.cleaned
}

func (s *Session) clean(name, text string, limit int) string {
	cleaned, secrets, cut := redactAndCut(s.redactor, name, text, limit)
	s.redactions += secrets
	if cut {
		s.Cuts++
	}
	return cleaned
}
