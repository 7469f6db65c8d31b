package opencode

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent/sqlite"
)

// The tables of OpenCode 1, and then those of OpenCode 2. An upgrade copies each session under the same ids, and leaves the old rows.
var (
	sessionTables = []string{"session", "session_v2"}
	messageTables = []string{"message", "session_message"}
	partTables    = []string{"part", "session_part"}
)

var errLayout = errors.New("its sessions are in tables that this version does not know; update egg-checkpoint")

// database is OpenCode's database at one moment.
type database struct {
	*sql.Tx
	tables []string
	// isRecent says that only the last messages after since are read.
	isRecent bool
	since    checkpoint.Time
}

// wanted is the condition for the messages m of a session that are read from a table.
func (db database) wanted(table string) string {
	const mostRecent = 1000
	if !db.isRecent {
		return `m.session_id = ?1`
	}
	return fmt.Sprintf(`m.id in (select id from %s where session_id = ?1 and time_created > %d order by time_created desc limit %d)`,
		table, int64(db.since)/1000, mostRecent)
}

func view(file string, read func(database) error) error {
	return sqlite.View(file, func(tx *sql.Tx) error {
		db := database{Tx: tx}
		var name string
		err := db.each(`select name from sqlite_master where type = 'table'`, nil, []any{&name}, func() { db.tables = append(db.tables, name) })
		if err != nil {
			return err
		} else if !slices.ContainsFunc(sessionTables, db.has) || !slices.ContainsFunc(messageTables, db.has) {
			return errLayout
		}
		return read(db)
	})
}

func (db database) has(table string) bool { return slices.Contains(db.tables, table) }

func (db database) each(query string, args, into []any, visit func()) error {
	return sqlite.Each(db.Tx, query, args, into, visit)
}

// union repeats a query for each of the tables that the database has, which takes the place of TABLE.
func (db database) union(query string, tables ...string) string {
	var queries []string
	for _, table := range tables {
		if db.has(table) {
			queries = append(queries, strings.ReplaceAll(query, "TABLE", table))
		}
	}
	return strings.Join(queries, " union ")
}

// withFamily starts a query on a session and its subagents.
func (db database) withFamily() string {
	children := db.union(`select s.id from family join TABLE s on s.parent_id = family.id`, sessionTables...)
	return `with recursive family(id) as (select ?1 union ` + children + `) `
}

// summary is a session that is no subagent's. project is the main checkout of its repository.
type summary struct {
	id, folder, project string
	// active is in milliseconds, and takes in its subagents.
	active int64
}

// summaries lists what it can even with an error, which then says that a later upgrade has moved the sessions again.
func (db database) summaries() (all []summary, err error) {
	// While a subagent works, its session's own rows stand still.
	lastMessages := db.union(`select max(time_created) as at from TABLE where session_id = family.id`, messageTables...)
	query := `with recursive
sessions as (` + db.union(`select id, parent_id, project_id, directory, time_updated from TABLE`, sessionTables...) + `),
family(root, id, updated) as (
  select id, id, time_updated from sessions where parent_id is null union ` +
		db.union(`select root, s.id, s.time_updated from family join TABLE s on s.parent_id = family.id`, sessionTables...) + `),
activity as (select root, max(max(updated, coalesce((select max(at) from (` + lastMessages + `)), 0))) as active from family group by root)
select s.id, s.directory, coalesce(p.worktree, ''), active, max(s.time_updated)
from activity join sessions s on s.id = root left join project p on p.id = s.project_id
group by s.id`
	var s summary
	err = db.each(query, nil, []any{&s.id, &s.folder, &s.project, &s.active, new(int64)}, func() { all = append(all, s) })
	if err == nil && db.hasLaterLayout() {
		err = errLayout
	}
	return all, err
}

func (db database) hasLaterLayout() bool {
	return slices.ContainsFunc(db.tables, func(table string) bool {
		version, _ := strconv.Atoi(strings.TrimPrefix(table, "session_v"))
		return version > 2
	})
}

