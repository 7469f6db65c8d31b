package capture

import (
	"cmp"
	"path/filepath"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/index"
)

// Captured is a checkpoint that was made.
type Captured struct {
	checkpoint.Summary
	Transcript checkpoint.Label `json:"transcript"`
	Redactions int              `json:"redaction_count"`

	// file is where this process put it in the spool, if it did.
	file string
	// basics are those of that file.
	basics *index.Derived
}

// Skipped is a transcript or session that gave no new checkpoint.
type Skipped struct {
	Transcript checkpoint.Label `json:"transcript"`
	Session    checkpoint.Label `json:"session_id"`
	ID         checkpoint.Label `json:"id"`
	Reason     string           `json:"reason"`
	// Failed tells what could not be read from what had nothing to add.
	Failed bool `json:"failed"`
}

// AlreadyStored is the Reason for a checkpoint that the store has.
const AlreadyStored = "already stored"

func (c *Captured) alreadyStored() Skipped {
	return Skipped{Transcript: c.Transcript, Session: checkpoint.Label(c.SessionID), ID: checkpoint.Label(c.ID), Reason: AlreadyStored}
}

// Report says what a capture or a flush did.
type Report struct {
	Store  checkpoint.Label `json:"store"`
	DryRun bool             `json:"dry_run"`
	// Added has what would be added, in a dry run.
	Added   []Captured `json:"added"`
	Skipped []Skipped  `json:"skipped"`
	// Undelivered checkpoints wait in the spool.
	Undelivered int `json:"undelivered_count"`
	Redactions  int `json:"redaction_count"`
	Cuts        int `json:"cut_count"`
	BadLines    int `json:"bad_line_count"`
	// Warnings are about the store.
	Warnings []string `json:"warnings,omitempty"`

	built  []Captured
	doubts []agent.Doubt
	// leftOut counts the sessions that were skipped as another repository's.
	leftOut int
	// parts and origins are those of every Reading.
	parts, origins []string
}

// noteLeftOut names the files that belong with those that were read, and whose tokens were not counted.
func (report *Report) noteLeftOut(transcripts []agent.Transcript, parts []string) {
	isRead := map[string]bool{}
	for _, part := range report.parts {
		isRead[part] = true
	}
	isNamed := map[string]bool{}
	for _, transcript := range transcripts {
		isNamed[filepath.Clean(transcript.Path)] = true
	}
	for _, part := range parts {
		if !isRead[part] {
			const why = "it is a subagent's, and its session's transcript was not among those read"
			report.Skipped = append(report.Skipped, Skipped{Transcript: checkpoint.Label(part), Reason: why, Failed: true})
		}
	}
	for _, origin := range slices.Compact(slices.Sorted(slices.Values(report.origins))) {
		if !isNamed[origin] {
			reason := origin + " was not named; the lines that were copied from it count only when it is captured"
			report.Skipped = append(report.Skipped, Skipped{Transcript: checkpoint.Label(origin), Reason: reason})
		}
	}
}

// settle sorts what was built into added and already stored. Anything else that was added had been waiting.
func (report *Report) settle(waiting []Captured, isAdded func(id string) bool) {
	seen := map[string]bool{}
	for i, c := range slices.Concat(report.built, waiting) {
		if !seen[c.ID] && isAdded(c.ID) {
			report.Added, report.Redactions = append(report.Added, c), report.Redactions+c.Redactions
		} else if i < len(report.built) {
			report.Skipped = append(report.Skipped, c.alreadyStored())
		}
		seen[c.ID] = true
	}
	report.built = nil
	slices.SortStableFunc(report.Added, func(a, b Captured) int { return cmp.Compare(b.CreatedAt, a.CreatedAt) })
}

// LeftAllOut reports whether there were sessions, and none of them was for this store.
func (report *Report) LeftAllOut() bool {
	return report.leftOut > 0 && report.leftOut == len(report.Skipped) && len(report.Added)+report.Undelivered == 0
}

// add takes in what reading more transcripts gave.
func (report *Report) add(more *Report) {
	report.built = append(report.built, more.built...)
	report.parts = append(report.parts, more.parts...)
	report.origins = append(report.origins, more.origins...)
	report.Skipped = append(report.Skipped, more.Skipped...)
	report.doubts = append(report.doubts, more.doubts...)
	report.leftOut += more.leftOut
	report.Cuts += more.Cuts
	report.BadLines += more.BadLines
}
