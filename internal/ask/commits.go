package ask

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/blame"

	"egg-checkpoint/internal/text"
)

// Links are what show adds to a checkpoint: the sessions behind the commit that was named, or the commits of the session.
type Links struct {
	Trace   *Trace               `json:"trace,omitzero"`
	Commits []blame.LinkedCommit `json:"commits,omitzero"`
}

// Trace says how a commit led to a checkpoint. The first of Sessions is that checkpoint's.
type Trace struct {
	SHA      string              `json:"commit_sha"`
	Subject  string              `json:"subject"`
	Link     string              `json:"link"`
	Sessions []blame.Contributor `json:"sessions"`
}

// findOrTrace is find, which goes on to trace a commit that no checkpoint was recorded for.
func findOrTrace(ctx context.Context, env *Env, name string) (*Shown, error) {
	shown, err := find(ctx, env, name)
	if err == nil {
		return &Shown{Found: *shown}, nil
	}
	_, isStale := errors.AsType[StaleMiss](err)
	if !errors.Is(err, ErrNotFound) && !isStale || strings.HasPrefix(name, "ckpt-") {
		return nil, err
	}
	commit, gitErr := readCommit(ctx, env, name)
	if gitErr != nil {
		return nil, errors.Join(err, gitErr)
	} else if commit == nil {
		return traceAbsent(ctx, env, name, err)
	}
	found, lookupErr := env.Store.Writers(ctx, WritersLookup{Keys: blame.KeysOfCommit(commit)})
	if lookupErr != nil {
		return nil, fmt.Errorf("no checkpoint was recorded for %.12s, and it could not be traced by content: %w", commit.SHA, lookupErr)
	}
	own, _ := ownWriters(ctx, env, found.Writers)
	sessions := blame.TraceCommit(commit, own)
	if len(sessions) == 0 {
		return nil, untraced(err, commit, found)
	}
	return showTraced(ctx, env, commit, sessions, found.Meta)
}

func showTraced(ctx context.Context, env *Env, commit *blame.Commit, sessions []blame.Contributor, lookup Meta) (*Shown, error) {
	first, err := findCheckpoint(ctx, env, sessions[0].CheckpointID)
	if err != nil {
		return nil, err
	}
	shown := &Shown{Found: *first, Links: Links{Trace: &Trace{commit.SHA, commit.Subject, sessions[0].Link, sessions}}}
	shown.Absorb(lookup)
	shown.warnIfCut(commit)
	return shown, nil
}

const cutCommit = "it is so large that only its first files were traced"

func (s *Shown) warnIfCut(commit *blame.Commit) {
	if commit.Cut {
		s.Warn(Approximate, "other sessions may have written part of %.7s: %s", commit.SHA, cutCommit)
	}
}

var couldBeSHA = text.LazyRegexp(`^[0-9a-f]{7,64}$`)

// traceAbsent finds the session that made a commit which the checkout lacks, as after a squash merge, by what git printed then.
// A server leaves this to its client, which may have the commit.
func traceAbsent(ctx context.Context, env *Env, name string, notFound error) (*Shown, error) {
	sha := strings.ToLower(strings.TrimSpace(name))
	if _, inCheckout := checkoutOf(env); !inCheckout || !couldBeSHA().MatchString(sha) {
		return nil, notFound
	}
	found, err := env.Store.Writers(ctx, WritersLookup{Keys: blame.KeysOfCommit(&blame.Commit{SHA: sha}), IfReady: true})
	if err == nil {
		commit, maker, known := blame.MakerOf(sha, found.Writers)
		if known {
			return showTraced(ctx, env, commit, []blame.Contributor{maker}, found.Meta)
		}
	}
	const fetch = "If it is a commit, this checkout lacks it: fetch it, and it can be traced by its content."
	return nil, fault.WithNext(notFound, "%s", strings.TrimSpace(fault.Next(notFound)+"\n"+fetch))
}

// readCommit returns nil if there is no checkout, or it has no such commit.
func readCommit(ctx context.Context, env *Env, name string) (*blame.Commit, error) {
	checkout, found := checkoutOf(env)
	if !found {
		return nil, nil
	}
	commit, err := checkout.Commit(ctx, strings.TrimSpace(name))
	if errors.Is(err, blame.ErrNoCommit) {
		return nil, nil
	}
	return commit, err
}

func checkoutOf(env *Env) (checkout blame.Checkout, found bool) {
	if env.Machine == nil {
		return checkout, false
	}
	checkout, err := env.Machine.Checkout()
	return checkout, err == nil
}

