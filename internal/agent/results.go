package agent

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
)

// Result is what a tool gave back, in terms that are the same for every agent.
type Result struct {
	// CallID is the ID of its Call. Text is the whole output.
	CallID, Text string
	// Failed says that the agent's program reported an error, or an exit code other than 0.
	Failed bool
	// Outcome is set only where the agent's program says more than the output does: Declined, Interrupted, NotRun,
	// or Unclear for a command that goes on in the background. Said is what the person said as they declined.
	Outcome checkpoint.Outcome
	Said    string
	// Held is all that the file held before the call changed it, where the agent's program records that.
	Held string
	// OutputOf is the ID of a command in the background, if Text has its output.
	OutputOf string
	At       checkpoint.Time
}

// Result gives a call its outcome. The text is also a message, which is where search looks.
func (s *Session) Result(result Result) {
	if result.CallID != "" && !s.isNew("result of", result.CallID) {
		return
	}
	s.settleChanges(result)
	s.views.noteResult(result)
	result.Text = text.WithoutRecords(result.Text)
	exposed := s.exposures[result.CallID]
	if command := s.running[result.OutputOf]; command != nil {
		exposed = command.exposure
	}
	shown := s.hideOutput(exposed, result.Text)
	delete(s.exposures, result.CallID)
	text := s.clean("", shown, resultBytes)
	if strings.TrimSpace(text) != "" && s.isNew("tool_result", fingerprint(text)) {
		s.keepOutput(text, result.At)
	}
	i, known := s.calls[result.CallID]
	if !known {
		return
	}
	call := s.toolCalls[i]
	if len(s.files[i]) == 0 {
		s.noteCommits(result.Text)
	}
	call.Result, call.Success = checkpoint.Label(shorten(text, summaryBytes)), new(!result.Failed)
	call.Outcome = result.Outcome
	if call.Outcome == checkpoint.Unclear && call.IsCommand() && result.CallID != "" {
		s.running[result.CallID] = &running{exposure: exposed}
	}
	if result.Said != "" {
		said, _, _ := redactAndCut(s.redactor, "", result.Said, parameterBytes)
		call.Said = checkpoint.Label(said)
	}
	s.toolCalls[i] = failure.SetOutcome(call, result.Text, func(string) string {
		if shown == text {
			return text
		}
		redacted, _ := s.redactor.Text(shown)
		return redacted
	})
}

// newCommit matches what `git commit` prints of the commit that it made.
var newCommit = text.LazyRegexp(`^\[(?:detached HEAD|[^ \]]+) (?:\(root-commit\) )?([0-9a-f]{7,64})\] `)

// noteCommits remembers the commits that a command's output says were made.
func (s *Session) noteCommits(output string) {
	for line := range strings.Lines(output) {
		if line[0] != '[' {
			continue
		}
		if notice := newCommit().FindStringSubmatch(line); notice != nil {
			s.commits = append(s.commits, strings.Clone(notice[1]))
		}
	}
}

// CommitsIn lists the commits whose making a transcript shows, each with the start of its subject.
// It is much quicker than reading the session.
func CommitsIn(transcript string) (made []session.Commit) {
	const longestNotice = 400
	content, _ := os.ReadFile(transcript)
	for at := range content {
		if content[at] != '[' || at+1 == len(content) || bytes.IndexByte([]byte(`{"]`), content[at+1]) >= 0 {
			continue
		}
		line := content[at:min(at+longestNotice, len(content))]
		if notice := newCommit().FindSubmatch(line); notice != nil {
			subject := line[len(notice[0]):]
			// It is read only as far as JSON writes it as it is.
			end := bytes.IndexFunc(subject, func(r rune) bool { return r == '\\' || r == '"' || r > '~' })
			made = append(made, session.Commit{SHA: string(notice[1]), Subject: string(subject[:max(end, 0)])})
		}
	}
	return slices.Compact(made)
}
