package ask

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/text"
)

// ForgetRequest says which runs to forget: those with a checkpoint that matches the filter.
type ForgetRequest struct {
	Filter checkpoint.Filter
	// Before, if set, spares every run that has a checkpoint from then or later.
	Before checkpoint.Time
	// OwnRepos are the names of the asker's repository. If there are any, other repositories' runs are spared.
	OwnRepos []string
	// Machine, if set, has the checkout that tells more of a pull request's work.
	Machine Machine
}

// Check refuses a request that says neither whose words should go, nor how old they must be.
func (f ForgetRequest) Check() error {
	if f.Filter.Session == "" && f.Filter.Person == "" && f.Before == 0 {
		return fault.Usagef("forget needs --session ID, --person NAME or --before WHEN")
	}
	return nil
}

// ForgottenRun is a run that still has words.
type ForgottenRun struct {
	Session     string           `json:"session_id"`
	StartedAt   checkpoint.Time  `json:"started_at"`
	LastAt      checkpoint.Time  `json:"last_checkpoint_at"`
	Title       checkpoint.Label `json:"title"`
	Person      checkpoint.Label `json:"person"`
	Checkpoints int              `json:"checkpoint_count"`
}

// ForgetReport says what `forget` did, or would do.
type ForgetReport struct {
	DryRun bool `json:"dry_run"`
	// Runs are newest first.
	Runs        []ForgottenRun `json:"runs"`
	Checkpoints int            `json:"checkpoint_count"`
	// Already counts the matching runs that were forgotten before.
	Already int `json:"already_forgotten_count"`
	// Forks are the sessions that lose what they copied from the runs.
	Forks []string `json:"fork_session_ids"`
	// Remains says where copies may still be.
	Remains checkpoint.Label `json:"remains"`
	// OtherStores still have the same runs. They are on this machine, or are the git store that a database replaced.
	OtherStores []checkpoint.Label `json:"other_stores"`
	// Forgotten has the runs as a store takes them, with those that were forgotten before.
	Forgotten *store.Forgotten `json:"-"`
	Meta
}

// Choose finds the runs that the request means. It changes nothing.
func (f ForgetRequest) Choose(ctx context.Context, view store.View) (*ForgetReport, error) {
	r, err := newReading(ctx, view)
	if err != nil {
		return nil, err
	}
	query, err := r.queryFor(ctx, f.Filter)
	if err != nil {
		return nil, err
	}
	var doubts Meta
	if f.Filter.PR != 0 {
		if query.Filter.Work, err = workOf(ctx, r, &Env{Machine: f.Machine}, &f.Filter, &doubts); err != nil {
			return nil, err
		}
	}
	if until := &query.Filter.Until; f.Before != 0 && (*until == 0 || *until >= f.Before) {
		*until = f.Before - 1
	}
	matches, err := r.all(ctx, query, 0)
	if err != nil {
		return nil, err
	}
	report := &ForgetReport{Runs: []ForgottenRun{}, Forks: []string{}, OtherStores: []checkpoint.Label{}, Meta: r.meta()}
	report.Warnings = append(report.Warnings, doubts.Warnings...)
	matches, err = f.ofOnePerson(f.ofOwnRepos(matches, &report.Meta), &report.Meta)
	if err != nil {
		return nil, err
	}
	chosen, err := f.wholeRuns(ctx, view, matches, report)
	if err != nil {
		return nil, err
	}
	report.Forgotten, err = store.NewForgotten(chosen)
	if err != nil {
		return nil, err
	}
	forks, err := report.Forgotten.Forks(ctx, view)
	report.Forks = append(report.Forks, store.Sessions(forks)...)
	return report, err
}

