package capture

import (
	"iter"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/capture/redact"
)

// Format reads one kind of agent's transcripts. It is safe for concurrent use.
type Format interface {
	// Name is what notes in the spool call it.
	Name() string
	// OfCheckout lists the transcripts of a checkout's sessions, most recently active first.
	OfCheckout(top string) (transcripts iter.Seq[Transcript], searched string)
	// TranscriptsAt lists the transcripts at a path, and the parts of sessions that Read should come to use.
	TranscriptsAt(path string) (transcripts, parts []string, err error)
	// Read passes what a transcript holds to its sessions.
	Read(extent Extent, into *Reading) error
	// Continues reports whether the conversation goes on past a length of its transcript.
	Continues(path string, length int64) bool
}

// Transcript is a session's file, and when the session last wrote anything.
type Transcript struct {
	Path   string
	Active time.Time
}

// Extent is a transcript as it was at some moment.
type Extent struct {
	Path string `json:"transcript"`
	// Length is 0 for all of it. Until bounds the session's other files, whose lengths were not noted.
	Length int64           `json:"length"`
	Until  checkpoint.Time `json:"until"`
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
}

// NewReading also redacts any known secrets that it is given.
func NewReading(known ...string) (*Reading, error) {
	redactor, err := redact.New(known...)
	return &Reading{redactor: redactor}, err
}

// Session returns the session with an id, new if need be.
func (r *Reading) Session(id string) *Session {
	for _, session := range r.Sessions {
		if session.id == id {
			return session
		}
	}
	session := &Session{id: id, redactor: r.redactor, calls: map[string]int{}, seen: map[[2]string]bool{}}
	r.Sessions = append(r.Sessions, session)
	return session
}
