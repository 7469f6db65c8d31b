// Package opencode reads the sessions in OpenCode's database.
package opencode

import (
	"bytes"
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/config"
)

// Agent is OpenCode. A transcript is a database, "#", and the id of a session that is no subagent's.
type Agent struct{}

// Name implements agent.Agent.
func (Agent) Name() string { return "opencode" }

// Home is the folder of OpenCode's data.
func Home() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(config.Home(), ".local", "share")), "opencode")
}

// databases lists the one that is named, else that of each channel of releases.
func databases() (files []string) {
	if named := os.Getenv("OPENCODE_DB"); filepath.IsAbs(named) {
		return []string{named}
	} else if named != "" {
		return []string{filepath.Join(Home(), named)}
	}
	entries, _ := os.ReadDir(Home())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "opencode") && strings.HasSuffix(entry.Name(), ".db") {
			files = append(files, filepath.Join(Home(), entry.Name()))
		}
	}
	return files
}

// summary is a session that is no subagent's. project is the main checkout of its repository.
type summary struct {
	id, folder, project string
	// active is in milliseconds, and takes in its subagents.
	active int64
}

// While a subagent works, its session's own rows stand still.
const selectSummaries = `
with recursive family(root, id, updated) as (
  select id, id, time_updated from session where parent_id is null
  union select root, s.id, s.time_updated from family join session s on s.parent_id = family.id)
select s.id, s.directory, coalesce(p.worktree, ''),
  max(max(updated, coalesce((select max(time_created) from message where session_id = family.id), 0)))
from family join session s on s.id = root left join project p on p.id = s.project_id
group by s.id`

func summariesIn(file string) (all []summary, err error) {
	err = view(file, func(tx *sql.Tx) error {
		var s summary
		return each(tx, selectSummaries, nil, []any{&s.id, &s.folder, &s.project, &s.active}, func() { all = append(all, s) })
	})
	return all, err
}

func transcriptName(file, session string) string { return file + "#" + session }

func splitName(transcript string) (file, session string) {
	at := strings.LastIndexByte(transcript, '#')
	if at < 0 || strings.ContainsAny(transcript[at:], `/\.`) {
		return transcript, ""
	}
	return transcript[:at], transcript[at+1:]
}

// transcriptOf returns the transcript of a session, or "" for a subagent or one that is not there.
func transcriptOf(session string) string {
	for _, file := range databases() {
		all, _ := summariesIn(file)
		if slices.ContainsFunc(all, func(s summary) bool { return s.id == session }) {
			return transcriptName(file, session)
		}
	}
	return ""
}

// OfCheckout implements agent.Agent. It takes in the sessions of worktrees that have been removed.
func (Agent) OfCheckout(top string, since time.Time) (transcripts []agent.Transcript, searched string) {
	for _, file := range databases() {
		if !since.IsZero() && !writtenSince(since, file, file+"-wal") {
			continue
		}
		all, err := summariesIn(file)
		if err != nil && since.IsZero() && !errors.Is(err, fs.ErrNotExist) {
			transcripts = append(transcripts, agent.Transcript{Path: file, Unreadable: err})
		}
		for _, s := range all {
			active := time.UnixMilli(s.active)
			if !active.Before(since) && (agent.InCheckout(s.folder, top) || since.IsZero() && s.project == top && isGone(s.folder)) {
				transcripts = append(transcripts, agent.Transcript{Path: transcriptName(file, s.id), Active: active})
			}
		}
	}
	return transcripts, Home()
}

func writtenSince(since time.Time, files ...string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		info, err := os.Stat(file)
		return err == nil && !info.ModTime().Before(since)
	})
}

func isGone(folder string) bool {
	_, err := os.Stat(folder)
	return errors.Is(err, fs.ErrNotExist)
}

// Orphans implements agent.Agent. The database says whose they are, so OfCheckout has them.
func (Agent) Orphans() []agent.Orphan { return nil }

// Claim implements agent.Agent. A database with OpenCode's name is claimed even if it cannot be read, so that Read says why.
func (Agent) Claim(path string) (transcripts []string, isPart bool) {
	file, session := splitName(path)
	if !slices.Contains([]string{".db", ".sqlite", ".sqlite3"}, filepath.Ext(file)) {
		return nil, false
	}
	all, err := summariesIn(file)
	opening, _ := jsonl.Opening(file)
	if err != nil && strings.HasPrefix(filepath.Base(file), "opencode") && len(bytes.TrimSpace(opening)) > 0 {
		return []string{path}, false
	}
	for _, s := range all {
		if session == "" || session == s.id {
			transcripts = append(transcripts, transcriptName(file, s.id))
		}
	}
	return transcripts, false
}

// withFamily starts a query on a session and its subagents.
const withFamily = `
with recursive family(id) as (select ?1 union select s.id from family join session s on s.parent_id = family.id)`

// Stamp implements agent.Agent. The file changes with every session of every project, so the rows are asked.
func (Agent) Stamp(path string) string {
	const query = withFamily + `
select (select count(*) || ' ' || total(time_updated) from message where session_id in family) || ' ' ||
       (select count(*) || ' ' || total(time_updated % 1000000007) from part where session_id in family)`
	file, session := splitName(path)
	var rows string
	err := view(file, func(tx *sql.Tx) error { return tx.QueryRow(query, session).Scan(&rows) })
	if err != nil {
		return ""
	}
	return fmt.Sprint(xxhash.Sum64String(rows))
}

// Length implements agent.Agent. It is the time of the session's last message.
func (Agent) Length(path string) (last int64, err error) {
	file, session := splitName(path)
	err = view(file, func(tx *sql.Tx) error {
		return tx.QueryRow(`select coalesce(max(time_created), 0) from message where session_id = ?`, session).Scan(&last)
	})
	return last, err
}

// Active implements agent.Timed.
func (f Agent) Active(path string) time.Time {
	last, _ := f.Length(path)
	return time.UnixMilli(last)
}

// Continues implements agent.Agent.
func (f Agent) Continues(path string, length int64) bool {
	last, _ := f.Length(path)
	return last > length
}
