// Package capture makes checkpoints from agents' transcripts, and gets them to a store through a durable spool.
package capture

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/jsonwalk"
	"egg-checkpoint/internal/redact"
)

// Format reads one kind of agent's transcripts. It is safe for concurrent use.
type Format interface {
	// Name is what notes in the spool call it.
	Name() string
	// OfCheckout lists the transcripts of a checkout's sessions, most recently active first.
	OfCheckout(top string) (transcripts iter.Seq[Transcript], searched string)
	// Under lists the transcripts at a path, and the parts of sessions that Read should come to use.
	Under(path string) (transcripts, parts []string, err error)
	// Read passes what a transcript holds to its sessions.
	Read(extent Extent, into *Reading) error
	// Continues reports whether the conversation goes on past a length of its transcript.
	Continues(path string, length int64) bool
}

// Transcript is a session's file, and when the session last wrote anything.
type Transcript struct {
	Path   string
	Active time.Time
}

// Extent is a transcript as it was at some moment.
type Extent struct {
	Path string `json:"transcript"`
	// Length is 0 for all of it. Until bounds the session's other files, whose lengths were not noted.
	Length int64           `json:"length"`
	Until  checkpoint.Time `json:"until"`
}

// Reading collects what one transcript holds.
type Reading struct {
	Sessions []*Session
	// BadLines counts the lines that did not parse. Parts are the other files that were read.
	BadLines int
	Parts    []string

	redactor *redact.Redactor
}

// NewReading also redacts any known secrets that it is given.
func NewReading(known ...string) (*Reading, error) {
	redactor, err := redact.New(known...)
	return &Reading{redactor: redactor}, err
}

// Session returns the session with an id, new if need be.
func (r *Reading) Session(id string) *Session {
	for _, session := range r.Sessions {
		if session.id == id {
			return session
		}
	}
	session := &Session{id: id, redactor: r.redactor, calls: map[string]int{}, responses: map[string]response{}, seen: map[[2]string]bool{}}
	r.Sessions = append(r.Sessions, session)
	return session
}

// Session gathers one session. Text is redacted and cut as it comes in, so no secret is ever held for long or written.
type Session struct {
	Folder, Branch, Version string
	PR                      checkpoint.Number

	id          string
	redactor    *redact.Redactor
	first, last checkpoint.Time
	messages    []checkpoint.Message
	toolCalls   []checkpoint.ToolCall
	files       []checkpoint.FileOperation
	calls       map[string]int
	responses   map[string]response
	seen        map[[2]string]bool
	redactions  int
	cuts        int
}

