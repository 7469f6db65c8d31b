package summary

import (
	"cmp"
	"fmt"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
)

// Run is one life of one agent.
type Run struct {
	Session  string           `json:"session_id"`
	Role     string           `json:"role"`
	Agent    string           `json:"agent_type"`
	Title    checkpoint.Label `json:"title"`
	Person   checkpoint.Label `json:"person"`
	Program  checkpoint.Label `json:"program"`
	Branch   checkpoint.Label `json:"branch"`
	Phase    checkpoint.Label `json:"pipeline_phase"`
	Pipeline checkpoint.Label `json:"pipeline_id"`
	Start    checkpoint.Time  `json:"started_at"`
	End      checkpoint.Time  `json:"ended_at"`
	Seconds  float64          `json:"duration_seconds"`
	// Status is null if none of the selected checkpoints ends the run.
	Status  checkpoint.Label `json:"session_status"`
	Commits []Commit         `json:"commits"`
	// Cost is null where no usage is known, and Caveats say what it leaves out.
	Cost *cost.Dollars `json:"run_cost_usd"`
	cost.Caveats
	// LastID is the run's newest checkpoint, which holds the most.
	LastID string `json:"last_checkpoint_id"`
	// Rows are its checkpoints, oldest first.
	Rows []Row `json:"-"`
}

// Commit is a commit that a run made.
type Commit struct {
	// SHA is as much as git printed, if no hook recorded the commit. It is null if git printed none.
	SHA checkpoint.Label `json:"commit_sha"`
	At  checkpoint.Time  `json:"created_at"`
	ID  string           `json:"checkpoint_id"`
}

// Runs takes rows that include their Run, newest first, and returns runs in the order that they started.
func Runs(rows []Row) []Run {
	rows = slices.Clone(rows)
	// Ties in time are already in the order written, also in a list that is newest first.
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), checkpoint.EndsLast(&a.Header, &b.Header))
	})
	runs, places := []Run{}, map[checkpoint.RunID]int{}
	for _, row := range rows {
		place, seen := places[row.RunID()]
		if !seen {
			place, places[row.RunID()] = len(runs), len(runs)
			runs = append(runs, Run{Session: row.SessionID, Start: min(cmp.Or(row.RunID().StartedAt, row.CreatedAt), row.CreatedAt)})
		}
		runs[place].add(row)
	}
	for i := range runs {
		runs[i].addUnrecordedCommits()
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(a.Start, b.Start) })
	return runs
}

func (r *Run) add(row Row) {
	r.Agent, r.Phase, r.Pipeline = row.AgentType, cmp.Or(row.Phase, r.Phase), cmp.Or(row.Pipeline, r.Pipeline)
	r.End, r.Status, r.LastID, r.Rows = row.CreatedAt, row.Status, row.ID, append(r.Rows, row)
	r.Title, r.Person = cmp.Or(row.Title, r.Title), cmp.Or(row.Person, r.Person)
	r.Program, r.Branch = cmp.Or(row.Program, r.Program), cmp.Or(row.Branch, r.Branch)
	r.Role, r.Seconds = cmp.Or(r.Role, row.AgentType), float64(r.End-r.Start)/1e6
	if row.Run != nil && row.Run.Role != row.AgentType {
		r.Role = row.Run.Role
	}
	if row.Cost != nil {
		r.Cost, r.Caveats = row.Cost, row.Caveats
	}
	isRepeat := len(r.Commits) > 0 && r.Commits[len(r.Commits)-1].SHA == row.CommitSHA
	if row.CommitSHA != "" && !isRepeat {
		r.Commits = append(r.Commits, Commit{row.CommitSHA, row.CreatedAt, row.ID})
	}
}

// addUnrecordedCommits adds the commits that only the run's transcript tells of.
// One without a SHA is taken for a recorded one, if there are any.
func (r *Run) addUnrecordedCommits() {
	const shortest = 7
	listed := map[string]bool{"": len(r.Commits) > 0}
	for _, commit := range r.Commits {
		listed[fmt.Sprintf("%.*s", shortest, string(commit.SHA))] = true
	}
	for _, row := range slices.Backward(r.Rows) {
		if row.Run == nil || len(row.Run.Commits) == 0 {
			continue
		}
		for _, made := range row.Run.Commits {
			if !listed[fmt.Sprintf("%.*s", shortest, made.SHA)] {
				r.Commits = append(r.Commits, Commit{checkpoint.Label(made.SHA), made.At, row.ID})
			}
		}
		slices.SortStableFunc(r.Commits, func(a, b Commit) int { return cmp.Compare(a.At, b.At) })
		return
	}
}

// LastRows keeps each run's last checkpoint, newest first. One that is only a stub gets the title and usage of the one before.
func LastRows(rows []Row) []Row {
	last := []Row{}
	for _, run := range Runs(rows) {
		row := run.Rows[len(run.Rows)-1]
		row.Title = run.Title
		for _, earlier := range slices.Backward(run.Rows) {
			if earlier.Run != nil && len(earlier.Run.Usage) > 0 {
				row.Run = earlier.Run
				break
			}
		}
		last = append(last, row)
	}
	slices.SortStableFunc(last, func(a, b Row) int { return cmp.Compare(b.CreatedAt, a.CreatedAt) })
	return last
}

// Who names the run's agent: by its role in a pipeline, and otherwise by its person or its program.
func (r *Run) Who() string {
	if r.Role != checkpoint.UnknownAgent {
		return r.Role
	}
	return cmp.Or(checkpoint.PersonName(r.Person), string(r.Program), r.Role)
}

// IsPersonal reports whether the run is a person's own session, and no agent of a pipeline.
func (r *Run) IsPersonal() bool {
	return r.Role == checkpoint.UnknownAgent && r.Phase == "" && r.Pipeline == ""
}

// Name tells the run from others: by its role, or else by its person and the start of its session's id.
func (r *Run) Name() string {
	if r.Role != checkpoint.UnknownAgent {
		return r.Role
	}
	return fmt.Sprintf("%s in %.8s", r.Who(), r.Session)
}

// Unfinished reports whether the run failed or expired.
func (r *Run) Unfinished() bool {
	return r.Status == checkpoint.StatusFailed || r.Status == checkpoint.StatusExpired
}
