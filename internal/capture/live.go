package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/locate"
)

// quietLimit is how long a session may write nothing and still be going. One that crashes never says that it ended.
const quietLimit = 30 * time.Minute

func (r *Recorder) goingSession(top string) (Transcript, error) {
	transcripts, _ := r.Formats.OfCheckout(top, time.Now().Add(-quietLimit))
	if len(transcripts) == 0 {
		return Transcript{}, ErrNoSession
	}
	newest := transcripts[0]
	if length, ended := r.Spool.endedAt(newest.Path); ended && !newest.Format.Continues(newest.Path, length) {
		return Transcript{}, ErrNoSession
	}
	return newest, nil
}

// NoteCommit notes the commit just made in the working directory, if a session is going there.
func (r *Recorder) NoteCommit(ctx context.Context, labels Labels) error {
	top, _ := gitinfo.TopFolder(".")
	transcript, err := r.goingSession(top)
	if err != nil {
		return err
	}
	printed, err := r.Git.Line(ctx, gitinfo.Call{Args: []string{"rev-parse", "--absolute-git-dir", "HEAD"}})
	if err != nil {
		return err
	}
	var gitDir string
	gitDir, labels.Commit, _ = strings.Cut(printed, "\n")
	// A rebase runs the hook for each commit that it replays, and this session did not write those.
	if replaying, _ := filepath.Glob(filepath.Join(gitDir, "rebase-*")); len(replaying) > 0 {
		return ErrNoSession
	}
	_, err = r.note(transcript, top, labels)
	return err
}

// NoteEnd notes that the session with this transcript, which worked in folder, has ended.
func (r *Recorder) NoteEnd(transcript Transcript, folder string, labels Labels) error {
	// The agent may have wandered off to another checkout, whose store is not this session's.
	top, _ := gitinfo.TopFolder(cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), folder, "."))
	extent, err := r.note(transcript, top, labels)
	if err != nil {
		return err
	}
	return r.Spool.markEnded(extent)
}

// note reads none of the transcript and runs no git, so it is quick at any size and anywhere.
func (r *Recorder) note(transcript Transcript, top string, labels Labels) (Extent, error) {
	path, err := filepath.Abs(transcript.Path)
	if err != nil {
		return Extent{}, err
	}
	length, err := transcript.Format.Length(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && length == 0 {
		// A session in which nothing was said leaves no transcript.
		return Extent{}, ErrNoSession
	} else if err != nil {
		return Extent{}, err
	}
	note := Note{Format: transcript.Format.Name(), Extent: Extent{path, length, 0}, Labels: labels}
	if labels.Commit != "" {
		note.Until = checkpoint.At(time.Now())
	}
	if note.Choice, err = locate.Choose(r.Settings, locate.MainCheckout(top)); err != nil {
		return Extent{}, err
	}
	return note.Extent, r.Spool.addNote(note)
}

// ResolveCommit returns the whole SHA of a commit. A whole SHA is taken on trust, since the commit may be elsewhere.
func (r *Recorder) ResolveCommit(ctx context.Context, name string) (string, error) {
	if lower := strings.ToLower(name); len(name) == 40 && layout.ValidSHA(lower) {
		return lower, nil
	}
	if name == "" || strings.HasPrefix(name, "-") {
		return "", fault.Usagef("invalid --commit %.80q: use a commit's SHA, or HEAD", name)
	}
	sha, err := locate.Commit(ctx, r.Git, r.Settings, name)
	if err != nil {
		return "", fault.WithNext(fmt.Errorf("cannot find the commit %.80q: %w", name, err), "Give --commit a SHA of this checkout, or HEAD.")
	}
	return sha, nil
}
