package capture

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/config"
)

// unended is the spool's record of a session that has started, and has not said that it ended. An agent that is killed never does.
// It has the labels and the store of the session's own start. Length is how much of the transcript has been noted.
type unended struct {
	Note
	// Agent is the id of the agent's process, or 0 if that is not known.
	Agent int `json:"agent,omitzero"`
}

// unendedLife is how long a record is kept for a session that writes nothing more. One that is resumed starts anew.
const unendedLife = 30 * 24 * time.Hour

func (s Spool) unendedFolder() string { return filepath.Join(s.Dir, "unended") }

func (s Spool) unendedFile(transcript string) string {
	whole, _ := filepath.Abs(transcript)
	return filepath.Join(s.unendedFolder(), disk.NameFor(whole)+".json")
}

// NoteStart notes that a session has started in a folder. Its transcript need not exist yet.
// It reports whether other sessions have not ended, which a flush should look at.
func (r *Recorder) NoteStart(ctx context.Context, transcript agent.Transcript, folder string, labels agent.Labels) (bool, error) {
	top, _ := gitinfo.TopFolder(cmp.Or(folder, "."))
	r.noteHookRun(transcript.Agent.Name(), top)
	path, err := filepath.Abs(transcript.Path)
	if err != nil {
		return false, err
	}
	note := Note{Version: spoolVersion, Format: transcript.Agent.Name(), Extent: agent.Extent{Path: path}, Labels: labels}
	note, err = r.address(ctx, note, top)
	if err != nil {
		return false, err
	}
	err = disk.KeepVersioned(r.Spool.unendedFile(path), unended{note, agentProcess()})
	return len(jsonFiles(r.Spool.unendedFolder())) > 1, err
}

// DropUnended stops watching a program's sessions in a checkout, whose hooks will no longer say when they end.
func (s Spool) DropUnended(top, program string) {
	for _, file := range jsonFiles(s.unendedFolder()) {
		var session unended
		_ = disk.ReadVersioned(file, &session, spoolVersion)
		if session.Format == program && session.Choice.Folder == config.MainCheckout(top) {
			_ = os.Remove(file)
		}
	}
}

// noteUnended adds a note for each session that has grown, and whose agent is gone or has long been quiet.
func (r *Recorder) noteUnended() (firstErr error) {
	for _, file := range jsonFiles(r.Spool.unendedFolder()) {
		firstErr = cmp.Or(firstErr, r.noteIfStopped(file))
	}
	return firstErr
}

func (r *Recorder) noteIfStopped(file string) error {
	var session unended
	if err := disk.ReadVersioned(file, &session, spoolVersion); errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	reader, err := r.Agents.Named(session.Format)
	if err != nil {
		return err
	}
	// A session in which nothing was said has no transcript.
	length, _ := reader.Length(session.Path)
	if length == 0 || length == session.Length {
		if time.Since(agent.LastWritten(file)) > unendedLife {
			return os.Remove(file)
		}
		return nil
	}
	if !hasExited(session.Agent) && time.Since(agent.ActiveAt(reader, session.Path)) < quietLimit {
		return nil
	}
	session.Length = length
	if err := r.Spool.addNote(session.Note); err != nil {
		return err
	}
	return disk.KeepVersioned(file, session)
}
