package postgres

import (
	"context"
	"fmt"
	"maps"

	"github.com/jackc/pgx/v5"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/text"
)

// selection is some rows of egg_checkpoints. Its SQL is put together from constants only: every value is an argument.
type selection struct {
	where string
	args  pgx.NamedArgs
}

func (s selection) sql() string { return "FROM egg_checkpoints c WHERE " + s.where }

// and adds a condition, and the value of one name in it.
func (s selection) and(condition, name string, value any) selection {
	narrower := selection{s.where + " AND " + condition, maps.Clone(s.args)}
	narrower.args[name] = value
	return narrower
}

// with gives a name its value, for the statement around the selection.
func (s selection) with(name string, value any) selection { return s.and("true", name, value) }

func (s selection) among(name string, seqs []int64) selection {
	return s.and("seq = ANY(@"+name+")", name, append([]int64{}, seqs...))
}

func labels(texts []string, labelOf func(string) string) []string {
	made := make([]string, len(texts))
	for i, text := range texts {
		made[i] = labelOf(text)
	}
	return made
}

// within selects the rows of a scope, in any table that has a repo.
func within(scope store.Scope) selection {
	all := selection{"true", pgx.NamedArgs{}}
	switch len(scope) {
	case 0:
		return all
	case 1:
		// Only an equality lets the index give the order too.
		return all.and("repo = @scope", "scope", repoLabel(scope[0]))
	}
	return all.and("repo = ANY(@scope)", "scope", labels(scope, repoLabel))
}

// labelled keeps the rows whose columns fit a filter, and returns the rest of the filter.
func (s selection) labelled(f checkpoint.Filter) (_ selection, rest checkpoint.Filter) {
	rest = f
	for _, column := range []struct {
		name  string
		value *string
		label func(string) string
	}{
		{"session_id", &rest.Session, label[string]}, {"pipeline", &rest.Pipeline, label[string]}, {"branch", &rest.Branch, label[string]},
		{"program", &rest.Program, label[string]}, {"repo", &rest.Repo, repoLabel[string]},
		{"trigger_type", &rest.Trigger, keywordLabel[string]}, {"status", &rest.Status, keywordLabel[string]},
		{"phase", &rest.Phase, keywordLabel[string]},
	} {
		if *column.value != "" {
			s = s.and(column.name+" = @"+column.name, column.name, column.label(*column.value))
			*column.value = ""
		}
	}
	for _, bound := range []struct {
		condition, name string
		value           int64
	}{
		{"issue = @issue", "issue", int64(f.Issue)}, {"pr = @pr", "pr", int64(f.PR)},
		{"created_at >= @since", "since", int64(f.Since)}, {"created_at <= @until", "until", int64(f.Until)},
	} {
		if bound.value != 0 {
			s = s.and(bound.condition, bound.name, bound.value)
		}
	}
	if f.Home != "" {
		s = s.and("repo = ANY(@home)", "home", labels(f.HomeRepos(), repoLabel))
	}
	if storedType, isFiner := f.FinerRole(); isFiner {
		s = s.and("agent_type IN (@agent, @stored_type)", "stored_type", storedType)
		s = s.and("@agent IN (agent_type, role)", "agent", f.Agent)
	} else if f.Agent != "" {
		s = s.and("agent_type = @agent", "agent", keywordLabel(f.Agent))
	}
	rest.Issue, rest.PR, rest.Since, rest.Until = 0, 0, 0, 0
	rest.Home, rest.Agent = "", ""
	return s, rest
}

