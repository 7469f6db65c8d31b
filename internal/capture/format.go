package capture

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
	"egg-checkpoint/internal/redact"
)

// Format reads one kind of agent's transcripts. It is safe for concurrent use.
//
// A transcript is named by its file's path. Where one file holds many, as a database does, the path goes on with "#" and an id.
type Format interface {
	// Name is the agent's program, as checkpoints and notes in the spool call it.
	Name() string
	// OfCheckout lists the transcripts of a checkout's sessions that have been active since a time, and says where it looked.
	OfCheckout(top string, since time.Time) (transcripts []Transcript, searched string)
	// Claim lists the transcripts in a file, if it is this agent's. A part, such as a subagent's file, is read with its session.
	Claim(file string) (transcripts []string, isPart bool)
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
}

// Transcript is a session's file, and when the session last wrote anything.
type Transcript struct {
	Path   string
	Active time.Time
	// Format is filled in by the Recorder.
	Format Format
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
	Path, Branch string
	Repository   Repository
}

// StampFiles makes a Format's Stamp from the files that a session is read from.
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

// Reading collects what one transcript holds.
type Reading struct {
	Sessions []*Session
	// BadLines counts the lines that did not parse. Parts are the other files that were read.
	BadLines int
	Parts    []string
	// Origins are the transcripts that this one has copied lines from, and left their tokens to.
	Origins []string

	redactor *redact.Redactor
	// envValues are those of the env files that the sessions have used.
	envValues *redact.Learned
	// checkout is the one that the capture is for, and checkoutAt gives any other. Both are nil outside a capture.
	checkout   *checkout
	checkoutAt func(top string) *checkout
}

func (r *Reading) tracks(name string) bool { return r.checkout != nil && r.checkout.tracks(name) }

func (r *Reading) worktreesOf(top string) []string {
	if r.checkoutAt == nil {
		return Worktrees(top)
	}
	return r.checkoutAt(top).worktrees()
}

// NewReading also redacts any known secrets that it is given.
func NewReading(known ...string) (*Reading, error) {
	redactor, err := redact.New(known...)
	return &Reading{redactor: redactor, envValues: &redact.Learned{}}, err
}

// Session returns the session with an id, new if need be.
func (r *Reading) Session(id string) *Session {
	for _, session := range r.Sessions {
		if session.id == id {
			return session
		}
	}
	session := &Session{
		id: id, reading: r, redactor: r.redactor.With(r.envValues),
		calls: map[string]int{}, seen: map[[2]string]bool{}, exposures: map[string]exposure{},
	}
	r.Sessions = append(r.Sessions, session)
	return session
}
