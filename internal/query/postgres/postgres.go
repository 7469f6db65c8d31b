// Package postgres answers lookups from a database. Its indexes find the rows, a page at a time,
// and package local finishes the answer on each page, so both answerers give a row the same meaning.
package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/local"
	"egg-checkpoint/internal/store/database"
	"egg-checkpoint/internal/store/tenant"
)

// Answerer answers as if the store held only what is in the scope.
type Answerer struct {
	Store *database.Store
	Scope tenant.Scope
	// MostRows, if set, refuses a list that is longer. A server sets it, to bound its memory.
	MostRows int
}

// lookup is one lookup, on one snapshot.
type lookup struct {
	*database.Snapshot
	outdated bool
	// warnings are those of all its pages.
	warnings []query.Warning
}

func answer[T query.Answer](ctx context.Context, a Answerer, work func(*lookup) (T, error)) (result T, err error) {
	err = a.Store.Read(ctx, a.Scope, func(snapshot *database.Snapshot) error {
		outdated, err := snapshot.Outdated(ctx)
		if err != nil {
			return err
		}
		l := &lookup{Snapshot: snapshot, outdated: outdated}
		result, err = work(l)
		if err != nil {
			return err
		}
		meta := result.About()
		l.keep(meta.Warnings)
		meta.Store, meta.Warnings = l.Name(), l.warnings
		if outdated {
			meta.Warn(query.Note, "another release indexed some checkpoints, which slows answers and may hide them from a search; "+
				"`egg-checkpoint fsck --repair` indexes them again")
		}
		return nil
	})
	return result, err
}

func (l *lookup) keep(warnings []query.Warning) {
	for _, warning := range warnings {
		if !slices.Contains(l.warnings, warning) {
			l.warnings = append(l.warnings, warning)
		}
	}
}

// on returns an answerer that knows only some rows.
func (l *lookup) on(rows []database.Row) (local.Answerer, error) {
	view, err := l.Excerpt(rows)
	return local.Answerer{View: view}, err
}

// load returns a page's rows with their details. One that cannot be read is an error.
func (l *lookup) load(ctx context.Context, page []database.Row) ([]cache.Row, *cache.Details, error) {
	view, err := l.Excerpt(page)
	if err != nil {
		return nil, nil, err
	}
	rows, err := view.All()
	if err != nil {
		return nil, nil, err
	}
	details, err := view.Load(ctx, rows)
	for i := 0; i < len(rows) && err == nil; i++ {
		if problem := details.Problem(i); problem != nil {
			err = fmt.Errorf("cannot read %s: %w", rows[i].ID, problem)
		}
	}
	return rows, details, err
}

// selection returns the checkpoints that fit a filter. If that has a file, some of them may not have touched it.
func (l *lookup) selection(ctx context.Context, filter *checkpoint.Filter) (selection database.Selection, err error) {
	selection = l.All().Labelled(filter)
	err = l.checkAgent(ctx, filter.Agent)
	if err != nil {
		return selection, err
	}
	if filter.Session != "" {
		id, err := l.sessionNamed(ctx, filter.Session)
		if err != nil {
			return selection, err
		}
		selection = selection.Session(id)
	}
	return l.Touching(ctx, selection, filter)
}

// touching keeps the rows that touched a file, if one is given. They need their details.
func (l *lookup) touching(ctx context.Context, rows []database.Row, file string) ([]database.Row, error) {
	if file == "" {
		return rows, nil
	}
	page, err := l.on(rows)
	if err != nil {
		return nil, err
	}
	found, err := page.List(ctx, query.ListRequest{Selection: query.Selection{Filter: checkpoint.Filter{File: file}}})
	if err != nil {
		return nil, err
	}
	l.keep(found.Warnings)
	touched := map[string]bool{}
	for i := range found.Rows {
		touched[found.Rows[i].ID] = true
	}
	return slices.DeleteFunc(rows, func(row database.Row) bool { return !touched[row.ID] }), nil
}

// checkAgent takes a type that is not in our list only if the store has it: otherwise it is a typing mistake.
func (l *lookup) checkAgent(ctx context.Context, agent string) error {
	unlisted := query.CheckListedAgent(agent)
	if unlisted == nil {
		return nil
	}
	stored, err := l.Has(ctx, l.All().Labelled(&checkpoint.Filter{Agent: agent}))
	if err != nil || stored {
		return err
	}
	return unlisted
}

// mostNamed bounds the rows that are read to tell what the start of an id could mean.
const mostNamed = 200

// sessionNamed returns the name if it is a session's id, or else the only long id that starts that way.
func (l *lookup) sessionNamed(ctx context.Context, name string) (string, error) {
	exact, err := l.Has(ctx, l.All().Session(name))
	if err != nil || exact || len(name) < cache.PrefixDigits {
		return name, err
	}
	rows, err := l.SessionsStartingWith(ctx, name, mostNamed)
	if len(rows) == mostNamed {
		return "", tooMany(fmt.Sprintf("%.80q", name))
	}
	var sessions []string
	for i := range rows {
		if id := rows[i].SessionID; len(id) >= cache.LongSessionID && strings.HasPrefix(id, name) {
			sessions = append(sessions, id)
		}
	}
	if err != nil || len(sessions) == 0 {
		return name, err
	}
	return sessions[0], query.CheckOneSession(name, sessions)
}

func tooMany(start string) error {
	return fault.WithNext(fmt.Errorf("%w %s, so it is ambiguous", query.ErrAmbiguous, start),
		"At least %d start that way: use more of it.", mostNamed)
}

// Show implements query.Answerer.
func (a Answerer) Show(ctx context.Context, reference checkpoint.Reference) (*query.Shown, error) {
	return answer(ctx, a, func(l *lookup) (*query.Shown, error) {
		rows, err := l.Similar(ctx, reference, mostNamed)
		if err != nil {
			return nil, err
		}
		if len(rows) >= mostNamed && !slices.ContainsFunc(rows, func(row database.Row) bool { return reference.IsID(row.ID) }) {
			return nil, tooMany(reference.String())
		}
		similar, err := l.on(rows)
		if err != nil {
			return nil, err
		}
		return similar.Show(ctx, reference)
	})
}
