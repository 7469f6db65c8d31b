package review

import (
	"cmp"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
)

// Kind is a verdict on tests, or a kind of finding. Each verdict but Passed and NotNeeded is both.
type Kind string

// The verdicts, and then the other kinds of finding.
const (
	Passed    Kind = "passed"
	NotNeeded Kind = "not_needed"
	Failed    Kind = "failed"
	Stale     Kind = "stale"
	NotRun    Kind = "not_run"
	Unknown   Kind = "unknown"

	HooksSkipped Kind = "hooks_skipped"
	TestDisabled Kind = "test_disabled"
	Claim        Kind = "claim"
)

// FindingKinds lists the kinds that a finding can have.
func FindingKinds() (names []string) {
	for _, kind := range []Kind{Failed, Stale, NotRun, Unknown, HooksSkipped, TestDisabled, Claim} {
		names = append(names, string(kind))
	}
	return names
}

// Citation is the place where `transcript` shows something.
type Citation struct {
	SessionID    string            `json:"session_id,omitzero"`
	CheckpointID string            `json:"checkpoint_id,omitzero"`
	Entry        checkpoint.Number `json:"entry,omitzero"`
	At           checkpoint.Time   `json:"timestamp,omitzero"`
}

// TestRun is a run of tests, as it is shown.
type TestRun struct {
	Command string             `json:"command"`
	Outcome checkpoint.Outcome `json:"outcome"`
	Citation
}

// Finding is something that a reviewer should know.
type Finding struct {
	Kind Kind `json:"kind"`
	// Message is in our own words. Command, Tests, Path, Excerpt and Said are stored text.
	Message string   `json:"message"`
	Command string   `json:"command,omitzero"`
	Tests   []string `json:"tests,omitempty"`
	Path    string   `json:"path,omitzero"`
	Excerpt string   `json:"excerpt,omitzero"`
	// Said is the sentence of a claim.
	Said      string `json:"said,omitzero"`
	CommitSHA string `json:"commit_sha,omitzero"`
	Citation
	// MetBefore lists, for a failure, the sessions outside the change that had it before the change began. Judge leaves it empty.
	MetBefore []string `json:"met_before,omitzero"`
}

// CommitReview is the verdict on a commit as of the moment when it was made.
type CommitReview struct {
	SHA        checkpoint.Label `json:"sha"`
	Subject    checkpoint.Label `json:"subject"`
	SessionIDs []string         `json:"session_ids"`
	Tests      Kind             `json:"tests"`
	Run        *TestRun         `json:"test_run"`
}

// Review is the judgement of a change.
type Review struct {
	// Tests is the verdict on the change as it stands, and Run is the run that decided it, or else the last that passed.
	Tests    Kind           `json:"tests"`
	Run      *TestRun       `json:"test_run"`
	Findings []Finding      `json:"findings"`
	Commits  []CommitReview `json:"commits"`
	// Lines is null without git's diffs.
	Lines *Lines `json:"lines"`
	// Sessions are those that wrote or tested the change, oldest first.
	Sessions []Participant `json:"sessions"`
	// EditedSince says that the work went on after the last commit.
	EditedSince bool `json:"-"`
	// Began is the time of the change's first edit.
	Began checkpoint.Time `json:"-"`
}

// Lines counts the lines that the commits add, but for blank ones.
type Lines struct {
	Added    int `json:"added"`
	ByAgents int `json:"by_agents"`
}

// Participant is a session behind a change.
type Participant struct {
	SessionID    string           `json:"session_id"`
	CheckpointID string           `json:"checkpoint_id"`
	Title        checkpoint.Label `json:"title"`
	Asked        string           `json:"asked"`
	Person       checkpoint.Label `json:"person"`
	Role         string           `json:"role"`
	// Wrote says that it is behind one of the commits, and Tested that it ran tests which count.
	Wrote  bool `json:"wrote"`
	Tested bool `json:"tested"`
}

