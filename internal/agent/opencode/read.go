package opencode

import (
	"errors"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
)

// session is what OpenCode keeps of a session beside its messages.
type session struct {
	id, folder, title, version string
	created                    int64
	// Only OpenCode 2 marks a fork, and keeps totals that outlast the messages.
	isVersion2, isFork bool
	totals             spend
}

func atMilli(milliseconds int64) checkpoint.Time { return checkpoint.Time(milliseconds * 1000) }

// reader reads a session and its subagents.
type reader struct {
	*agent.Thread
	dollars float64
	last    checkpoint.Time
	// hasTitleCall says that the call that names the session has been counted.
	isFork, hasTitleCall bool
	// calls counts the uses of each id of a call. subagents are the sessions that calls have started.
	calls     map[string]int
	subagents []string
}

func newReader() *reader { return &reader{calls: map[string]int{}} }

// Read implements agent.Agent.
func (a *Agent) Read(extent agent.Extent, into *agent.Reading) error {
	if isExport(extent.Path) {
		return a.readExports(extent, into)
	}
	file, id := splitName(extent.Path)
	return view(file, func(db database) error {
		if id == "" && db.hasLaterLayout() {
			return errLayout
		}
		family, err := db.family(id)
		if err != nil {
			return err
		} else if len(family) == 0 {
			return errors.New("the database has no such session")
		}
		db.isRecent, db.since = into.IsRecent, into.Since
		r, thread := newReader(), agent.NewThread(into, id, file, extent.Until)
		for _, s := range family {
			r.enter(thread, s)
			if err := db.readSession(r, s); err != nil {
				return err
			}
			thread = thread.OfSubagent()
		}
		r.finish(family[0])
		return nil
	})
}

func (r *reader) enter(t *agent.Thread, s session) {
	r.Thread = t
	r.WorksIn(s.folder)
	r.FollowGit()
}

func (r *reader) finish(own session) {
	r.Session.Version, r.Session.DeletesResponses = own.version, true
	if r.dollars > 0 {
		r.Session.ReportCost(r.dollars, r.last)
	}
	if !strings.HasPrefix(own.title, "New session - ") {
		r.Session.Name = own.title
	}
	// A fork is named after its parent.
	if r.Session.Name != "" && !r.isFork && !r.hasTitleCall {
		r.Session.Unrecorded("the call that names a session")
	}
}