type response struct {
	checkpoint.ModelTokens
	file     string
	subagent bool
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

// Saw notes that the session was at work at a time.
func (s *Session) Saw(at checkpoint.Time) {
	if at != 0 {
		s.first, s.last = min(cmp.Or(s.first, at), at), max(s.last, at)
	}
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
func (s *Session) Say(role, text, key string, at checkpoint.Time) {
	if strings.TrimSpace(text) != "" && s.isNew(role, key+fingerprint(text)) {
		s.messages = append(s.messages, checkpoint.Message{
			Role: role, Content: checkpoint.Label(s.clean("", text, messageBytes)), Timestamp: at,
			UUID: checkpoint.Label(fingerprint(key + text)),
		})
	}
}

func fingerprint(text string) string { return strconv.FormatUint(xxhash.Sum64String(text), 36) }

// Call adds a tool call, and the file that it touches, if any.
func (s *Session) Call(id, tool string, parameters []byte, file checkpoint.FileOperation, at checkpoint.Time) {
	if _, repeated := s.calls[id]; repeated && id != "" {
		return
	}
	cleaned, err := jsonwalk.Strings(parameters, func(name, text string) string { return s.clean(name, text, parameterBytes) })
	if err != nil || len(cleaned) == 0 || cleaned[0] != '{' {
		cleaned = []byte("{}")
	}
	s.calls[id] = len(s.toolCalls)
	s.toolCalls = append(s.toolCalls, checkpoint.ToolCall{Name: cmp.Or(s.label(tool), "unknown"), ToolUseID: checkpoint.Label(s.label(id)), Parameters: cleaned, Timestamp: at})
	file.Path, file.Timestamp = s.label(file.Path), at
	s.files = append(s.files, file)
}

// Result gives a call its outcome. The text is also a message, which is where search looks.
func (s *Session) Result(id, text string, failed bool, at checkpoint.Time) {
	if id != "" && !s.isNew("result of", id) {
		return
	}
	text = s.clean("", text, resultBytes)
	if strings.TrimSpace(text) != "" && s.isNew("tool_result", fingerprint(text)) {
		s.messages = append(s.messages, checkpoint.Message{Role: "tool_result", Content: checkpoint.Label(text), Timestamp: at})
	}
	if i, known := s.calls[id]; known {
		s.toolCalls[i].Result, s.toolCalls[i].Success = checkpoint.Label(shorten(text, summaryBytes)), new(!failed)
	}
}

// Use counts a response once. Its last line in a file holds its final count; where two files hold it, the fuller one does.
func (s *Session) Use(id, file string, subagent bool, usage checkpoint.ModelTokens) {
	if earlier, repeated := s.responses[id]; !repeated || earlier.file == file || usage.Output >= earlier.Output {
		usage.Model = s.label(usage.Model)
		s.responses[id] = response{usage, file, subagent}
	}
}

// label cleans a short value. It counts no secret, since the same one is counted where it came from.
func (s *Session) label(text string) string {
	cleaned, _, _ := redactAndCut(s.redactor, "", text, labelBytes)
	return cleaned
}

func (s *Session) clean(name, text string, limit int) string {
	cleaned, secrets, cut := redactAndCut(s.redactor, name, text, limit)
	if s.redactions += secrets; cut {
		s.cuts++
	}
	return cleaned
}

// redactAndCut redacts before it cuts, or half of a secret, which no rule matches, could be left.
func redactAndCut(redactor *redact.Redactor, name, text string, limit int) (cleaned string, secrets int, cut bool) {
	margin := limit + redact.Reach
	if len(text) <= 2*margin {
		cleaned, secrets = redactor.Field(name, text)
		return shorten(cleaned, limit), secrets, len(cleaned) > limit
	}
	// Only the two ends of a huge text are redacted. Each then loses as much as a halved secret could take up.
	head, inHead := redactor.Field(name, text[:margin])
	tail, inTail := redactor.Text(text[len(text)-margin:])
	head, tail = head[:min(max(len(head)-redact.Reach, 0), limit*3/4)], tail[max(min(redact.Reach, len(tail)), len(tail)-limit/4):]
	return joinEnds(head, tail, len(text)), inHead + inTail, true
}

// shorten keeps the start and the end, where errors are.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return joinEnds(text[:limit*3/4], text[len(text)-limit/4:], len(text))
}

func joinEnds(head, tail string, whole int) string {
	return fmt.Sprintf("%s\n[… %d bytes cut …]\n%s", strings.ToValidUTF8(head, ""), whole-len(head)-len(tail), strings.ToValidUTF8(tail, ""))
}

// usage adds up the responses by model, and names the model that did most of the session's own talking.
func (s *Session) usage() (usage *checkpoint.Usage, mainModel string) {
	if len(s.responses) == 0 {
		return nil, ""
	}
	usage = &checkpoint.Usage{}
	byModel, ownOutput := map[string]checkpoint.Tokens{}, map[string]int64{}
	for _, r := range s.responses {
		usage.Tokens, byModel[r.Model] = usage.Plus(r.Tokens), byModel[r.Model].Plus(r.Tokens)
		if !r.subagent {
			ownOutput[r.Model] += r.Output + 1
		}
	}
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		usage.ByModel = append(usage.ByModel, checkpoint.ModelTokens{Model: model, Tokens: byModel[model]})
		if mainModel == "" || ownOutput[model] > ownOutput[mainModel] {
			mainModel = model
		}
	}
	usage.Total = usage.Input + usage.Output
	return usage, mainModel
}
