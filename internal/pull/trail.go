// Package pull works out which pull request each part of a session was for, and whether that work was merged.
//
// TrailOf finds where a session worked, and ReadHistory what reached the default branch. Attribute joins the two.
package pull

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
)

// Trail is where one run worked, and what it left there.
type Trail struct {
	Session   string          `json:"session_id"`
	StartedAt checkpoint.Time `json:"started_at"`
	// Repo is "" where the checkpoint names none, or is known to be of the asker's repository.
	Repo       string `json:"repo,omitzero"`
	InPipeline bool   `json:"in_pipeline,omitzero"`
	// Forgotten says that only its branches and labels are known.
	Forgotten bool `json:"forgotten,omitzero"`
	// Checkpoints has the times of the run's checkpoints, and Stretches its parts. Both are oldest first.
	Checkpoints []checkpoint.Time `json:"checkpoints"`
	Stretches   []Stretch         `json:"stretches"`
}

// Stretch is a part of a run on one branch. It ends at the next prompt, commit, opening or change of branch.
type Stretch struct {
	From   checkpoint.Time `json:"from"`
	Branch string          `json:"branch,omitzero"`
	// Given is the number that its checkpoint was labelled with.
	Given checkpoint.Number `json:"given,omitzero"`
	// Edited says that it changed a file of the repository. Lines is a sample of what it changed and the run did not undo.
	Edited   bool             `json:"edited,omitzero"`
	Lines    []Line           `json:"lines,omitzero"`
	Commits  []session.Commit `json:"commits,omitzero"`
	Openings []Opening        `json:"openings,omitzero"`
}

// Line is a hash of a line that was added or removed, together with its file's name.
type Line uint32

// lineOf reports false for a line that is too short to tell one change from another.
func lineOf(hash blame.Hash, file Line) (_ Line, tells bool) {
	const shortest = 8
	return (Line(hash) ^ file) &^ removalBit, hash.Size() >= shortest
}

func fileOf(name string) Line { return Line(xxhash.Sum64String(path.Base(name))) }

// removed returns the hash of the line's removal.
func (l Line) removed() Line { return l | removalBit }

const removalBit = 1

// TrailOf returns the trail of a checkpoint's run so far.
func TrailOf(c *checkpoint.Checkpoint) Trail {
	t := &tracker{checkouts: session.CheckoutsOf(c), changed: map[Line]place{}}
	t.stretches = []Stretch{{From: cmp.Or(c.Session.StartedAt, c.CreatedAt), Branch: string(c.Branch)}}
	if responses := c.Responses(); len(responses) > 0 {
		t.recorded, t.stretches[0].Branch = responses[0].Branch, responses[0].Branch
	}
	openings := OpeningsOf(c)
	for _, e := range t.eventsOf(c, openings) {
		e.apply()
	}
	t.sample()
	trail := Trail{
		Session: c.SessionID, StartedAt: c.Session.StartedAt, Repo: string(c.Repo), InPipeline: c.InPipeline(),
		Checkpoints: []checkpoint.Time{c.CreatedAt}, Stretches: t.stretches, Forgotten: c.IsMarker(),
	}
	trail.addCommit(&c.Header)
	isLabel := c.InPipeline() || !slices.ContainsFunc(openings, func(o Opening) bool { return o.Number == c.PR })
	for i := 0; i < len(trail.Stretches) && isLabel; i++ {
		trail.Stretches[i].Given = c.PR
	}
	return trail
}

// Commits lists those that the run made, oldest first.
func (t *Trail) Commits() (commits []session.Commit) {
	for i := range t.Stretches {
		commits = append(commits, t.Stretches[i].Commits...)
	}
	return commits
}

// AddEarlier adds a checkpoint of the same run that is older than all that the trail has. given is the number that it was labelled with.
func (t *Trail) AddEarlier(h *checkpoint.Header, given checkpoint.Number) {
	t.Checkpoints = slices.Insert(t.Checkpoints, 0, h.CreatedAt)
	t.addCommit(h)
	for i := 0; given != 0 && i < len(t.Stretches) && t.Stretches[i].From <= h.CreatedAt; i++ {
		t.Stretches[i].Given = given
	}
}

