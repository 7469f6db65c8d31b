package cache

import (
	"math"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/spend"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/cache/pagefile"
)

// Facts are a checkpoint's role, model, times and tokens: what costs and filters by role need beyond its summary.
type Facts struct {
	Role, Model string
	// Title, Person and Program are known here even where the summary lacks them.
	Title, Person, Program string
	// Checkout is the folder that the agent worked in, which is all that places a repository without a name.
	Checkout string
	spend.Totals
}

func factsOf(c *checkpoint.Checkpoint) Facts {
	header := summary.Of(c).Header
	return Facts{
		Role: c.Role(), Model: string(c.Session.Model), Totals: spend.TotalsOf(c), Checkout: c.CheckoutPath,
		Title: string(header.Title), Person: string(header.Person), Program: string(header.Program),
	}
}

func encodeFacts(facts Facts) (e pagefile.Encoder) {
	e.String(facts.Role)
	e.String(facts.Model)
	e.String(facts.Title)
	e.String(facts.Person)
	e.String(facts.Program)
	e.Int(int64(facts.StartedAt))
	e.Int(int64(facts.EndedAt))
	e.Bool(facts.Detailed)
	e.Bool(facts.Undercounted)
	e.String(facts.DeliveredBy)
	e.String(facts.Checkout)
	e.Int(int64(math.Float64bits(facts.Reported.Dollars)))
	e.Int(int64(facts.Reported.At))
	e.Count(len(facts.Unrecorded))
	for _, what := range facts.Unrecorded {
		e.String(what)
	}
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
	return decodeFactsWith(record, (*pagefile.Decoder).String, (*pagefile.Decoder).String)
}

// textReader reads one text of a record.
type textReader func(*pagefile.Decoder) string

func skipText(d *pagefile.Decoder) string {
	d.Bytes()
	return ""
}

// decodeFactsWith reads the texts that spend needs with name, and those that only describe the checkpoint with description.
func decodeFactsWith(record []byte, name, description textReader) (Facts, error) {
	d := pagefile.Decode(record)
	facts := Facts{Role: name(d), Model: description(d), Title: description(d), Person: name(d), Program: name(d)}
	facts.StartedAt, facts.EndedAt = checkpoint.Time(d.Int()), checkpoint.Time(d.Int())
	facts.Detailed, facts.Undercounted, facts.DeliveredBy = d.Bool(), d.Bool(), name(d)
	facts.Checkout = description(d)
	facts.Reported = checkpoint.ReportedCost{Dollars: math.Float64frombits(uint64(d.Int())), At: checkpoint.Time(d.Int())}
	for range d.Items() {
		facts.Unrecorded = append(facts.Unrecorded, name(d))
	}
	facts.Usage, facts.WithCopies = decodeTokens(d, name), decodeTokens(d, name)
	return facts, d.Err()
}

func decodeTokens(d *pagefile.Decoder, name textReader) (parts []checkpoint.ModelTokens) {
	for range d.Items() {
		parts = append(parts, checkpoint.ModelTokens{
			Model:  name(d),
			Tokens: checkpoint.Tokens{Input: d.Int(), Output: d.Int(), CacheRead: d.Int(), CacheWrite: d.Int(), CacheWrite1h: d.Int()},
		})
	}
	return parts
}
