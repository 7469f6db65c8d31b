package review

import "slices"

// judgement is a verdict with the run that decided it, if one did, and the findings that explain it.
type judgement struct {
	verdict  Kind
	run      *TestRun
	findings []Finding
}

func because(finding Finding) judgement {
	return judgement{verdict: finding.Kind, findings: []Finding{finding}}
}

// judge gives the verdict on a scope's commits, from its events.
func (s *scope) judge(events []event) judgement {
	isKnown := func(c Commit) bool { return c.diff != nil || len(c.Files) > 0 }
	if len(s.code) == 0 && !slices.ContainsFunc(s.commits, func(c Commit) bool { return !isKnown(c) }) {
		return judgement{verdict: NotNeeded}
	}
	open, doubted := openFailures(events)
	if len(open) > 0 {
		return judgement{Failed, events[open[len(open)-1]].testRun(), failuresAmong(events, open)}
	}
	if len(doubted) > 0 {
		finding := failureOf(events[doubted[len(doubted)-1]])
		finding.Kind, finding.Message = Unknown, "Tests failed, and the record does not show whether a later run cleared that."
		return because(finding)
	}
	events = s.withoutOthersNarrowRuns(events)
	edit := lastOf(events, func(e event) bool { return e.Kind == Edited && e.At <= s.made && s.hasFile(e.Event) })
	saysNothing := func(e event) bool { return e.isRun() && edit >= 0 && !s.speaksFor(e, events[edit]) }
	since := slices.DeleteFunc(slices.Clone(events[edit+1:]), saysNothing)
	pass := lastOf(since, event.isPass)
	doubt := s.lastDoubt(events)
	switch {
	case pass >= 0 && since[pass].At >= doubt.At:
		if left := s.leftByNarrowRuns(events); left.Kind != "" {
			return judgement{Unknown, since[pass].testRun(), []Finding{left}}
		}
		return judgement{verdict: Passed, run: since[pass].testRun()}
	case doubt.Kind != "" && (pass >= 0 || edit < 0 || doubt.SessionID == "" && doubt.At > events[edit].At):
		unknown := because(doubt)
		if last := lastOf(events, event.isPass); last >= 0 {
			unknown.run = events[last].testRun()
		}
		return unknown
	case edit < 0:
		return because(Finding{Kind: Unknown, Message: "The record has no edit of this code."})
	}
	return s.untested(events[edit], events[:edit], since)
}

// speaksFor reports whether a run says something of an edit. One in another checkout has the edit only once it is committed.
func (s *scope) speaksFor(run, edit event) bool {
	if run.session.author() != edit.session.author() && s.isNarrow(run) {
		return false
	}
	isBeside := run.session.Checkout != "" && run.session.checkout() == edit.session.checkout()
	return run.session.SessionID == edit.session.SessionID || isBeside || run.At >= s.made
}

// untested judges an edit that no pass follows, given the events before and after it.
func (s *scope) untested(edit event, before, after []event) judgement {
	if at := lastOf(after, event.isRun); at >= 0 {
		finding := Finding{Kind: Unknown, Message: "Tests may have run after the last edit, but their result was not seen."}
		finding.Command, finding.Citation = after[at].Run.Command, after[at].cite()
		return because(finding)
	}
	if at := lastOf(after, event.isGap); at >= 0 {
		const lost = "A subagent worked after the last edit, and its calls were not recorded."
		return because(Finding{Kind: Unknown, Message: lost, Citation: after[at].cite()})
	}
	finding := Finding{Kind: NotRun, Message: "No test run for this code is recorded, before or after the last edit.", Citation: edit.cite()}
	finding.Path = slices.Min(s.code.editedBy(edit.Event))
	at := lastOf(before, event.isPass)
	if at < 0 {
		at = lastOf(before, event.isRun)
	}
	switch {
	case edit.session.Partial:
		finding.Kind, finding.Message = Unknown, "The transcript was cut short, and what is left has no test run after the last edit."
	case at >= 0:
		finding.Kind, finding.Message, finding.Command = Stale, "Code was edited after the last test run.", before[at].Run.Command
		return judgement{Stale, before[at].testRun(), []Finding{finding}}
	}
	return because(finding)
}