// ofOwnRepos spares what other repositories have in a shared store. There, a checkpoint that names none may be any's.
func (f ForgetRequest) ofOwnRepos(matches []*store.Record, meta *Meta) []*store.Record {
	if len(f.OwnRepos) == 0 || f.Filter.Repo != "" {
		return matches
	}
	isOwn := func(record *store.Record) bool { return record.Private || store.Scope(f.OwnRepos).Sees(record.Repo) }
	others := map[string]bool{}
	for _, record := range matches {
		if !isOwn(record) && record.Repo != "" {
			others[string(record.Repo)] = true
		}
	}
	// A generated id names one session, whatever its repository was called.
	isGenerated := f.Filter.Session != "" && len(matches) > 0 && len(matches[0].SessionID) >= checkpoint.LongSessionID
	if len(others) == 0 || isGenerated && !slices.ContainsFunc(matches, isOwn) {
		return matches
	}
	meta.Warn(Note, "only runs of %s are taken, though some of %.200s match too; name another with --repo, or take all with --all-repos",
		f.OwnRepos[0], strings.Join(slices.Sorted(maps.Keys(others)), ", "))
	return slices.DeleteFunc(matches, func(record *store.Record) bool { return !isOwn(record) })
}

// ofOnePerson refuses a name that fits several people, unless it is all that one of them is called.
func (f ForgetRequest) ofOnePerson(matches []*store.Record, meta *Meta) ([]*store.Record, error) {
	if f.Filter.Person == "" {
		return matches, nil
	}
	personOf := func(record *store.Record) checkpoint.Label { return cmp.Or(record.Person, record.Facts.Person) }
	people := map[string]string{}
	for _, record := range matches {
		people[checkpoint.PersonID(personOf(record))] = string(personOf(record))
	}
	if len(people) <= 1 {
		return matches, nil
	}
	named, all := checkpoint.PersonID(checkpoint.Label(f.Filter.Person)), slices.Sorted(maps.Values(people))
	if people[named] == "" {
		err := fmt.Errorf("--person %.80q fits %s, so nothing was forgotten", f.Filter.Person, text.Count(len(people))+" people")
		return nil, fault.WithNext(err, "Give the address of one of these: %.80q", all[:min(len(all), 10)])
	}
	meta.Warn(Note, "only runs of %.80q are taken, of %.80q", people[named], all[:min(len(all), 10)])
	return slices.DeleteFunc(matches, func(record *store.Record) bool { return checkpoint.PersonID(personOf(record)) != named }), nil
}

// wholeRuns adds the runs of some checkpoints to the report, and returns all their records.
func (f ForgetRequest) wholeRuns(ctx context.Context, view store.View, matches []*store.Record, report *ForgetReport) ([]*store.Record, error) {
	if len(matches) == 0 {
		return nil, nil
	}
	records, err := store.All(ctx, view, store.Query{Sessions: store.Sessions(matches), Want: store.Want{Parts: store.ForgottenParts}})
	if err != nil {
		return nil, err
	}
	isMatch := map[string]bool{}
	for _, record := range matches {
		isMatch[record.ID] = true
	}
	runs := map[checkpoint.RunID][]*store.Record{}
	for i, id := range store.RunsOf(records) {
		runs[id] = append(runs[id], records[i])
	}
	var chosen []*store.Record
	for id, run := range runs {
		hasMatch := slices.ContainsFunc(run, func(record *store.Record) bool { return isMatch[record.ID] })
		if hasMatch && (f.Before == 0 || run[0].CreatedAt < f.Before) {
			chosen = append(chosen, run...)
			report.add(id, run)
		}
	}
	slices.SortFunc(report.Runs, func(a, b ForgottenRun) int {
		return cmp.Or(cmp.Compare(b.LastAt, a.LastAt), cmp.Compare(a.Session, b.Session), cmp.Compare(b.StartedAt, a.StartedAt))
	})
	return chosen, nil
}

// add takes a run's records, newest first.
func (report *ForgetReport) add(id checkpoint.RunID, records []*store.Record) {
	run := ForgottenRun{Session: id.Session, StartedAt: id.StartedAt, LastAt: records[0].CreatedAt}
	for _, record := range records {
		if record.IsMarker() {
			continue
		}
		run.Checkpoints++
		run.Title, run.Person = cmp.Or(run.Title, record.Title), cmp.Or(run.Person, record.Person)
		if record.Facts != nil {
			run.Title, run.Person = cmp.Or(run.Title, record.Facts.Title), cmp.Or(run.Person, record.Facts.Person)
		}
	}
	if run.Checkpoints == 0 {
		report.Already++
		return
	}
	report.Runs, report.Checkpoints = append(report.Runs, run), report.Checkpoints+run.Checkpoints
}
