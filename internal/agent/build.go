package agent

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/pull"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/text"
)

// Labels say what a session was for, and which checkpoint of it to make.
type Labels struct {
	Pipeline string            `json:"pipeline"`
	Issue    checkpoint.Number `json:"issue"`
	PR       checkpoint.Number `json:"pr"`
	Phase    string            `json:"phase"`
	Role     string            `json:"role"`
	Status   string            `json:"status"`
	Person   string            `json:"person,omitzero"`
	// Commit makes a commit checkpoint instead of one for the session's end.
	Commit string `json:"commit"`
}

// largestCheckpoint leaves room under the limit of readers, and of a delivery.
const largestCheckpoint = checkpoint.MaxCheckpointSize / 2

var (
	// ErrNoConversation is Build's answer for an empty session.
	ErrNoConversation = errors.New("it holds no conversation")
	errNoTimes        = errors.New("none of its lines has a time")
)

// IsEmpty reports whether nothing was said or done.
func (s *Session) IsEmpty() bool { return len(s.messages)+len(s.toolCalls)+len(s.responses) == 0 }

// Build returns the session's checkpoint and its file.
func (s *Session) Build(labels Labels, repo string) (*checkpoint.Checkpoint, []byte, error) {
	if s.IsEmpty() {
		return nil, nil, ErrNoConversation
	} else if s.first == 0 {
		return nil, nil, errNoTimes
	}
	c := &checkpoint.Checkpoint{SchemaVersion: checkpoint.SchemaVersion, Header: s.header(labels, repo)}
	c.SessionStartedAt, c.Redactions = s.first, s.redactions
	if own := s.visited(); own != nil {
		c.CheckoutPath = s.Label(filepath.ToSlash(own.Top))
	} else if top, found := gitinfo.TopFolder(s.Folder); found && s.Folder != "" && disk.Within(s.Folder, top) {
		c.CheckoutPath = s.Label(filepath.ToSlash(top))
	}
	var model string
	c.Usage, model = s.usage()
	c.Session = checkpoint.Session{
		ID: c.SessionID, Role: checkpoint.Label(s.Label(labels.Role)), Model: checkpoint.Label(model),
		AgentVersion: checkpoint.Label(s.Label(s.Version)),
		StartedAt:    s.first, EndedAt: s.last, DurationSeconds: new(float64(s.last-s.first) / 1e6),
	}
	if c.Trigger == checkpoint.TriggerSessionEnd {
		c.SessionEndedAt = s.last
	}
	s.addWork(c)
	s.placeFiles(c)
	if c.PullLinks = s.pullLinks; c.PR == 0 {
		c.PR = pull.LastOpened(c)
	}
	// The messages are redacted already, and the name is redacted before it is cut.
	name, _ := s.redactor.Text(s.Name)
	c.Title = checkpoint.Label(session.TitleLine(s.Label(name)))
	c.Title = session.Title(c)
	if labels.Status == "" && !s.Failed && session.StopOf(c) != "" {
		c.Status = checkpoint.StatusExpired
	}
	c.ID, c.Opening = s.identify(c), c.FindOpening()
	if s.StoredBefore {
		// Answers take a run's newest checkpoint, which must be the one with the facts. The id stays what any other store gets.
		c.CreatedAt++
	}
	if s.outputs.halvings > 0 {
		markTruncated(c)
	}
	for limit := s.outputs.limit() / 2; ; limit /= 2 {
		// One that cannot fit is not encoded only to find that out.
		if size := textBytes(c); size <= largestCheckpoint {
			content, err := layout.Append(make([]byte, 0, roomFor(c, size)), c)
			if err != nil || len(content) <= largestCheckpoint {
				return c, content, err
			}
		}
		if err := shrink(c, limit); err != nil {
			return nil, nil, err
		}
	}
}

// textBytes adds up a checkpoint's long texts. Its file is no smaller.
func textBytes(c *checkpoint.Checkpoint) (size int) {
	for _, message := range c.Transcript.Messages {
		size += len(message.Content)
	}
	for i := range c.ToolCalls {
		size += len(c.ToolCalls[i].Parameters) + len(c.ToolCalls[i].Result)
	}
	return size
}

// roomFor estimates the size of a checkpoint's file, given its textBytes.
func roomFor(c *checkpoint.Checkpoint, textBytes int) int {
	const perEntry = 400
	return textBytes + textBytes/5 + perEntry*(len(c.Transcript.Messages)+len(c.ToolCalls)+len(c.Files)+len(c.Responses()))
}