// lastDoubt returns the last moment at which the code may have changed without a recorded edit, as a finding. It may be empty.
// It has no session if nothing at all is known of a commit, or of a forgotten run.
func (s *scope) lastDoubt(events []event) (last Finding) {
	if at := lastOf(events, func(e event) bool { return e.Kind == Forgotten }); at >= 0 {
		const forgotten = "A session of this work was forgotten, and no tests are known to have passed since."
		last = Finding{Kind: Unknown, Message: forgotten, Citation: Citation{At: events[at].At}}
	}
	for _, commit := range s.commits {
		if doubt := commit.doubt(events); doubt.Kind != "" && doubt.At >= last.At {
			last = doubt
		}
	}
	return last
}

func (c *Commit) doubt(events []event) Finding {
	doubt := Finding{Kind: Unknown, CommitSHA: c.SHA, Citation: Citation{At: c.At}}
	if len(c.parts) == 0 {
		if !slices.ContainsFunc(c.Files, isCode) {
			return Finding{}
		}
		doubt.Message = "No session is known to be behind a commit, and no tests are known to have passed since."
		return doubt
	}
	events = events[:lastOf(events, func(e event) bool { return e.At <= c.At })+1]
	doubt.Path = c.unexplainedFile(events)
	if c.diff != nil && doubt.Path == "" {
		return Finding{}
	}
	doubt.Message = "A commit has changes that no recorded edit explains, which may be newer than the last test run."
	if !c.byAgent {
		doubt.SessionID = c.parts[0].session
		return doubt
	}
	// While the agent works, only its own calls change the files.
	at := lastOf(events, func(e event) bool {
		return e.Kind == Edited && e.Path == "" || e.isGap() || e.Kind == Prompted && (c.diff != nil || len(c.Files) == 0)
	})
	if at < 0 {
		return Finding{}
	}
	doubt.Citation = events[at].cite()
	return doubt
}

// unexplainedFile returns a file of code that the commit changed in a way that the recorded edits do not account for, or "".
func (c *Commit) unexplainedFile(events []event) string {
	files := fileSet{}
	for _, file := range c.Files {
		files.add(file)
	}
	edited, byCommand := map[string]bool{}, map[string]bool{}
	for _, e := range events {
		if e.Kind != Edited {
			continue
		}
		for _, file := range files.editedBy(e.Event) {
			edited[file], byCommand[file] = true, byCommand[file] || e.ByCommand
		}
	}
	for _, file := range c.Files {
		if isCode(file) && !isLockFile(file) && (!edited[file] || !byCommand[file] && c.authorship.Unexplained[file]) {
			return file
		}
	}
	return ""
}

func (e event) testRun() *TestRun {
	return &TestRun{Command: e.Run.Command, Outcome: e.Run.Outcome, Citation: e.cite()}
}

func failureOf(e event) Finding {
	return Finding{
		Kind: Failed, Message: "Tests failed, and no later run that covers them passed.",
		Command: e.Run.Command, Tests: e.Run.FailedTests(), Excerpt: e.Run.Excerpt, Citation: e.cite(),
	}
}

// failuresAmong has a finding for each open failure, newest first, but for those that a newer one repeats.
func failuresAmong(events []event, open []int) (findings []Finding) {
	commands, tests := map[string]bool{}, map[string]bool{}
	for _, place := range slices.Backward(open) {
		finding := failureOf(events[place])
		hasNewTest := slices.ContainsFunc(finding.Tests, func(test string) bool { return !tests[test] })
		if !commands[finding.Command] && (hasNewTest || len(finding.Tests) == 0) {
			finding.MetBefore = []string{}
			findings = append(findings, finding)
		}
		commands[finding.Command] = true
		for _, test := range finding.Tests {
			tests[test] = true
		}
	}
	return findings
}
