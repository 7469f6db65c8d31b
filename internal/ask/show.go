package ask

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/session"

	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/remote"
)

// ShowRequest names one checkpoint.
type ShowRequest struct{ ID string }

// Params implements Request.
func (r *ShowRequest) Params() []param.Param {
	id := param.Text(&r.ID, "id", "ID|SHA", "A checkpoint id, a session id or a commit SHA").Needed()
	id.Positional = true
	return []param.Param{id}
}

// Shown is the answer of Show: the checkpoint as stored.
type Shown struct {
	Found
	Links
}

// Gist is what an agent is shown of a checkpoint.
type Gist struct {
	checkpoint.Summary
	Role string `json:"role"`
	Task string `json:"task"`
	// TaskBy says who wrote Task. Stopped says how the session broke off, if it did.
	TaskBy   string       `json:"task_by"`
	Stopped  session.Stop `json:"stopped,omitzero"`
	LastWord string       `json:"last_word"`
	// Cost is null where no usage is known.
	Cost *cost.Dollars `json:"run_cost_usd"`
	cost.Caveats
	Errors      []string             `json:"open_errors"`
	Failures    []session.Failure    `json:"failures"`
	Corrections []session.Correction `json:"corrections"`
	Changed     []string             `json:"files_changed"`
	Links
	Meta
}

// StopOf says how a session broke off, also where it was stored as completed. A status that a pipeline gave it stands.
func StopOf(c *checkpoint.Checkpoint) session.Stop {
	if c.Status == checkpoint.StatusFailed || c.Status == checkpoint.StatusCompleted && !summary.IsPersonal(&c.Header) {
		return ""
	}
	return session.StopOf(c)
}

// ReviseCommits leaves out the commits that the session amended, or made only for a trial.
// It adds by their subjects those whose SHA was not seen, or may have changed since.
func (s *Shown) ReviseCommits() {
	const shortest = 7
	short := func(sha string) string { return sha[:min(len(sha), shortest)] }
	replaced, surelyMade := map[string]bool{}, map[string]bool{}
	for call, commit := range session.EachCommit(s.Checkpoint) {
		replaced[short(commit.SHA)] = true
		// A subject with a variable in it is not the one that git got.
		if commit.SHA != "" || s.Checkpoint.ToolCalls[call].Passed() && !strings.Contains(commit.Subject, "$") {
			surelyMade[commit.Subject] = true
		}
	}
	left := session.WithoutRebasedSHAs(session.CommitsOf(s.Checkpoint), s.Checkpoint.ToolCalls)
	for _, commit := range left {
		delete(replaced, short(commit.SHA))
	}
	s.Commits = slices.DeleteFunc(s.Commits, func(commit blame.LinkedCommit) bool {
		return commit.Link == blame.ByCommand && replaced[short(string(commit.SHA))]
	})
	listed := map[checkpoint.Label]bool{"": true}
	for _, commit := range s.Commits {
		listed[commit.Subject] = true
	}
	for _, commit := range left {
		if subject := checkpoint.Label(commit.Subject); commit.SHA == "" && surelyMade[commit.Subject] && !listed[subject] {
			listed[subject] = true
			s.Commits = append(s.Commits, blame.LinkedCommit{Subject: subject, At: commit.At, Link: blame.ByCommand})
		}
	}
	slices.SortStableFunc(s.Commits, func(a, b blame.LinkedCommit) int { return cmp.Compare(a.At, b.At) })
}

// Price returns the cost of the run up to the checkpoint, and adds a warning if some model has no price.
func (s *Shown) Price(env *Env) (cost.Line, error) {
	prices, err := env.Prices()
	if err != nil {
		return cost.Line{}, err
	}
	spent := cost.LineOf(cost.UsesOf(s.Checkpoint), prices)
	totals := cost.TotalsOf(s.Checkpoint)
	spent.LowerBound = spent.LowerBound || totals.IsLowerBound()
	s.WarnUnpriced(spent.Unpriced)
	return spent, nil
}

// Condense implements Condensed.
func (s *Shown) Condense(env *Env) (Answer, error) {
	spent, err := s.Price(env)
	c := s.Checkpoint
	conversation := session.ConversationOf(c)
	gist := session.DigestOf(conversation)
	var dollars *cost.Dollars
	if c.Usage != nil {
		dollars = &spent.Cost
	}
	return &Gist{
		Summary: summary.Of(c), Role: c.Role(), Task: gist.Task, LastWord: gist.LastWord, Cost: dollars, Caveats: spent.Caveats,
		Errors: gist.Errors, Failures: session.ForReading(gist.Failures), Corrections: gist.Corrections, Changed: gist.Changed,
		TaskBy: session.FirstRequest(conversation.Messages).Author.String(), Stopped: StopOf(c), Links: s.Links, Meta: s.Meta,
	}, err
}

// Show gives one checkpoint.
var Show = Declaration[*ShowRequest, *Shown]{
	Description: Description{
		Name: "show", Route: remote.ListRoute + "/{id}", Paged: []string{"open_errors", "failures", "corrections", "files_changed"},
		Summary: "Show one checkpoint: its task, outcome, files, failures and cost",
		Detail:  "The start of an id or SHA is enough, and so is a name such as HEAD.",
	},
	Defaults: func() *ShowRequest { return &ShowRequest{} },
	Answer: func(ctx context.Context, env *Env, r *ShowRequest) (*Shown, error) {
		shown, err := findOrTrace(ctx, env, r.ID)
		if err != nil {
			return nil, err
		}
		err = shown.addLinks(ctx, env, r.ID)
		shown.ReviseCommits()
		return shown, err
	},
}

// findCheckpoint looks up one checkpoint. On the asker's machine it also takes git's names for a commit,
// and waits for a checkpoint that a hook has only just noted.
func findCheckpoint(ctx context.Context, env *Env, name string) (*Found, error) {
	if env.Machine == nil {
		reference, err := checkpoint.ParseReference(name)
		if err != nil {
			return nil, fault.Usagef("invalid id %.80q: %w", name, err)
		}
		return env.Store.Show(ctx, reference)
	}
	reference, err := parseReference(name)
	if errors.Is(err, ErrNotFound) {
		if sha, gitErr := env.Machine.Commit(ctx, name); gitErr == nil {
			reference, err = parseReference(sha)
		}
	}
	if err != nil {
		return nil, err
	}
	// The spool is looked at first: by the time of the answer, it may have been delivered.
	waiting := env.Machine.HasUndelivered()
	shown, err := env.Store.Show(ctx, reference)
	if err == nil || !waiting || errors.Is(err, ErrAmbiguous) {
		return shown, err
	}
	if env.Machine.AwaitDelivery(ctx) {
		return env.Store.Show(ctx, reference)
	}
	next := fault.Next(err) + "\nIt may be among what waits in the spool: run `egg-checkpoint capture flush`."
	return nil, fault.WithNext(err, "%s", strings.TrimSpace(next))
}
