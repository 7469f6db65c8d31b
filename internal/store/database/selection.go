package database

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/incident"
	"egg-checkpoint/internal/analysis/phrase"
	"egg-checkpoint/internal/cache"
)

// Selection is some of a snapshot's checkpoints. Each starts from Snapshot.All, so none reaches outside the scope.
// Its SQL is put together from constants only: every value is an argument.
type Selection struct {
	where string
	args  pgx.NamedArgs
}

func (s Selection) sql() string { return "FROM egg_checkpoints c WHERE " + s.where }

// and adds a condition, and the value of one name in it.
func (s Selection) and(condition, name string, value any) Selection {
	narrower := Selection{s.where + " AND " + condition, maps.Clone(s.args)}
	narrower.args[name] = value
	return narrower
}

// All selects every checkpoint.
func (s *Snapshot) All() Selection {
	all := Selection{"true", pgx.NamedArgs{}}
	var repos []string
	for _, repo := range s.scope {
		repos = append(repos, repoLabel(repo))
	}
	switch len(repos) {
	case 0:
		return all
	case 1:
		// Only an equality lets the index give the order too.
		all = all.and("repo = @own", "own", repos[0])
	}
	return all.and("repo = ANY(@scope)", "scope", repos)
}

// Labelled keeps the checkpoints whose labels fit a filter. It leaves the session, person and file to Session and Touching.
func (s Selection) Labelled(filter *checkpoint.Filter) Selection {
	for _, is := range [][2]string{
		{"pipeline", label(filter.Pipeline)}, {"branch", label(filter.Branch)}, {"repo", repoLabel(filter.Repo)},
		{"trigger_type", keywordLabel(filter.Trigger)}, {"status", keywordLabel(filter.Status)}, {"phase", keywordLabel(filter.Phase)},
		{"program", label(filter.Program)},
	} {
		if name, value := is[0], is[1]; value != "" {
			s = s.and(name+" = @"+name, name, value)
		}
	}
	for _, bound := range []struct {
		condition, name string
		value           int64
	}{
		{"issue = @issue", "issue", int64(filter.Issue)}, {"pr = @pr", "pr", int64(filter.PR)},
		{"created_at >= @since", "since", int64(filter.Since)}, {"created_at <= @until", "until", int64(filter.Until)},
	} {
		if bound.value != 0 {
			s = s.and(bound.condition, bound.name, bound.value)
		}
	}
	if filter.Agent == "" {
		return s
	}
	storedType, listed := checkpoint.StoredType(filter.Agent)
	if !listed || storedType == filter.Agent {
		return s.and("agent_type = @agent", "agent", keywordLabel(filter.Agent))
	}
	s = s.and("agent_type IN (@agent, @stored_type)", "stored_type", storedType)
	return s.and("@agent IN (agent_type, role)", "agent", filter.Agent)
}

// Session keeps the checkpoints of the session with exactly this id.
func (s Selection) Session(id string) Selection {
	return s.and("session_id = @session", "session", label(id))
}

// After keeps what a list has after a row.
func (s Selection) After(row *Row) Selection {
	s = s.and("created_at <= @after_time", "after_time", int64(row.CreatedAt))
	return s.and("(created_at < @after_time OR seq > @after_seq)", "after_seq", row.Written)
}

// Numbered keeps the checkpoints with these seqs.
func (s Selection) Numbered(seqs []int64) Selection { return s.among("numbered", seqs) }

func (s Selection) among(name string, seqs []int64) Selection {
	return s.and("seq = ANY(@"+name+")", name, append([]int64{}, seqs...))
}

// Touching keeps the checkpoints of the filter's person, and at least those with its file.
func (s *Snapshot) Touching(ctx context.Context, selection Selection, filter *checkpoint.Filter) (Selection, error) {
	keys := patternKeys(filter.File)
	if filter.Person != "" {
		keys = append(keys, personKey(filter.Person))
	}
	if len(keys) == 0 {
		return selection, nil
	}
	return s.indexed(ctx, selection, "keys @> @touched", "touched", keys)
}

