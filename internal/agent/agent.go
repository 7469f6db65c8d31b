// Package agent turns a coding agent's files into a checkpoint. Each agent has a folder below this one, which implements Agent.
// Its reader passes prompts, calls, results and usage to a Session, which redacts, cuts and counts them.
package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/djherbis/times"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
)

// Agent finds and reads the sessions of one agent's program, and says how that takes hooks. It is safe for concurrent use.
//
// A transcript is named by its file's path. Where one file holds many, as a database does, the path goes on with "#" and an id.
type Agent interface {
	// Name is the agent's program, as checkpoints and notes in the spool call it.
	Name() string
	// Program says how the program shows itself on a machine.
	Program() Program
	// Hooks says where its hooks go, and what they are given.
	Hooks() Hooks
	// OfCheckout lists the transcripts of a checkout's sessions that have been active since a time, and says where it looked.
	OfCheckout(top string, since time.Time) (transcripts []Transcript, searched string)
	// Claim lists the transcripts in a file, if it is this agent's. A part, such as a subagent's file, is read with its session.
	Claim(file string, peek Peek) (transcripts []string, isPart bool)
	// Orphans lists the transcripts whose folders are gone, of any repository. Some may be of a removed worktree.
	Orphans() []Orphan
	// Stamp returns a text that changes whenever Read would find anything else in a transcript, or "" if it cannot tell.
	Stamp(path string) string
	// Length says how far a transcript has come, as an Extent does. It reads none of the conversation.
	Length(path string) (int64, error)
	// Read passes what a transcript holds to its sessions.
	Read(extent Extent, into *Reading) error
	// Continues reports whether the conversation goes on past a length of its transcript.
	Continues(path string, length int64) bool
	// Resume says how the program goes on with the session of a transcript.
	Resume(path string) Resumption
}

// Program is what an agent's program is known by on a machine.
type Program struct {
	// Executable is its name on the PATH. One of Folders exists once it has been used.
	Executable string
	Folders    []string
	// ShellVariable is set for the commands that it runs, and so for git's hooks. SessionVariable, if any, holds the session's id.
	ShellVariable, SessionVariable string
}

// Transcript is a session's file, and when the session last wrote anything.
type Transcript struct {
	Path   string
	Active time.Time
	// Agent is filled in by the List.
	Agent Agent
	// Unreadable is set for a file of which it cannot even be told whose checkout it is from. It is reported, and not read.
	Unreadable error
}

// InCheckout reports whether a session that worked in folder belongs to the checkout at top, and not to one that lies inside it.
func InCheckout(folder, top string) bool {
	if !filepath.IsAbs(folder) {
		return false
	}
	if _, err := os.Stat(folder); err != nil {
		return disk.Within(folder, top)
	}
	theirs, _ := gitinfo.TopFolder(folder)
	return theirs == top
}

// FileLength is the Length of a transcript that is one growing file.
func FileLength(path string) (int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Orphan is the transcript of a session whose folder is gone, with the branch and the repository that the agent wrote down, if any.
type Orphan struct {
	Path, Folder, Branch string
	Repository           Repository
}

// StampFiles makes an Agent's Stamp from the files that a session is read from.
// The time of the last change of status is part of it, since a rewrite can keep both the size and the time of modification.
func StampFiles(files ...string) string {
	stamp := xxhash.New()
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil {
			return ""
		}
		changed := info.ModTime()
		if stat := times.Get(info); stat.HasChangeTime() {
			changed = stat.ChangeTime()
		}
		_, _ = fmt.Fprintln(stamp, file, info.Size(), info.ModTime().UnixNano(), changed.UnixNano())
	}
	return strconv.FormatUint(stamp.Sum64(), 36)
}

// Extent is a transcript as it was at some moment.
type Extent struct {
	Path string `json:"transcript"`
	// Length is 0 for all of it. Until bounds the session's other files, whose lengths were not noted.
	Length int64           `json:"length"`
	Until  checkpoint.Time `json:"until"`
	// Repository is the one whose hook noted it, if that is known.
	Repository Repository `json:"repository,omitzero"`
}

// LateWriter is an Agent whose agent may write the end of a session's last turn after it has run its hook.
type LateWriter interface {
	// EndOfTurn returns the length of a transcript with the rest of the turn that was under way at some length.
	EndOfTurn(path string, length int64) int64
}

// Timed is an Agent whose transcripts are not files of their own.
type Timed interface {
	// Active returns when a session last wrote anything.
	Active(path string) time.Time
}

// ActiveAt returns when a session last wrote anything.
func ActiveAt(format Agent, path string) time.Time {
	if timed, isTimed := format.(Timed); isTimed {
		return timed.Active(path)
	}
	return LastWritten(path)
}

// Lister is an Agent whose transcripts are text, and can be searched for a checkout's path.
type Lister interface {
	// Everywhere lists the transcripts of all folders that have been active since a time.
	Everywhere(since time.Time) []Transcript
}
