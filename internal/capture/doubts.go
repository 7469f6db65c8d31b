package capture

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/text"
)

const unreadFile = "a file that cannot be read"

func programAndVersion(program, version string) string {
	return program + " " + cmp.Or(version, "(version unknown)")
}

// formatProblem says that some sessions show a sign of a new format.
func formatProblem(doubt agent.Doubt, sessions string) error {
	return fault.WithNext(fmt.Errorf("%s: %s %s, so totals are a lower bound; its format may have changed",
		programAndVersion(doubt.Program, doubt.Version), sessions, doubt.What),
		"Upgrade egg-checkpoint, and run `egg-checkpoint capture` again before the agent deletes its transcripts.")
}

// FormatProblems has one error for each sign of a new format, and each version of a program that shows it.
func (report *Report) FormatProblems() (problems []error) {
	counts := map[agent.Doubt]int{}
	for _, doubt := range report.doubts {
		counts[doubt]++
	}
	for _, doubt := range report.doubts {
		if count := counts[doubt]; count > 0 {
			problems = append(problems, formatProblem(doubt, text.Plural(count, "session")+" with"))
			delete(counts, doubt)
		}
	}
	return problems
}

// checkFormat reads a program's newest session, which is the first to show a new format.
func (r *Recorder) checkFormat(ctx context.Context, newest agent.Transcript) error {
	doubts := []agent.Doubt{{Program: newest.Agent.Name(), What: unreadFile}}
	if reading, err := r.readWhole(ctx, newest); err == nil {
		doubts = reading.Doubts()
	}
	if len(doubts) == 0 {
		return nil
	}
	return formatProblem(doubts[0], "its newest session has")
}

func (r *Recorder) readWhole(ctx context.Context, transcript agent.Transcript) (*agent.Reading, error) {
	return agent.Read(transcript.Agent, agent.Extent{Path: transcript.Path}, r.checkoutAt(ctx, r.folder()), r.knownSecrets())
}

// hookRunFile is written whenever one of a program's hooks runs for a checkout. Only its time counts.
func (r *Recorder) hookRunFile(program, top string) string {
	return filepath.Join(r.Spool.Dir, "hooks", disk.NameFor(program, config.MainCheckout(top)))
}

// noteHookRun may fail, which at worst brings a needless warning.
func (r *Recorder) noteHookRun(program, top string) {
	_ = disk.Replace(r.hookRunFile(program, top), nil)
}

// CheckHookRuns says if a program has worked in the checkout since its hooks were installed, and none of them has run since.
// A session that is still going is no sign, since it may be older than the hooks.
func (r *Recorder) CheckHookRuns(ctx context.Context, program agent.Agent, installed time.Time) error {
	// A program adds some bookkeeping after its last hook.
	const slack = time.Minute
	since := slices.MaxFunc([]time.Time{installed, agent.LastWritten(r.hookRunFile(program.Name(), r.folder()))}, time.Time.Compare)
	transcripts, _ := agent.List{program}.OfCheckout(r.folder(), since.Add(slack))
	for _, transcript := range transcripts {
		if time.Since(transcript.Active) < quietLimit || r.hasEnded(transcript) || exists(r.Spool.unendedFile(transcript.Path)) {
			continue
		}
		reading, err := r.readWhole(ctx, transcript)
		if err != nil || len(reading.Sessions) == 0 {
			continue
		}
		if session := reading.Latest(); !session.IsEmpty() && session.Ended() > checkpoint.At(since) {
			return fault.WithNext(fmt.Errorf("%s has worked here since its hook last ran, so totals are a lower bound until the next `capture`",
				programAndVersion(program.Name(), session.Label(session.Version))),
				"Run `egg-checkpoint capture`, upgrade egg-checkpoint, and run `egg-checkpoint capture install` again.")
		}
	}
	return nil
}
