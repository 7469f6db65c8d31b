package query

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/cache"
)

// Outcomes of Show that another source would only repeat.
var (
	ErrNotFound  = errors.New("no checkpoint matches")
	ErrAmbiguous = errors.New("more than one checkpoint matches")
)

// Shown is one whole checkpoint.
type Shown struct {
	// JSON is the checkpoint as stored, with any keys that we do not know.
	JSON       json.RawMessage        `json:"checkpoint"`
	Checkpoint *checkpoint.Checkpoint `json:"-"`
	Meta
}

// Show implements Answerer.
func (e Engine) Show(ctx context.Context, reference checkpoint.Reference) (*Shown, error) {
	rows, err := e.resolve(reference)
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, e.notFound(reference)
	case len(rows) > 1:
		return nil, ambiguous(reference, rows)
	}
	shown := &Shown{Meta: Meta{Store: e.View.Store()}}
	err = e.View.Checkpoints(ctx, rows, func(stored cache.Stored) error {
		if stored.Problem != nil {
			return fmt.Errorf("cannot read %s: %w", stored.ID, stored.Problem)
		}
		shown.JSON, shown.Checkpoint = stored.JSON, stored.Checkpoint
		if usage := stored.Checkpoint.Usage; usage != nil && usage.UnreadLines > 0 {
			shown.Warn(Approximate, "its tokens may be too low: %s of the transcript could not be read", human.Plural(usage.UnreadLines, "line"))
		}
		return nil
	})
	return shown, err
}

// resolve returns one row for each id and each commit that the reference could mean.
func (e Engine) resolve(reference checkpoint.Reference) ([]cache.Row, error) {
	rows, err := e.similar(reference)
	if err != nil {
		return nil, err
	}
	unlisted, err := e.View.Unlisted()
	if err != nil {
		return nil, err
	}
	var byID []cache.Row
	lastOfCommit := map[checkpoint.Label]cache.Row{}
	for _, row := range append(rows, unlisted...) {
		switch {
		case !e.Sees(row.Repo):
		case reference.IsID(row.ID):
			return []cache.Row{row}, nil
		case reference.MatchesID(row.ID):
			byID = append(byID, row)
		case reference.MatchesCommit(row.CommitSHA):
			if last, seen := lastOfCommit[row.CommitSHA]; !seen || row.Written > last.Written {
				lastOfCommit[row.CommitSHA] = row
			}
		}
	}
	for _, row := range lastOfCommit {
		byID = append(byID, row)
	}
	slices.SortFunc(byID, func(a, b cache.Row) int { return b.Written - a.Written })
	return byID, nil
}

func (e Engine) similar(reference checkpoint.Reference) ([]cache.Row, error) {
	if len(reference.Digits) < cache.PrefixDigits {
		return e.View.All()
	}
	numbers, err := e.View.Find(cache.IDTerm(reference.Digits), cache.CommitTerm(reference.Digits))
	if err != nil {
		return nil, err
	}
	return e.View.Rows(numbers)
}

func (e Engine) notFound(reference checkpoint.Reference) error {
	err := fmt.Errorf("%w %s in %s", ErrNotFound, reference, e.View.Store())
	if rejected := e.View.Rejected(); len(rejected) > 0 {
		err = fmt.Errorf("%w, unless it is one that was skipped: %s", err, nameSome(rejected))
	}
	return fault.WithNext(err, "Run `egg-checkpoint list` to see what is there.")
}

func ambiguous(reference checkpoint.Reference, rows []cache.Row) error {
	const listed = 20
	lines := []string{"Use more of one of these:"}
	for _, row := range rows[:min(len(rows), listed)] {
		line := fmt.Sprintf("  %s  %.16s  %.20s", row.ID, row.CreatedAt, strings.Join(strings.Fields(row.AgentType), " "))
		if row.CommitSHA != "" {
			line += fmt.Sprintf("  commit %.12s", strings.Join(strings.Fields(string(row.CommitSHA)), ""))
		}
		lines = append(lines, line)
	}
	if len(rows) > listed {
		lines = append(lines, fmt.Sprintf("  and %d more", len(rows)-listed))
	}
	return fault.WithNext(fmt.Errorf("%w %s, so it is ambiguous", ErrAmbiguous, reference), "%s", strings.Join(lines, "\n"))
}

// ParseReference takes text that cannot name a checkpoint for one that is not there:
// scripts read that outcome as "no such checkpoint", whatever they passed.
func ParseReference(text string) (checkpoint.Reference, error) {
	reference, err := checkpoint.ParseReference(text)
	switch {
	case text == "":
		return reference, fault.Usagef("the id is empty: %w", err)
	case err != nil:
		return reference, fault.WithNext(fmt.Errorf("%w %.80q", ErrNotFound, text), "Give a checkpoint id, a commit SHA, or the start of either. `git rev-parse NAME` prints a SHA.")
	}
	return reference, nil
}
