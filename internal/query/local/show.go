package local

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
)

// Show implements query.Answerer.
func (a Answerer) Show(ctx context.Context, reference checkpoint.Reference) (*query.Shown, error) {
	rows, err := a.resolve(reference)
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, a.notFound(reference)
	case len(rows) > 1:
		return nil, ambiguous(reference, rows)
	}
	shown := &query.Shown{Meta: query.Meta{Store: a.View.Store()}}
	err = a.View.Checkpoints(ctx, rows, func(stored cache.Stored) error {
		if stored.Problem != nil {
			return fmt.Errorf("cannot read %s: %w", stored.ID, stored.Problem)
		}
		shown.JSON, shown.Checkpoint = stored.JSON, stored.Checkpoint
		if stored.Checkpoint.IsMarker() {
			shown.Warn(query.Note, "this run was forgotten on %.10s, and only its labels and spend are kept", stored.Checkpoint.ForgottenAt)
		}
		if usage := stored.Checkpoint.Usage; usage != nil && usage.UnreadLines > 0 {
			shown.Warn(query.Approximate, "its tokens may be too low: %s of the transcript could not be read",
				human.Plural(usage.UnreadLines, "line"))
		}
		return nil
	})
	return shown, err
}

// resolve returns one row for each id and each commit that the reference could mean.
func (a Answerer) resolve(reference checkpoint.Reference) ([]cache.Row, error) {
	rows, err := a.similar(reference)
	if err != nil {
		return nil, err
	}
	unlisted, err := a.View.Unlisted()
	if err != nil {
		return nil, err
	}
	var byID []cache.Row
	lastOfCommit := map[checkpoint.Label]cache.Row{}
	for _, row := range append(rows, unlisted...) {
		switch {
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

func (a Answerer) similar(reference checkpoint.Reference) ([]cache.Row, error) {
	if len(reference.Digits) < cache.PrefixDigits {
		return a.View.All()
	}
	numbers, err := a.View.Find(cache.IDTerm(reference.Digits), cache.CommitTerm(reference.Digits))
	if err != nil {
		return nil, err
	}
	return a.View.Rows(numbers)
}

func (a Answerer) notFound(reference checkpoint.Reference) error {
	err := fmt.Errorf("%w %s in %s", query.ErrNotFound, reference, a.View.Store())
	if rejected := a.View.Rejected(); len(rejected) > 0 {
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
	return fault.WithNext(fmt.Errorf("%w %s, so it is ambiguous", query.ErrAmbiguous, reference), "%s", strings.Join(lines, "\n"))
}
