package opencode

import (
	"cmp"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
)

// session is a row of that table.
type session struct {
	id, folder, title, version string
	created                    int64
}

// message is the JSON of a row of that table.
type message struct {
	Role     string `json:"role"`
	Model    string `json:"modelID"`
	Provider string `json:"providerID"`
	// Mode is "compaction" for the summary that replaces a long conversation.
	Mode string `json:"mode"`
	spend
	Error *struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
		} `json:"data"`
	} `json:"error"`

	id string
	at checkpoint.Time
	// steps counts its parts that have tokens.
	steps int
}

// part is the JSON of a row of that table.
type part struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Synthetic marks text that OpenCode put in the person's name.
	Synthetic bool `json:"synthetic"`
	spend
	toolPart
}

// otherParts hold nothing that a checkpoint keeps.
var otherParts = strings.Fields("step-start reasoning patch snapshot file agent subtask retry compaction")

func atMilli(milliseconds int64) checkpoint.Time { return checkpoint.Time(milliseconds * 1000) }

// reader reads a session and its subagents.
type reader struct {
	*agent.Thread
	dollars float64
	last    checkpoint.Time
	isFork  bool
}

// Read implements agent.Agent.
func (Agent) Read(extent agent.Extent, into *agent.Reading) error {
	file, id := splitName(extent.Path)
	var family []session
	err := view(file, func(tx *sql.Tx) error {
		const query = withFamily + `
select id, directory, title, version, time_created from session where id in family order by id != ?1, time_created, id`
		var s session
		err := each(tx, query, []any{id}, []any{&s.id, &s.folder, &s.title, &s.version, &s.created}, func() { family = append(family, s) })
		if err != nil || len(family) == 0 {
			return err
		}
		r := &reader{Thread: agent.NewThread(into, id, file, extent.Until)}
		return r.readFamily(tx, family)
	})
	if err == nil && len(family) == 0 {
		return errors.New("the database has no such session")
	}
	return err
}

func (r *reader) readFamily(tx *sql.Tx, family []session) error {
	for _, s := range family {
		r.WorksIn(s.folder)
		r.FollowGit()
		err := r.readSession(tx, s)
		if err != nil {
			return err
		}
		r.Thread = r.OfSubagent()
	}
	own := family[0]
	r.Session.Version = own.version
	if r.dollars > 0 {
		r.Session.ReportCost(r.dollars, r.last)
	}
	if !strings.HasPrefix(own.title, "New session - ") {
		r.Session.Name = own.title
	}
	// A fork is named after its parent.
	if r.Session.Name != "" && !r.isFork {
		r.Session.Unrecorded("the call that names a session")
	}
	return nil
}

const selectParts = `
select m.id, m.time_created, m.data, p.id, p.data
from message m left join part p on p.message_id = m.id
where m.session_id = ? order by m.time_created, m.id, p.id`

func (r *reader) readSession(tx *sql.Tx, s session) error {
	var (
		id, lastID            string
		created               int64
		messageJSON, partJSON sql.RawBytes
		partID                sql.NullString
		m                     *message
	)
	err := each(tx, selectParts, []any{s.id}, []any{&id, &created, &messageJSON, &partID, &partJSON}, func() {
		if id != lastID {
			r.endMessage(m)
			m, lastID = r.startMessage(s, id, created, messageJSON), id
		}
		if m != nil && partID.Valid && !r.readPart(m, partID.String, partJSON) {
			r.Skip(partJSON)
		}
	})
	r.endMessage(m)
	if err == nil && lastID == "" {
		r.skipNewerMessages(tx, s)
	}
	return err
}

// startMessage returns nil for a message whose parts are not to be read.
func (r *reader) startMessage(s session, id string, created int64, text []byte) *message {
	// A fork's copies keep their times, and their parent paid for them.
	if created < s.created {
		r.isFork = true
		return nil
	}
	if r.IsLate(atMilli(created)) {
		return nil
	}
	m := jsonl.Parse[message](text)
	if m == nil || m.Role != "user" && m.Role != "assistant" {
		r.Skip(text)
		return nil
	}
	m.id, m.at = id, atMilli(created)
	return m
}

// readPart reports whether the part was understood.
func (r *reader) readPart(m *message, id string, text []byte) bool {
	p := jsonl.Parse[part](text)
	switch {
	case p == nil:
		return false
	case p.Type == "tool":
		r.call(p.toolPart, cmp.Or(p.CallID, id), m.at)
	case p.Type == "step-finish":
		// Older versions put several responses in one message, which has only the tokens of the last.
		m.steps++
		r.use(id, m, p.spend)
	case p.Type != "text":
		return slices.Contains(otherParts, p.Type)
	case p.Synthetic:
	case m.Role == "user":
		r.Prompt(p.Text, id, m.at)
	case m.Mode == "compaction":
		r.Notice(p.Text, id, m.at)
	default:
		r.Reply(p.Text, id, m.at)
	}
	return true
}

func (r *reader) endMessage(m *message) {
	if m == nil {
		return
	}
	if m.steps == 0 {
		r.use(m.id, m, m.spend)
	}
	switch {
	case m.Error == nil:
	case m.Error.Name == "MessageAbortedError":
		r.Interrupted(m.id, m.at)
	default:
		r.Broke(cmp.Or(m.Error.Data.Message, m.Error.Name), m.id, m.at)
	}
}

// skipNewerMessages counts the rows of a session that is kept only in a newer table. Older databases do not have that table.
func (r *reader) skipNewerMessages(tx *sql.Tx, s session) {
	var text sql.RawBytes
	_ = each(tx, `select data from session_message where session_id = ?`, []any{s.id}, []any{&text}, func() { r.Skip(text) })
}