// stamp changes with the rows of a session and its subagents.
func (db database) stamp(id string) (stamp string, err error) {
	const rows = `select 'TABLE ' || count(*) || ' ' || total(time_updated % 1000000007) as line from TABLE where session_id in family`
	// A title is made beside the conversation, and may come after its last message.
	const titles = `select id || coalesce(title, '') from TABLE where id in family`
	lines := db.union(rows, slices.Concat(messageTables, partTables)...) + " union " + db.union(titles, sessionTables...)
	err = db.QueryRow(db.withFamily()+`select group_concat(line) from (`+lines+`)`, id).Scan(&stamp)
	return stamp, err
}

// lastMessage returns the time of a session's last message.
func (db database) lastMessage(id string) (last int64, err error) {
	query := db.union(`select max(time_created) as at from TABLE where session_id = ?1`, messageTables...)
	err = db.QueryRow(`select coalesce(max(at), 0) from (`+query+`)`, id).Scan(&last)
	return last, err
}

// family returns a session, and then its subagents.
func (db database) family(id string) (family []session, err error) {
	var s session
	places := map[string]int{}
	for _, table := range slices.DeleteFunc(slices.Clone(sessionTables), func(table string) bool { return !db.has(table) }) {
		columns := "id, directory, coalesce(title, ''), version, time_created"
		into := []any{&s.id, &s.folder, &s.title, &s.version, &s.created}
		if s.isVersion2 = table == "session_v2"; s.isVersion2 {
			n := &s.totals.Tokens
			columns += ", fork_session_id is not null, cost, tokens_input, tokens_output, tokens_reasoning, tokens_cache_read, tokens_cache_write"
			into = append(into, &s.isFork, &s.totals.Cost, &n.Input, &n.Output, &n.Reasoning, &n.Cache.Read, &n.Cache.Write)
		}
		query := fmt.Sprintf(`select %s from %s where id in family order by id != ?1, time_created, id`, columns, table)
		err = db.each(db.withFamily()+query, []any{id}, into, func() {
			if place, isUpgraded := places[s.id]; isUpgraded {
				family[place].title, family[place].isVersion2 = s.title, true
			} else {
				places[s.id], family = len(family), append(family, s)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return family, nil
}

const selectParts = `
select m.id, m.time_created, m.data, p.id, p.data
from message m left join part p on p.message_id = m.id
where %s order by m.time_created, m.id, p.id`

// readSession reads what OpenCode 1 wrote from its own rows, since an upgrade's copies of them lose some output and tokens.
func (db database) readSession(r *reader, s session) error {
	old, err := db.readVersion1(r, s)
	if err != nil || !db.has("session_message") || !s.isVersion2 && len(old) > 0 {
		return err
	}
	// While a reply is under way, its parts have rows of their own.
	parts := "null"
	if db.has("session_part") {
		parts = `(select '[' || group_concat(data, ',' order by ordinal) || ']' from session_part where message_id = m.id)`
	}
	var (
		row                 entryHead
		entryJSON, partJSON sql.RawBytes
	)
	query := `select id, type, time_created, data, ` + parts + ` from session_message m where ` +
		db.wanted("session_message") + ` order by seq`
	entries := r.startEntries(s, len(old) > 0)
	defer entries.end()
	return db.each(query, []any{s.id}, []any{&row.ID, &row.Type, &row.Time.Created, &entryJSON, &partJSON}, func() {
		if !old[row.ID] {
			entries.read(row, entryJSON, partJSON)
		}
	})
}

// readVersion1 returns the ids of the messages that it has read.
func (db database) readVersion1(r *reader, s session) (read map[string]bool, err error) {
	if !db.has("message") {
		return nil, nil
	}
	var (
		id                    string
		created               int64
		messageJSON, partJSON sql.RawBytes
		partID                sql.NullString
		m                     *message
	)
	read = map[string]bool{}
	query := fmt.Sprintf(selectParts, db.wanted("message"))
	err = db.each(query, []any{s.id}, []any{&id, &created, &messageJSON, &partID, &partJSON}, func() {
		if !read[id] {
			r.endMessage(m)
			m, read[id] = r.startMessage(s, id, created, messageJSON), true
		}
		if m != nil && partID.Valid && !r.readPart(m, partID.String, partJSON) {
			r.Skip(partJSON)
		}
	})
	r.endMessage(m)
	return read, err
}