// selectionFor returns at least the rows that fit a query. exact says that they all do.
func (v *view) selectionFor(ctx context.Context, q *store.Query) (s selection, exact bool, err error) {
	s, rest := within(q.Scope).labelled(q.Judged())
	if len(q.IDs) > 0 {
		s = s.and("id = ANY(@ids)", "ids", q.IDs)
	}
	if len(q.Sessions) > 0 {
		s = s.and("session_id = ANY(@sessions)", "sessions", labels(q.Sessions, label))
	}
	if q.Markers {
		s.where += " AND forgotten"
	}
	every := patternKeys(rest.File)
	if rest.Person != "" {
		every, rest.Person = append(every, personKey(rest.Person)), ""
	}
	for _, term := range q.EveryTerm {
		every = append(every, index.TermKey(term))
	}
	grams := gramsOf(q.EveryText)
	for _, step := range []struct {
		applies bool
		narrow  func() (selection, error)
	}{
		{len(every) > 0, func() (selection, error) { return v.indexed(ctx, s, "keys @> @every", "every", every) }},
		{len(q.AnyKey) > 0, func() (selection, error) { return v.indexed(ctx, s, "keys && @any", "any", q.AnyKey) }},
		{len(grams) > 0, func() (selection, error) { return v.indexed(ctx, s, "grams @> @grams", "grams", grams) }},
		{q.SessionStart != "", func() (selection, error) { return v.named(ctx, s, sessionsStartingWith(q.SessionStart)) }},
		{q.Reference != nil, func() (selection, error) { return v.named(ctx, s, referredTo(q.Reference)) }},
		{q.BySpend, func() (selection, error) { return v.mayHaveSpent(ctx, s, q) }},
		{len(q.RunsOf) > 0, func() (selection, error) { return v.restOfRuns(ctx, s, q.RunsOf) }},
	} {
		if step.applies && err == nil {
			s, err = step.narrow()
		}
	}
	return s, q.IsPlain() && rest == checkpoint.Filter{}, err
}

func gramsOf(texts []string) []int16 {
	// More would cost reads and rule out nothing further.
	const enough = 32
	if len(texts) == 0 {
		return nil
	}
	var signature text.Signature
	for _, text := range texts {
		signature.AddWords(text)
	}
	grams := signature.Numbers()
	return grams[:min(len(grams), enough)]
}

// few is how many rows a statement names one by one.
const few = 5000

// indexed adds a condition on egg_keys. The planner cannot know how common a word is, so the index is asked first.
// If few rows fit, they are named. If many do, the newest are soon found by checking each in turn.
func (v *view) indexed(ctx context.Context, s selection, condition, name string, value any) (selection, error) {
	sql := fmt.Sprintf("SELECT seq FROM egg_keys WHERE %s LIMIT %d", condition, few+1)
	seqs, err := column[int64](ctx, v.tx, sql, pgx.NamedArgs{name: value})
	if len(seqs) <= few {
		return s.among(name, seqs), err
	}
	return s.and("(SELECT "+condition+" FROM egg_keys k WHERE k.seq = c.seq)", name, value), err
}

// named is indexed for a condition on the start of a name, whose rarity the planner cannot know either.
func (v *view) named(ctx context.Context, s, condition selection) (selection, error) {
	seqs, err := column[int64](ctx, v.tx, fmt.Sprintf("SELECT seq %s LIMIT %d", condition.sql(), few+1), condition.args)
	if len(seqs) <= few {
		return s.among("named", seqs), err
	}
	both := selection{s.where + " AND " + condition.where, maps.Clone(s.args)}
	maps.Copy(both.args, condition.args)
	return both, err
}

func sessionsStartingWith(start string) selection {
	args := pgx.NamedArgs{"start": label(start), "end": label(start) + afterLabels}
	return selection{"session_id >= @start AND session_id < @end", args}
}

// referredTo selects the ids and commits that start with some digits, and the commits that were stored as their start.
func referredTo(reference *checkpoint.Reference) selection {
	const shortestSHA = 7
	digits := reference.Digits
	s := selection{"id >= @id AND id < @id_end", pgx.NamedArgs{"id": "ckpt-" + digits, "id_end": "ckpt-" + digits + afterLabels}}
	if reference.IDOnly {
		return s
	}
	starts := []string{}
	for length := shortestSHA; length < len(digits); length++ {
		starts = append(starts, digits[:length])
	}
	s.where = "(" + s.where + " OR commit_sha <> '' AND (commit_sha >= @sha AND commit_sha < @sha_end OR commit_sha = ANY(@starts)))"
	s.args["sha"], s.args["sha_end"], s.args["starts"] = digits, digits+afterLabels, starts
	return s
}

// count counts a selection, but not past most.
func (v *view) count(ctx context.Context, s selection, most int) (count int, err error) {
	sql := fmt.Sprintf("SELECT count(*) FROM (SELECT %s LIMIT %d) counted", s.sql(), most)
	err = v.tx.QueryRow(ctx, sql, s.args).Scan(&count)
	return count, err
}
