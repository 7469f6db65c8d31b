package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store/layout"
)

// quietLimit is how long a session may write nothing and still be going. One that crashes never says that it ended.
const quietLimit = 30 * time.Minute

func (r *Recorder) hasEnded(transcript agent.Transcript) bool {
	length, ended := r.Spool.endedAt(transcript.Path)
	return ended && !transcript.Agent.Continues(transcript.Path, length)
}

// sessionFor returns the session that `capture --commit` means. The user says that there is one,
// so if the commit shows nothing of any session that is going, it is the one that was last active.
func (r *Recorder) sessionFor(ctx context.Context, sha string) (agent.Transcript, error) {
	candidates, certain, err := r.candidatesIn(r.folder())
	if err != nil {
		return agent.Transcript{}, err
	}
	candidates.Sessions = slices.DeleteFunc(candidates.Sessions, func(c Candidate) bool { return !c.Going && !certain })
	if len(candidates.Sessions) == 0 {
		return agent.Transcript{}, ErrNoSession
	}
	chosen := candidates.Sessions[0]
	if len(candidates.Sessions) > 1 {
		committer, err := r.committerAmong(ctx, candidates, sha, &Report{})
		if err == nil {
			chosen = committer
		}
	}
	reader, err := r.Agents.Named(chosen.Format)
	return agent.Transcript{Path: chosen.Path, Agent: reader}, err
}

// NoteCommit notes the commit just made in the working directory, with the sessions that may be behind it.
func (r *Recorder) NoteCommit(ctx context.Context, labels agent.Labels) error {
	top, _ := gitinfo.TopFolder(".")
	candidates, certain, err := r.candidatesIn(top)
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
	first := candidates.Sessions[0]
	note := Note{Format: first.Format, Extent: first.Extent, Labels: labels}
	if !certain {
		note.Candidates = &candidates
	}
	return r.addNote(ctx, note, top)
}

// NoteEnd notes that the session with this transcript, which worked in folder, has ended.
func (r *Recorder) NoteEnd(ctx context.Context, transcript agent.Transcript, folder string, labels agent.Labels) error {
	extent, err := r.NotePause(ctx, transcript, folder, labels)
	if err != nil {
		return err
	}
	return r.Spool.markEnded(extent)
}

// NotePause is NoteEnd for a session that may go on, and so may still be behind a commit.
func (r *Recorder) NotePause(ctx context.Context, transcript agent.Transcript, folder string, labels agent.Labels) (agent.Extent, error) {
	top, _ := gitinfo.TopFolder(cmp.Or(folder, "."))
	r.noteHookRun(transcript.Agent.Name(), top)
	extent, err := extentOf(transcript)
	if err == nil {
		err = r.addNote(ctx, Note{Format: transcript.Agent.Name(), Extent: extent, Labels: labels}, top)
	}
	if err == nil || errors.Is(err, ErrNoSession) {
		_ = os.Remove(r.Spool.unendedFile(transcript.Path))
	}
	return extent, err
}

// extentOf says how far a transcript has come. It reads none of it, so it is quick at any size.
func extentOf(transcript agent.Transcript) (agent.Extent, error) {
	path, err := filepath.Abs(transcript.Path)
	if err != nil {
		return agent.Extent{}, err
	}
	length, err := transcript.Agent.Length(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && length == 0 {
		// A session in which nothing was said leaves no transcript.
		return agent.Extent{}, ErrNoSession
	}
	return agent.Extent{Path: path, Length: length}, err
}

func (r *Recorder) addNote(ctx context.Context, note Note, top string) error {
	note, err := r.address(ctx, note, top)
	if err != nil {
		return err
	}
	return r.Spool.addNote(note)
}

// address gives a note the store and the repository of a checkout. In an ordinary checkout it runs no git, so it is quick.
func (r *Recorder) address(ctx context.Context, note Note, top string) (_ Note, err error) {
	main := config.MainCheckout(top)
	note.Repository, _ = r.HookedRepository(ctx, main)
	note.Choice, err = config.ChooseStore(r.Settings, main)
	return note, err
}

// ResolveCommit returns the whole SHA of a commit. A whole SHA is taken on trust, since the commit may be elsewhere.
func (r *Recorder) ResolveCommit(ctx context.Context, name string) (string, error) {
	if lower := strings.ToLower(name); len(name) == 40 && layout.ValidSHA(lower) {
		return lower, nil
	}
	if name == "" || strings.HasPrefix(name, "-") {
		return "", fault.Usagef("invalid --commit %.80q: use a commit's SHA, or HEAD", name)
	}
	sha, err := config.CommitNamed(ctx, r.Git, r.Settings, name)
	if err != nil {
		return "", fault.WithNext(fmt.Errorf("cannot find the commit %.80q: %w", name, err), "Give --commit a SHA of this checkout, or HEAD.")
	}
	return sha, nil
}