// addCommit notes the commit that a hook recorded, unless the transcript has it too.
func (t *Trail) addCommit(h *checkpoint.Header) {
	sha := strings.ToLower(string(h.CommitSHA))
	if len(sha) < shortSHA {
		return
	}
	after, _ := slices.BinarySearchFunc(t.Stretches, h.CreatedAt+1, func(s Stretch, at checkpoint.Time) int { return cmp.Compare(s.From, at) })
	at := max(after-1, 0)
	for _, s := range t.Stretches[max(at-1, 0) : at+1] {
		if slices.ContainsFunc(s.Commits, func(m session.Commit) bool { return m.SHA != "" && strings.HasPrefix(sha, m.SHA) }) {
			return
		}
	}
	t.Stretches[at].Commits = append(t.Stretches[at].Commits, session.Commit{SHA: sha, At: h.CreatedAt})
}

// tracker follows a run's events in order.
type tracker struct {
	checkouts session.Checkouts
	stretches []Stretch
	// commits are those that are still to come.
	commits []session.Commit
	// recorded is the branch that the agent's program last wrote down. Some never notice that the agent has left it.
	recorded string
	// changed has where each line was last added or removed.
	changed map[Line]place
}

// place is a file in a stretch.
type place struct {
	stretch int
	file    Line
}

type event struct {
	at    checkpoint.Time
	apply func()
}