// MayHaveText keeps at least the checkpoints that have a text in a message or a tool call.
func (s *Snapshot) MayHaveText(ctx context.Context, selection Selection, texts ...string) (Selection, error) {
	// More would cost reads and rule out nothing further.
	const enough = 32
	var signature phrase.Signature
	for _, text := range texts {
		signature.AddWords(text)
	}
	grams := signature.Numbers()
	if len(grams) == 0 {
		return selection, nil
	}
	return s.indexed(ctx, selection, "grams @> @grams", "grams", grams[:min(len(grams), enough)])
}

// MayHaveFailed keeps at least the checkpoints with a failed call that fits a pattern, which may be nil.
func (s *Snapshot) MayHaveFailed(ctx context.Context, selection Selection, like *incident.Pattern) (Selection, error) {
	if like != nil && like.Fragment == "" {
		var keys []Key
		for _, symptom := range like.Symptoms {
			keys = append(keys, symptomKey(symptom.Key))
		}
		return s.WithAnyKey(ctx, selection, keys...)
	}
	selection, err := s.WithAnyKey(ctx, selection, anySymptom)
	if err != nil || like == nil {
		return selection, err
	}
	return s.MayHaveText(ctx, selection, like.Fragment)
}

// WithAnyKey keeps the checkpoints that have any of some keys.
func (s *Snapshot) WithAnyKey(ctx context.Context, selection Selection, keys ...Key) (Selection, error) {
	return s.indexed(ctx, selection, "keys && @wanted", "wanted", append([]Key{}, keys...))
}

// few is how many checkpoints a statement names one by one.
const few = 5000

// indexed adds a condition on egg_keys. The planner cannot know how common a word is, so the index is asked first.
// If few checkpoints fit, they are named. If many do, the newest are soon found by checking each in turn.
func (s *Snapshot) indexed(ctx context.Context, selection Selection, condition, name string, value any) (Selection, error) {
	sql := fmt.Sprintf("SELECT seq FROM egg_keys WHERE %s LIMIT %d", condition, few+1)
	seqs, err := column[int64](ctx, s.tx, sql, pgx.NamedArgs{name: value})
	if len(seqs) <= few {
		return selection.among(name, seqs), err
	}
	return selection.and("(SELECT "+condition+" FROM egg_keys k WHERE k.seq = c.seq)", name, value), err
}

const newestFirst = "ORDER BY created_at DESC, seq"

func inListOrder(a, b Row) int {
	return cmp.Or(cmp.Compare(b.CreatedAt, a.CreatedAt), cmp.Compare(a.Written, b.Written))
}

// Newest returns the first rows of a selection, with their extracts up to some bundle.
func (s *Snapshot) Newest(ctx context.Context, selection Selection, count int, upTo cache.Bundle) ([]Row, error) {
	rows, err := s.rows(ctx, selection, upTo, fmt.Sprintf("%s LIMIT %d", newestFirst, count))
	slices.SortFunc(rows, inListOrder)
	return rows, err
}

// Pages passes a selection's rows to use, newest first, until it returns false. The first page has at most first rows.
func (s *Snapshot) Pages(ctx context.Context, selection Selection, first int, upTo cache.Bundle, use func([]Row) (bool, error)) error {
	// The larger the bundles, the smaller the pages.
	largest := [cache.BundleCount]int{500, 200, 32}[upTo]
	for rest, size := selection, min(first, largest); ; size = min(4*size, largest) {
		rows, err := s.Newest(ctx, rest, size, upTo)
		if err != nil || len(rows) == 0 {
			return err
		}
		rest = selection.After(&rows[len(rows)-1])
		goOn, err := use(rows)
		if err != nil || !goOn || len(rows) < size {
			return err
		}
	}
}

// Count counts a selection, but not past most.
func (s *Snapshot) Count(ctx context.Context, selection Selection, most int) (count int, err error) {
	sql := fmt.Sprintf("SELECT count(*) FROM (SELECT %s LIMIT %d) counted", selection.sql(), most)
	err = s.tx.QueryRow(ctx, sql, selection.args).Scan(&count)
	return count, err
}

// Has reports whether a selection has any checkpoint.
func (s *Snapshot) Has(ctx context.Context, selection Selection) (bool, error) {
	count, err := s.Count(ctx, selection, 1)
	return count > 0, err
}
