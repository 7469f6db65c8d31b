package cache

import (
	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/cache/pagefile"
)

// Facts are a checkpoint's role, model, times and tokens: what costs and filters by role need beyond its summary.
type Facts struct {
	Role, Model string
	// Title, Person and Program are known here even where the summary lacks them.
	Title, Person, Program string
	StartedAt, EndedAt     checkpoint.Time
	// Usage is the run's total so far. It is empty for a stub.
	Usage []checkpoint.ModelTokens
	// WithCopies is set for a fork: it is Usage and what was copied from another session.
	WithCopies []checkpoint.ModelTokens
	// Undercounted says that some of the run's tokens could not be read when it was captured.
	Undercounted bool
	// DeliveredBy is set for a checkpoint that a limited token delivered.
	DeliveredBy string
}

func factsOf(c *checkpoint.Checkpoint) Facts {
	header := summary.Of(c).Header
	facts := Facts{
		Role: c.Role(), Model: string(c.Session.Model), StartedAt: c.Session.StartedAt, EndedAt: c.Session.EndedAt,
		Title: string(header.Title), Person: string(header.Person), Program: string(header.Program),
		Usage: c.TokensByModel(), DeliveredBy: c.DeliveredBy,
	}
	if c.Usage != nil {
		facts.WithCopies, facts.Undercounted = c.Usage.WithCopies, c.Usage.UnreadLines > 0
	}
	return facts
}

func encodeFacts(facts Facts) (e pagefile.Encoder) {
	e.String(facts.Role)
	e.String(facts.Model)
	e.Int(int64(facts.StartedAt))
	e.Int(int64(facts.EndedAt))
	e.String(facts.Title)
	e.String(facts.Person)
	e.String(facts.Program)
	e.Bool(facts.Undercounted)
	e.String(facts.DeliveredBy)
	for _, parts := range [][]checkpoint.ModelTokens{facts.Usage, facts.WithCopies} {
		e.Count(len(parts))
		for _, part := range parts {
			e.String(part.Model)
			for _, count := range []int64{part.Input, part.Output, part.CacheRead, part.CacheWrite, part.CacheWrite1h} {
				e.Int(count)
			}
		}
	}
	return e
}

func decodeFacts(record []byte) (Facts, error) {
	d := pagefile.Decode(record)
	facts := Facts{
		Role: d.String(), Model: d.String(), StartedAt: checkpoint.Time(d.Int()), EndedAt: checkpoint.Time(d.Int()),
		Title: d.String(), Person: d.String(), Program: d.String(),
		Undercounted: d.Bool(), DeliveredBy: d.String(),
	}
	facts.Usage, facts.WithCopies = decodeTokens(d), decodeTokens(d)
	return facts, d.Err()
}

func decodeTokens(d *pagefile.Decoder) (parts []checkpoint.ModelTokens) {
	for range d.Items() {
		parts = append(parts, checkpoint.ModelTokens{
			Model:  d.String(),
			Tokens: checkpoint.Tokens{Input: d.Int(), Output: d.Int(), CacheRead: d.Int(), CacheWrite: d.Int(), CacheWrite1h: d.Int()},
		})
	}
	return parts
}
