package agent

import (
	"cmp"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/redact"
)

// Reading collects what one transcript holds.
type Reading struct {
	Sessions []*Session
	// BadLines counts the lines that did not parse. Parts are the other files that were read.
	BadLines int
	Parts    []string
	// Origins are the transcripts that this one has copied lines from, and left their tokens to.
	Origins []string
	// IsRecent says that only what happened after Since is wanted, as by ReadRecent.
	IsRecent bool
	Since    checkpoint.Time

	program  string
	redactor *redact.Redactor
	// envValues are those of the env files that the sessions have used.
	envValues *redact.Learned
	// checkout is the one that the capture is for. It is nil outside a capture.
	checkout *Checkout
	byID     map[string]*Session
	labels   [64]struct{ text, cleaned string }
}

// Read returns the sessions of a transcript, for a checkout. The known secrets are redacted wherever they stand.
func Read(from Agent, extent Extent, own *Checkout, known []string) (*Reading, error) {
	reading, err := NewReading(known...)
	if err != nil {
		return nil, err
	}
	reading.checkout = own
	return reading.fill(from, extent)
}

func (r *Reading) fill(from Agent, extent Extent) (*Reading, error) {
	r.program = from.Name()
	fresh := *r
	err := from.Read(extent, r)
	if err == nil && r.envValues.Len() > 0 {
		// A value may have been said before it was known to be an env file's. The second reading knows it from the start.
		*r = fresh
		err = from.Read(extent, r)
	}
	if err != nil {
		return nil, UnreadableError{err}
	}
	for _, session := range r.Sessions {
		session.program, session.Written = from.Name(), checkpoint.At(ActiveAt(from, extent.Path))
		session.doubtTokens()
	}
	return r, nil
}

// UnreadableError concerns one transcript, and need not stop the others.
type UnreadableError struct{ Cause error }

func (e UnreadableError) Error() string { return e.Cause.Error() }

func (e UnreadableError) Unwrap() error { return e.Cause }

// Latest returns the session that was last at work. There must be one.
func (r *Reading) Latest() *Session {
	return slices.MaxFunc(r.Sessions, func(a, b *Session) int { return cmp.Compare(a.last, b.last) })
}

func (r *Reading) worktreesOf(top string) []string {
	if r.checkout == nil {
		return Worktrees(top)
	}
	return r.checkout.other(top).Worktrees()
}

func (r *Reading) tracks(name string) bool { return r.checkout != nil && r.checkout.tracks(name) }

// NewReading also redacts any known secrets that it is given.
func NewReading(known ...string) (*Reading, error) {
	redactor, err := redact.New(known...)
	return &Reading{redactor: redactor, envValues: &redact.Learned{}}, err
}

// Session returns the session with an id, new if need be.
func (r *Reading) Session(id string) *Session {
	if session := r.byID[id]; session != nil {
		return session
	}
	if r.byID == nil {
		r.byID = map[string]*Session{}
	}
	session := &Session{
		id: id, reading: r, redactor: r.redactor.With(r.envValues),
		calls: map[string]int{}, seen: map[[2]string]bool{}, exposures: map[string]exposure{},
		unhashed: map[int][]change{}, running: map[string]*running{},
	}
	r.Sessions, r.byID[id] = append(r.Sessions, session), session
	return session
}