func (t *tracker) eventsOf(c *checkpoint.Checkpoint, openings []Opening) (events []event) {
	if c.Transcript != nil && !c.InPipeline() {
		for i := range c.Transcript.Messages {
			if message := &c.Transcript.Messages[i]; message.Role == "user" {
				events = append(events, event{message.Timestamp, func() { t.cut(message.Timestamp, t.last().Branch) }})
			}
		}
	}
	branch := t.recorded
	for _, response := range c.Responses() {
		if at, now := response.At, response.Branch; now != branch {
			branch = now
			events = append(events, event{at, func() { t.record(at, now) }})
		}
	}
	// The checkpoints of egg's pipelines name their branches and commits themselves.
	if !c.InPipeline() || c.Program != "" {
		t.commits = session.CommitsOf(c)
		slices.SortStableFunc(t.commits, func(a, b session.Commit) int { return cmp.Compare(a.At, b.At) })
		for i := range c.ToolCalls {
			call := &c.ToolCalls[i]
			events = append(events, event{call.Timestamp, func() { t.call(call, c.Program == "") }})
		}
	}
	for _, opening := range openings {
		events = append(events, event{opening.At, func() { t.open(opening) }})
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	return events
}

func (t *tracker) last() *Stretch { return &t.stretches[len(t.stretches)-1] }

// cut begins a stretch, unless the last one has only just begun.
func (t *tracker) cut(at checkpoint.Time, branch string) {
	if last := t.last(); at <= last.From && len(last.Commits)+len(last.Openings) == 0 {
		last.Branch = branch
		return
	}
	t.stretches = append(t.stretches, Stretch{From: max(at, t.last().From+1), Branch: branch})
}

func (t *tracker) moveTo(at checkpoint.Time, branch string) {
	if branch != t.last().Branch {
		t.cut(at, branch)
	}
}

func (t *tracker) record(at checkpoint.Time, branch string) {
	t.recorded = branch
	t.moveTo(at, branch)
}

func (t *tracker) open(opening Opening) {
	// The stretch that the same call's commit has just ended is the one that led to it.
	if count := len(t.stretches); count > 1 && t.last().From > opening.At {
		t.stretches[count-2].Openings = append(t.stretches[count-2].Openings, opening)
		return
	}
	t.last().Openings = append(t.last().Openings, opening)
	t.cut(opening.At+1, t.last().Branch)
}

var (
	switchReport  = text.LazyRegexp(`(?m)^(?:Switched to (?:a new |and reset )?branch|Reset branch) '([^'\s]+)'`)
	switchCommand = text.LazyRegexp(`\b(?:checkout|switch)\b`)
	commitBranch  = text.LazyRegexp(`(?m)^\[(\S+)(?: \(root-commit\))? [0-9a-f]{7,40}\] `)
)

// call follows one tool call. Only where its checkpoint has no hashes are its edits read from its parameters.
func (t *tracker) call(call *checkpoint.ToolCall, lacksHashes bool) {
	if lacksHashes || len(call.Changes) > 0 {
		for _, edit := range blame.EditsOf(*call, commandOf(call)) {
			t.edit(&edit)
		}
	}
	if branch := switchedTo(call); branch != "" {
		t.recorded = ""
		t.moveTo(call.Timestamp+1, branch)
	}
	made := 0
	for ; made < len(t.commits) && t.commits[made].At <= call.Timestamp; made++ {
		t.commit(t.commits[made], call)
	}
	if t.commits = t.commits[made:]; made == 0 {
		return
	}
	// A commit in another worktree does not take the agent off a branch of its own.
	next := t.last().Branch
	if !isTrunk(t.recorded) {
		next = t.recorded
	}
	t.cut(call.Timestamp+1, next)
}

func (t *tracker) commit(made session.Commit, call *checkpoint.ToolCall) {
	if found := commitBranch().FindStringSubmatch(string(call.Result)); found != nil {
		t.moveTo(call.Timestamp, found[1])
	}
	t.last().Commits = append(t.last().Commits, made)
}

func commandOf(call *checkpoint.ToolCall) string {
	if !call.IsCommand() {
		return ""
	}
	return call.Subject()
}

// switchedTo returns the branch that git said a call left the agent on, or "". A repository that was made for a trial does not count.
func switchedTo(call *checkpoint.ToolCall) string {
	if !call.IsCommand() || !strings.Contains(string(call.Result), " branch '") {
		return ""
	}
	found, command := switchReport().FindAllStringSubmatch(string(call.Result), -1), call.Subject()
	if found == nil || !switchCommand().MatchString(command) || strings.Contains(command, "git init") {
		return ""
	}
	return found[len(found)-1][1]
}

func (t *tracker) edit(edit *blame.Edit) {
	name := session.CleanPath(edit.Path)
	if session.IsAbsPath(name) && t.checkouts.Relative(name) == "" {
		return
	}
	t.last().Edited = true
	here := place{len(t.stretches) - 1, fileOf(name)}
	change := func(line Line, tells bool) {
		if _, undoes := t.changed[line^removalBit]; undoes {
			delete(t.changed, line^removalBit)
		} else if tells {
			t.changed[line] = here
		}
	}
	for _, hash := range edit.Removed {
		line, tells := lineOf(hash, here.file)
		change(line.removed(), tells)
	}
	for _, hash := range edit.Added() {
		change(lineOf(hash, here.file))
	}
}

// sample gives each stretch the lines with the smallest hashes, which is as good as a random choice and always the same.
// It takes few of each file, since one that was written whole may have hardly changed.
func (t *tracker) sample() {
	const ofFile, ofStretch = 4, 12
	taken := map[place]int{}
	for _, line := range slices.Sorted(maps.Keys(t.changed)) {
		at := t.changed[line]
		if stretch := &t.stretches[at.stretch]; taken[at] < ofFile && len(stretch.Lines) < ofStretch {
			stretch.Lines = append(stretch.Lines, line)
			taken[at]++
		}
	}
}

// isTrunk reports whether a branch is none, or has a usual name of a default branch. Such a name tells nothing of a pull request.
func isTrunk(branch string) bool {
	return branch == "" || branch == "HEAD" || slices.Contains(trunkNames, branch)
}

var trunkNames = []string{"main", "master", "trunk"}

// shortSHA is the fewest digits that git prints of a commit.
const shortSHA = 7
