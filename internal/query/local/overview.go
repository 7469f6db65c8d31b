package local

import (
	"context"
	"errors"
	"fmt"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/store/source"
)

// mostReadForOverview bounds the checkpoints that one list reads only to show their titles and costs.
const mostReadForOverview = 500

// includeOverview adds the facts that are at hand. The summaries are an answer without them, so nothing here makes it fail or incomplete.
func (a Answerer) includeOverview(ctx context.Context, rows []cache.Row, into []summary.Row, skipped *skips) error {
	room := mostReadForOverview
	if a.View.ReadsSlowly() {
		room = 0
	}
	places := affordable(a.View.Cached(rows), room)
	details, err := a.View.Load(ctx, pick(rows, places))
	if err != nil && ctx.Err() == nil && !errors.Is(err, source.ErrNotCached) && !errors.Is(err, pagefile.ErrDamaged) {
		skipped.notes = append(skipped.notes, fmt.Sprintf("some titles and costs are left out: %v", err))
		places, room = affordable(a.View.Cached(rows), 0), 0
		details, err = a.View.Load(ctx, pick(rows, places))
	}
	if err != nil {
		return err
	}
	for i, place := range places {
		if details.Problem(i) != nil {
			continue
		}
		if err := addFacts(&into[place], details, i); err != nil {
			return err
		}
	}
	if left := len(rows) - len(places); left > 0 && room > 0 {
		note := fmt.Sprintf("the cost is left out of %s, and so is any title that the index lacks; `egg-checkpoint sync` reads them",
			human.Plural(left, "older row"))
		skipped.notes = append(skipped.notes, note)
	}
	return nil
}

// affordable returns the places of the cached rows, and of as many others as there is room for.
func affordable(cached []bool, room int) (places []int) {
	for place, isCached := range cached {
		if !isCached {
			room--
		}
		if isCached || room >= 0 {
			places = append(places, place)
		}
	}
	return places
}

func pick(rows []cache.Row, places []int) []cache.Row {
	if len(places) == len(rows) {
		return rows
	}
	picked := make([]cache.Row, len(places))
	for i, place := range places {
		picked[i] = rows[place]
	}
	return picked
}

func addFacts(r *summary.Row, details *cache.Details, i int) error {
	facts, err := details.Facts(i)
	r.Title, r.Person, r.Program = checkpoint.Label(facts.Title), checkpoint.Label(facts.Person), checkpoint.Label(facts.Program)
	r.Run = &summary.Run{
		Role: facts.Role, Model: facts.Model, StartedAt: facts.StartedAt, EndedAt: facts.EndedAt,
		Usage: facts.Usage, Undercounted: facts.Undercounted, DeliveredBy: facts.DeliveredBy,
	}
	if err == nil && facts.Detailed {
		r.Run.Uses, err = details.Uses(i)
	}
	return err
}