// Judge reviews a change.
func (t *Timeline) Judge(change Change) Review {
	commits := t.settle(&change)
	review := Review{Commits: []CommitReview{}}
	for i := range commits {
		commit := &commits[i]
		if commit.uncommitted {
			continue
		}
		own := t.scopeOf(&change, commits[i:i+1])
		events, _ := t.eventsIn(own, commit.At)
		then := own.judge(events)
		review.Commits = append(review.Commits,
			CommitReview{checkpoint.Label(commit.SHA), checkpoint.Label(commit.Subject), commit.Sessions(), then.verdict, then.run})
		if commit.diff != nil {
			review.Lines = cmp.Or(review.Lines, &Lines{})
			review.Lines.Added += commit.authorship.Added
			review.Lines.ByAgents += commit.authorship.Written
		}
	}
	s := t.scopeOf(&change, commits)
	events, wentOn := t.eventsIn(s, max(cmp.Or(change.MergedAt, never), s.made))
	now := s.judge(events)
	review.Tests, review.Run, review.Began, review.EditedSince = now.verdict, now.run, s.began, wentOn
	review.Findings = slices.Concat(now.findings, falseClaims(events, s.began), disabledTests(events, s), skippedHooks(events, s))
	review.Findings = append([]Finding{}, review.Findings...)
	review.Sessions = t.participants(s, events, now.findings)
	return review
}

// participants lists each session once, by its newest run. A narrow run that failed counts for as long as it is a finding.
func (t *Timeline) participants(s *scope, events []event, findings []Finding) []Participant {
	tested := map[string]bool{}
	for _, finding := range findings {
		tested[finding.SessionID] = tested[finding.SessionID] || finding.Kind == Failed
	}
	for _, e := range s.withoutOthersNarrowRuns(events) {
		tested[e.session.SessionID] = tested[e.session.SessionID] || e.isRun()
	}
	all, listed := []Participant{}, map[string]bool{}
	for _, run := range slices.Backward(t.sessions) {
		id := run.SessionID
		if wrote := s.parts[id] != nil; !listed[id] && (wrote || tested[id] || slices.Contains(s.change.Sessions, id)) {
			all = append(all, Participant{id, run.CheckpointID, run.Title, run.Task, run.Person, run.Role, wrote, tested[id]})
			listed[id] = true
		}
	}
	slices.Reverse(all)
	return all
}

// Doubt makes the verdict unknown, for a reason that lies outside the timeline. A failure stays a finding.
func (r *Review) Doubt(why string) {
	if r.Tests == Passed || r.Tests == Stale || r.Tests == NotRun {
		r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.Kind == r.Tests })
		r.Tests, r.Run, r.Findings = Unknown, nil, slices.Insert(r.Findings, 0, Finding{Kind: Unknown, Message: why})
	}
}

// skippedHooks finds the commits of the change, and the pushes of it, that went round git's hooks. It has each way once.
func skippedHooks(events []event, s *scope) (findings []Finding) {
	seen := map[string]bool{}
	for _, e := range slices.Backward(events) {
		if e.Kind != SkippedHooks || seen[e.Text] || e.At < s.began {
			continue
		}
		if strings.HasPrefix(e.Text, "git push") && e.At >= s.first || s.isCommitOf(e) {
			seen[e.Text] = true
			findings = append(findings, Finding{Kind: HooksSkipped, Message: "Git's hooks were skipped.", Command: e.Text, Citation: e.cite()})
		}
	}
	return findings
}

// isCommitOf reports whether a session's call may have made one of the commits, or one that was squashed into it.
func (s *scope) isCommitOf(e event) bool {
	return slices.ContainsFunc(s.commits, func(c Commit) bool {
		return slices.ContainsFunc(c.parts, func(p part) bool {
			isItsCall := e.At == p.Last || !c.byAgent && p.First <= e.At && e.At <= c.At
			return p.session == e.session.SessionID && isItsCall
		})
	})
}
