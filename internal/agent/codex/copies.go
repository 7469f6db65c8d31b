package codex

import (
	"strings"

	"egg-checkpoint/checkpoint"
)

// copies tells the history that a fork or a subagent begins with, which its parent paid for, from its own.
//
// Codex dates copied lines anew. Newer versions say where the copy ends. Before that, it ends with the first turn whose id
// is younger than the session's. Before turns had such ids, it ends with the first pause, since a copy is written at once.
type copies struct {
	going bool
	// imported says that the turn is one that Codex took over from another agent's session, whose own transcript has it.
	imported bool

	session string
	ownFrom int64
	byTurns bool
	last    checkpoint.Time
}

func (c *copies) isCopy() bool { return c.going || c.imported }

func (c *copies) open(m *meta) {
	switch {
	case c.session == "":
		c.session, c.ownFrom = m.ID, m.OwnFrom
		c.going = m.OwnFrom > 0 || m.ForkedFrom != "" && m.Base == nil
	case m.ID != c.session && c.ownFrom == 0:
		c.going = true
	}
}

func (c *copies) pass(l *line) {
	const pause = 1_000_000
	switch {
	case c.ownFrom > 0:
		c.going = c.going && l.Ordinal < c.ownFrom
	case !c.byTurns && l.Timestamp > c.last+pause:
		c.going = false
	}
	c.last = max(c.last, l.Timestamp)
}

func (c *copies) startTurn(id string) {
	c.imported = strings.HasPrefix(id, "external-import-turn-")
	if c.ownFrom == 0 && isOrdered(id) && isOrdered(c.session) {
		c.byTurns, c.going = true, c.going && id < c.session
	}
}

// isOrdered reports whether an id is a UUID of version 7, which begins with the time.
func isOrdered(id string) bool { return len(id) == 36 && id[14] == '7' }
