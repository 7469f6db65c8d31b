// Package capture makes checkpoints from agents' transcripts, and gets them to a store through a durable spool.
package capture

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/capture/redact"
)

// Session gathers one session. Text is redacted and cut as it comes in, so no secret is ever held for long or written.
type Session struct {
	Folder, Branch, Version string
	PR                      checkpoint.Number
	// Failed says that it ended in an error. UnreadLines counts the lines whose tokens, if any, could not be read.
	Failed      bool
	UnreadLines int

	ledger
	id          string
	redactor    *redact.Redactor
	first, last checkpoint.Time
	messages    []checkpoint.Message
	toolCalls   []checkpoint.ToolCall
	// files has what each of toolCalls touches.
	files      [][]checkpoint.FileOperation
	calls      map[string]int
	seen       map[[2]string]bool
	redactions int
	cuts       int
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

// Saw notes that the session was at work at a time. One before 1970, such as the year 1, is some writer's "not known".
func (s *Session) Saw(at checkpoint.Time) {
	if at > 0 {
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