// untraced adds to the error of a commit without a checkpoint why its content led nowhere.
func untraced(notFound error, commit *blame.Commit, found *WriterList) error {
	why := "no session is known to have written its lines"
	switch elsewhere := blame.TraceCommit(commit, found.Writers); {
	case found.NoStore:
		return notFound
	case len(elsewhere) > 0:
		why = fmt.Sprintf("only a session of another repository wrote such lines: %s of %s", elsewhere[0].CheckpointID, elsewhere[0].Repo)
	case commit.Cut:
		why += ", but " + cutCommit
	case commit.Merge:
		why = "it is a merge, which has no lines of its own to trace"
	case commit.Shallow:
		why = "this clone is shallow, so git cannot tell what it changed (`git fetch --unshallow` gets its parent)"
	}
	for _, warning := range found.Warnings {
		if warning.Kind == Skipped {
			why += "; " + warning.Message
		}
	}
	return fault.WithNext(fmt.Errorf("%w, and %s", notFound, why), "%s", fault.Next(notFound))
}

// addLinks adds what fits the name that the checkpoint was found by.
func (s *Shown) addLinks(ctx context.Context, env *Env, name string) error {
	c, name := s.Checkpoint, strings.TrimSpace(name)
	reference, err := checkpoint.ParseReference(name)
	switch {
	case s.Trace != nil || err == nil && reference.MatchesID(c.ID):
		return nil
	case c.CommitSHA != "" && (err == nil && reference.MatchesCommit(c.CommitSHA) || !strings.HasPrefix(c.SessionID, name)):
		s.addOtherSessions(ctx, env)
		return nil
	}
	recorded, err := env.Store.List(ctx, ListLookup{
		Selection: Selection{Filter: checkpoint.Filter{Session: c.SessionID, Trigger: checkpoint.TriggerCommit}},
	})
	if err != nil {
		return err
	}
	var byHook []blame.SessionCommit
	for _, row := range recorded.Rows {
		byHook = append(byHook, blame.SessionCommit{SHA: strings.ToLower(string(row.CommitSHA)), At: row.CreatedAt})
	}
	s.AddCommits(ctx, env, byHook...)
	return nil
}

// addOtherSessions traces a commit that a hook recorded. The record is an answer by itself, so a failure here is only noted.
func (s *Shown) addOtherSessions(ctx context.Context, env *Env) {
	const leftOut = "other sessions that wrote part of this commit are not shown: "
	commit, err := readCommit(ctx, env, string(s.Checkpoint.CommitSHA))
	if commit == nil {
		if err != nil {
			s.Warn(Note, leftOut+"%v", err)
		}
		return
	}
	own := blame.Contributor{Session: blame.SessionOf(&s.Checkpoint.Header), Link: blame.ByHook}
	s.Trace = &Trace{commit.SHA, commit.Subject, blame.ByHook, []blame.Contributor{own}}
	found, err := env.Store.Writers(ctx, WritersLookup{Keys: blame.KeysOfCommit(commit), IfReady: true})
	if err != nil {
		s.Warn(Note, leftOut+"%v", err)
		return
	} else if found.NotReady {
		s.Warn(Note, leftOut+"`egg-checkpoint sync` reads them")
	}
	s.Absorb(found.Meta)
	s.warnIfCut(commit)
	writers, _ := ownWriters(ctx, env, found.Writers, string(own.Repo))
	for _, session := range blame.TraceCommit(commit, writers) {
		if session.SessionID == own.SessionID {
			s.Trace.Sessions[0].Lines = session.Lines
		} else {
			s.Trace.Sessions = append(s.Trace.Sessions, session)
		}
	}
}

// The commits of a session are looked for among the first few that change its files, up to some days after it.
const (
	mostCandidates = 60
	landingTime    = 7 * 24 * time.Hour
	mostPathspecs  = 300
)

// AddCommits lists the commits of the checkpoint's session: those that it records, those given, and those that a checkout shows.
func (s *Shown) AddCommits(ctx context.Context, env *Env, byHook ...blame.SessionCommit) {
	c := s.Checkpoint
	writer := blame.SessionWorkOf(c)
	writer.Commits = slices.Concat(writer.Commits, byHook)
	s.Commits = blame.CommitsOf(writer, s.candidateCommits(ctx, env, writer))
}

func (s *Shown) candidateCommits(ctx context.Context, env *Env, writer blame.SessionWork) []*blame.Commit {
	const leftOut = "commits that others made of this session's work "
	files := writer.Files()
	checkout, found := checkoutOf(env)
	if !found || len(files) == 0 {
		return nil
	}
	since, end := writer.Edits[0].At.In(time.UTC), s.Checkpoint.CreatedAt.In(time.UTC)
	candidates, err := checkout.CommitsTo(ctx, files[:min(len(files), mostPathspecs)], since, end.Add(landingTime), mostCandidates)
	if err != nil {
		s.Warn(Note, leftOut+"are not shown: %v", err)
	}
	if len(candidates) == 0 {
		return nil
	}
	last := candidates[len(candidates)-1]
	if last.Cut || len(candidates) == mostCandidates && last.Authored.Before(end.Add(24*time.Hour)) {
		s.Warn(Note, leftOut+"were looked for only up to %.7s", last.SHA)
	}
	if own, _ := ownWriters(ctx, env, []blame.SessionWork{writer}); len(own[0].Edits) == 0 {
		return nil
	}
	return candidates
}