// header dates a checkpoint by the session's last activity, so that running totals sort in order whenever they are captured.
func (s *Session) header(labels Labels, repo string) checkpoint.Header {
	status := checkpoint.StatusCompleted
	if s.Failed {
		status = checkpoint.StatusFailed
	}
	h := checkpoint.Header{
		Trigger: checkpoint.TriggerSessionEnd, Status: checkpoint.Label(cmp.Or(labels.Status, status)),
		SessionID: s.Label(s.id), Issue: labels.Issue, PR: labels.PR, Branch: checkpoint.Label(s.Label(s.Branch)),
		Phase: checkpoint.Label(labels.Phase), Pipeline: checkpoint.Label(s.Label(labels.Pipeline)), Repo: checkpoint.Label(repo),
		CreatedAt: s.last + checkpoint.Time(s.setBack),
		Person:    checkpoint.Label(s.Label(labels.Person)), Program: checkpoint.Label(cmp.Or(s.program, checkpoint.ClaudeCode)),
	}
	h.AgentType, _ = checkpoint.StoredType(labels.Role)
	if labels.Commit != "" {
		// The format allows 40 digits, so a SHA-256 commit is stored by its start.
		h.Trigger, h.Status, h.CommitSHA = checkpoint.TriggerCommit, "", checkpoint.Label(labels.Commit[:min(len(labels.Commit), 40)])
	}
	h, _ = layout.Tidy(h)
	return h
}

func (s *Session) addWork(c *checkpoint.Checkpoint) {
	c.Transcript = &checkpoint.Transcript{Messages: s.messages, MessageCount: int64(len(s.messages))}
	for i := range s.messages {
		s.messages[i].Timestamp = cmp.Or(s.messages[i].Timestamp, s.first)
	}
	for i := range s.unhashed {
		s.hashChanges(i)
	}
	c.ToolCalls = slices.Grow(c.ToolCalls, len(s.toolCalls))
	for i, call := range s.toolCalls {
		call.Timestamp = cmp.Or(call.Timestamp, s.first)
		c.ToolCalls = append(c.ToolCalls, call)
		// A refused edit changed nothing.
		if !call.Failed() {
			c.Files = append(c.Files, s.files[i]...)
		}
	}
	// Subagents' files are read after the session's own.
	slices.SortStableFunc(s.messages, func(a, b checkpoint.Message) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	slices.SortStableFunc(c.ToolCalls, func(a, b checkpoint.ToolCall) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	slices.SortStableFunc(c.Files, func(a, b checkpoint.FileOperation) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
}

// revision is part of every id. It grows with a release that records new facts, so that the next capture adds them, once.
const revision = 2

// ReadersVersion grows with a release that reads more from the same files, so that the next capture reads them again.
// Only a session whose calls or tokens then differ gets a new checkpoint.
const ReadersVersion = 4

// identify names a checkpoint by how far its session had come. Labels, redaction and
// cutting have no part in it, nor which lines are known to be copies, so that no change to them makes a session count as new.
func (s *Session) identify(c *checkpoint.Checkpoint) string {
	var tokens checkpoint.Tokens
	for _, response := range s.responses {
		tokens = tokens.Plus(response.Tokens)
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%d %s\x00%s %d %d %d %d %d %d %d",
		revision, c.SessionID, c.CommitSHA, c.SessionStartedAt, c.CreatedAt,
		len(c.ToolCalls), tokens.Input, tokens.Output, tokens.CacheRead, tokens.CacheWrite))
	return fmt.Sprintf("ckpt-%x", hash[:8])
}

func markTruncated(c *checkpoint.Checkpoint) {
	c.Transcript.Truncated, c.Transcript.TruncationReason = true, "size_limit"
}

// shrink cuts texts further, and when that no longer helps, drops the older half of the conversation.
func shrink(c *checkpoint.Checkpoint, limit int) (err error) {
	markTruncated(c)
	messages := c.Transcript.Messages
	if limit < summaryBytes {
		if len(messages)+len(c.ToolCalls) < 8 {
			return errors.New("it is too large for a checkpoint")
		}
		// The first message is the task.
		c.Transcript.Messages = slices.Delete(messages, min(1, len(messages)), (len(messages)+1)/2)
		c.Transcript.MessageCount, c.ToolCalls, c.Files = int64(len(c.Transcript.Messages)), c.ToolCalls[len(c.ToolCalls)/2:], distinctFiles(c.Files)
		return nil
	}
	for i, message := range messages {
		messages[i].Content = checkpoint.Label(shorten(string(message.Content), limit))
	}
	for i, call := range c.ToolCalls {
		c.ToolCalls[i].Parameters, err = text.MapJSONStrings(call.Parameters, func(_, text string) string { return shorten(text, limit) })
		if err != nil {
			return err
		}
	}
	return nil
}

func distinctFiles(files []checkpoint.FileOperation) []checkpoint.FileOperation {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(files, func(file checkpoint.FileOperation) bool {
		key := [2]string{file.Path, file.Operation}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
