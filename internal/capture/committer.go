package capture

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/blame"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/config"
)

// A commit may be the work of a session that has waited for its person since the day before. The newest few are enough.
const (
	longestWait    = 24 * time.Hour
	mostCandidates = 8
)

// Candidates are the sessions that may be behind a commit. Telling which takes their transcripts, so a hook leaves that to the flush.
type Candidates struct {
	Sessions []Candidate `json:"sessions"`
	// Checkout is where the commit was made.
	Checkout string `json:"checkout"`
	// RunBy names the programs that the environment says ran git, without saying in which session.
	RunBy []string `json:"run_by,omitzero"`
}

// Candidate is a session that has not ended.
type Candidate struct {
	Format string `json:"format"`
	agent.Extent
	// Going says that it was lately at work, in the commit's own checkout.
	Going bool `json:"going"`
}

// candidatesIn lists the sessions of a checkout, the most recently active first, and then those of its main worktree.
// If the environment names one of them as the one that ran git, it lists only that one, and is certain.
func (r *Recorder) candidatesIn(top string) (found Candidates, certain bool, err error) {
	found.Checkout = top
	now := time.Now()
	transcripts, _ := r.Agents.OfCheckout(top, now.Add(-longestWait))
	here := len(transcripts)
	if main := config.MainCheckout(top); main != top {
		ofMain, _ := r.Agents.OfCheckout(main, now.Add(-longestWait))
		transcripts = append(transcripts, ofMain...)
	}
	transcripts = append(transcripts, r.committingVisitors(top, transcripts)...)
	for i, transcript := range transcripts {
		if r.hasEnded(transcript) {
			continue
		}
		extent, err := extentOf(transcript)
		if errors.Is(err, ErrNoSession) {
			continue
		} else if err != nil {
			return found, false, err
		}
		extent.Until = checkpoint.At(now)
		going := i < here && now.Sub(transcript.Active) < quietLimit
		found.Sessions = append(found.Sessions, Candidate{transcript.Agent.Name(), extent, going})
	}
	if len(found.Sessions) == 0 {
		return found, false, ErrNoSession
	}
	certain = found.readEnvironment(r.Agents)
	found.Sessions = found.Sessions[:min(len(found.Sessions), mostCandidates)]
	return found, certain, nil
}

// readEnvironment keeps only the session that the environment names, if it names one. Agents put a session's id in its path.
func (c *Candidates) readEnvironment(agents agent.List) (named bool) {
	var ids []string
	for _, one := range agents {
		program := one.Program()
		switch id := os.Getenv(program.SessionVariable); {
		case id != "":
			ids = append(ids, id)
		case os.Getenv(program.ShellVariable) != "":
			c.RunBy = append(c.RunBy, one.Name())
		}
	}
	matching := slices.DeleteFunc(slices.Clone(c.Sessions), func(session Candidate) bool {
		return !slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(session.Path, id) })
	})
	// One agent may have started another, and then both have left their marks.
	if len(matching) != 1 || len(c.RunBy) > 0 {
		return false
	}
	c.Sessions = matching
	return true
}

// suspect is a candidate whose transcript has been read.
type suspect struct {
	Candidate
	writer blame.SessionWork
	// busy says that one of its commands was still running.
	busy bool
}

// settleCommitter points a note at the session behind its commit, and reports whether there is one.
func (r *Recorder) settleCommitter(ctx context.Context, note *Note, report *Report) (found bool, err error) {
	if !gitinfo.HasGitEntry(note.Candidates.Checkout) {
		// The worktree has been removed, but its commits are the repository's.
		note.Candidates.Checkout = note.Choice.Folder
	}
	chosen, err := r.committerAmong(ctx, *note.Candidates, note.Labels.Commit, report)
	switch {
	case errors.Is(err, ErrNoSession):
		return false, nil
	case errors.Is(err, blame.ErrNoCommit):
		report.Skipped = append(report.Skipped, Skipped{Transcript: checkpoint.Label(note.Path), Reason: err.Error(), Failed: true})
		return false, nil
	}
	chosen.Repository = note.Repository
	note.Format, note.Extent = chosen.Format, chosen.Extent
	return err == nil, err
}

// committerAmong returns the session behind a commit, or ErrNoSession if none had a part in it.
func (r *Recorder) committerAmong(ctx context.Context, candidates Candidates, sha string, report *Report) (Candidate, error) {
	var suspects []suspect
	for _, candidate := range candidates.Sessions {
		read, err := r.readSuspect(candidate, r.checkoutAt(ctx, candidates.Checkout))
		switch {
		case isLost(err):
			report.Skipped = append(report.Skipped, Skipped{Transcript: checkpoint.Label(candidate.Path), Reason: err.Error(), Failed: true})
		case err == nil:
			suspects = append(suspects, read)
		case !errors.Is(err, ErrNoSession):
			return Candidate{}, err
		}
	}
	checkout := blame.Checkout{Git: r.Git, Top: candidates.Checkout}
	commit, err := checkout.Commit(ctx, sha)
	if err != nil {
		return Candidate{}, fmt.Errorf("cannot tell which session is behind the commit %.12s: %w", sha, err)
	}
	return chooseCommitter(suspects, commit, candidates.RunBy)
}

func (r *Recorder) readSuspect(candidate Candidate, own *agent.Checkout) (suspect, error) {
	reader, err := r.Agents.Named(candidate.Format)
	if err != nil {
		return suspect{}, err
	}
	reading, err := agent.Read(reader, candidate.Extent, own, r.knownSecrets())
	if err != nil {
		return suspect{}, err
	}
	if len(reading.Sessions) == 0 {
		return suspect{}, ErrNoSession
	}
	c, _, err := reading.Latest().Build(agent.Labels{}, "")
	if err != nil {
		return suspect{}, ErrNoSession
	}
	return suspect{candidate, blame.SessionWorkOf(c), isBusy(c.ToolCalls)}, nil
}

// isBusy looks only at the last few calls, since an older one without a result was cut short.
func isBusy(calls []checkpoint.ToolCall) bool {
	const sideBySide = 8
	return slices.ContainsFunc(calls[max(len(calls)-sideBySide, 0):], func(call checkpoint.ToolCall) bool {
		return call.IsCommand() && call.Success == nil
	})
}

// chooseCommitter prefers the session that made the commit, by `git commit` or by a script, to the one that wrote most of it.
// An empty commit has no lines to go by. It marks a moment, so it goes to the session at work if there is only one.
func chooseCommitter(suspects []suspect, commit *blame.Commit, runBy []string) (Candidate, error) {
	var writers []blame.SessionWork
	var running, going []Candidate
	bySession := map[string]Candidate{}
	for _, s := range suspects {
		writers = append(writers, s.writer)
		bySession[s.writer.SessionID] = s.Candidate
		if s.busy && slices.Contains(runBy, s.Format) {
			running = append(running, s.Candidate)
		}
		if s.Going {
			going = append(going, s.Candidate)
		}
	}
	traced := blame.TraceCommit(commit, writers)
	switch {
	case len(traced) > 0 && (traced[0].Link == blame.ByCommand || len(running) != 1):
		return bySession[traced[0].SessionID], nil
	case len(running) == 1:
		return running[0], nil
	case commit.Empty && len(going) == 1:
		return going[0], nil
	}
	return Candidate{}, ErrNoSession
}
