// Package opencode reads the sessions in OpenCode's database, and its exports.
package opencode

import (
	"bytes"
	"cmp"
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

// Agent is OpenCode. A transcript is a database, "#", and the id of a session that is no subagent's. It may also be an export.
type Agent struct{ exports agent.Finder }

// New returns an Agent for one capture.
func New() *Agent { return &Agent{exports: agent.Finder{Layout: exportLayout{}}} }

// Name implements agent.Agent.
func (*Agent) Name() string { return "opencode" }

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

func summariesIn(file string) (all []summary, err error) {
	err = view(file, func(db database) error {
		all, err = db.summaries()
		return err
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
func (*Agent) OfCheckout(top string, since time.Time) (transcripts []agent.Transcript, searched string) {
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
func (*Agent) Orphans() []agent.Orphan { return nil }

// Claim implements agent.Agent. A database with OpenCode's name is claimed even if it cannot be read, so that Read says why.
func (a *Agent) Claim(path string, peek agent.Peek) (transcripts []string, isPart bool) {
	if isExport(path) {
		return a.exports.Claim(path, peek)
	}
	file, session := splitName(path)
	if !slices.Contains([]string{".db", ".sqlite", ".sqlite3"}, filepath.Ext(file)) {
		return nil, false
	}
	all, err := summariesIn(file)
	opening, _ := jsonl.Opening(file)
	if err != nil && strings.HasPrefix(filepath.Base(file), "opencode") && len(bytes.TrimSpace(opening)) > 0 {
		transcripts = []string{path}
	}
	for _, s := range all {
		if session == "" || session == s.id {
			transcripts = append(transcripts, transcriptName(file, s.id))
		}
	}
	return transcripts, false
}

// Stamp implements agent.Agent. The file changes with every session of every project, so the rows are asked.
func (a *Agent) Stamp(path string) string {
	if isExport(path) {
		return a.exports.Stamp(path)
	}
	file, session := splitName(path)
	var rows string
	err := view(file, func(db database) (err error) {
		rows, err = db.stamp(session)
		return err
	})
	if err != nil {
		return ""
	}
	return fmt.Sprint(xxhash.Sum64String(rows))
}

// Length implements agent.Agent. It is the time of the session's last message, or when its export was written.
func (*Agent) Length(path string) (last int64, err error) {
	if isExport(path) {
		return agent.LastWritten(path).UnixMilli(), nil
	}
	file, session := splitName(path)
	err = view(file, func(db database) error {
		last, err = db.lastMessage(session)
		return err
	})
	return last, err
}

// Active implements agent.Timed.
func (a *Agent) Active(path string) time.Time {
	last, _ := a.Length(path)
	return time.UnixMilli(last)
}

// Continues implements agent.Agent.
func (a *Agent) Continues(path string, length int64) bool {
	last, _ := a.Length(path)
	return last > length
}
