package index

import (
	"slices"
	"strings"
	"sync"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
)

// A record's charges are a list of their kinds, and then a block for each kind in each quarter of an hour.
// A block starts with its sum, so the single responses are read only where a period ends in the middle of it.
// Its daily charges are the same with a block for each UTC day, and only the sums. They are far less to read.

// kindOf returns all of a charge that its block's other charges share.
func kindOf(charge *cost.Charge) cost.Charge {
	kind := cost.Charge{Branch: charge.Branch}
	kind.Model, kind.PromptOver, kind.Billing = charge.Model, charge.PromptOver, charge.Billing
	kind.AgentCost = charge.AgentCost
	return kind
}

type block struct {
	kind        int
	first, last checkpoint.Time
	sum         cost.Use
	members     Encoder
}

func encodeCharges(charges []cost.Charge, grain cost.Grain) (e Encoder) {
	if len(charges) == 0 {
		return nil
	}
	var kinds []cost.Charge
	var blocks []block
	kindNumbers, latest := map[cost.Charge]int{}, map[int]int{}
	for i := range charges {
		charge := &charges[i]
		if !cost.Always.Holds(charge.At) {
			continue
		}
		kind, known := kindNumbers[kindOf(charge)]
		if !known {
			kind, kindNumbers[kindOf(charge)] = len(kinds), len(kinds)
			kinds = append(kinds, kindOf(charge))
		}
		if !known || blocks[latest[kind]].first/grain != charge.At/grain {
			latest[kind] = len(blocks)
			blocks = append(blocks, block{kind: kind, first: charge.At, last: charge.At, sum: kinds[kind].Use})
		}
		b := &blocks[latest[kind]]
		b.members.Int(int64(charge.At - b.last))
		encodeCounts(&b.members, &charge.Use)
		b.last = charge.At
		b.sum.Add(&charge.Use)
	}
	e.Count(len(kinds))
	for _, kind := range kinds {
		for _, text := range []string{kind.Branch, kind.Model, kind.Mode, kind.Region} {
			e.String(text)
		}
		e.Int(kind.PromptOver)
		e.Bool(kind.Subscription)
		e.Count(int(kind.AgentCost))
	}
	for _, b := range blocks {
		e.Count(b.kind)
		e.Int(int64(b.first))
		e.Int(int64(b.last - b.first))
		var counts Encoder
		encodeCounts(&counts, &b.sum)
		if b.first != b.last && grain == cost.Quarter {
			counts = append(counts, b.members...)
		}
		e.Bytes(counts)
	}
	return e
}

func encodeCounts(e *Encoder, use *cost.Use) {
	for _, count := range [...]int64{use.Input, use.Output, use.CacheRead, use.CacheWrite, use.CacheWrite1h, use.WebSearches} {
		e.Int(count)
	}
	if use.AgentCost != cost.NoAgentCost {
		e.Int(use.AgentMicrodollars)
	}
}

func decodeCounts(d *Decoder, into *cost.Use) {
	into.Tokens = checkpoint.Tokens{Input: d.Int(), Output: d.Int(), CacheRead: d.Int(), CacheWrite: d.Int(), CacheWrite1h: d.Int()}
	into.WebSearches = d.Int()
	if into.AgentCost != cost.NoAgentCost {
		into.AgentMicrodollars = d.Int()
	}
}

// Lender lends a part of one record to use, which must keep nothing of it. It is safe for concurrent use.
type Lender interface {
	Lend(part Parts, number int, use func(data []byte) error) error
}

// SetChargeLender has the record's charges read only when they are needed, since all at once they would fill memory.
func (r *Record) SetChargeLender(lender Lender, number int) {
	r.loaded, r.charges, r.chargesNumber = r.loaded|Charges, lender, int32(number)
}

// chargeReader is room that is used again from record to record.
type chargeReader struct {
	kinds []cost.Charge
	// texts has lasting copies of the kinds' texts.
	texts map[string]string
}

var chargeReaders = sync.Pool{New: func() any { return &chargeReader{texts: map[string]string{}} }}

// text reads a text that outlasts the decoder's data.
func (c *chargeReader) text(d *Decoder) string {
	borrowed := d.String()
	if borrowed == "" {
		return ""
	}
	lasting, known := c.texts[borrowed]
	if !known {
		lasting = strings.Clone(borrowed)
		c.texts[lasting] = lasting
	}
	return lasting
}

func (c *chargeReader) decodeKinds(d *Decoder) []cost.Charge {
	c.kinds = c.kinds[:0]
	for range d.Items() {
		kind := cost.Charge{Branch: c.text(d)}
		kind.Model, kind.Mode, kind.Region = c.text(d), c.text(d), c.text(d)
		kind.PromptOver, kind.Subscription = d.Int(), d.Bool()
		kind.AgentCost = cost.AgentCost(d.Count())
		c.kinds = append(c.kinds, kind)
	}
	return c.kinds
}

// Charges passes on what the record's run has paid for, as a cost.Ledger does.
func (r *Record) Charges(within cost.Period, grain cost.Grain, visit func(*cost.Charge)) error {
	part := WithCharges
	if within == cost.Always && grain == cost.Day {
		part = WithDailyCharges
	}
	if r.charges != nil {
		return r.charges.Lend(part, int(r.chargesNumber), func(data []byte) error { return visitCharges(data, within, visit) })
	}
	data, err := r.part(part)
	if err != nil {
		return err
	}
	return visitCharges(data, within, visit)
}

func visitCharges(data []byte, within cost.Period, visit func(*cost.Charge)) error {
	if len(data) == 0 {
		return nil
	}
	reader, blocks := chargeReaders.Get().(*chargeReader), Decoder{rest: data}
	defer chargeReaders.Put(reader)
	kinds := reader.decodeKinds(&blocks)
	for blocks.More() {
		kind := blocks.Count()
		if kind >= len(kinds) {
			return ErrDamaged
		}
		charge := &kinds[kind]
		charge.At = checkpoint.Time(blocks.Int())
		last := charge.At + checkpoint.Time(blocks.Int())
		counts := Decoder{rest: blocks.Bytes()}
		if charge.At > within.Last {
			break
		}
		if last < within.First {
			continue
		}
		charge.Date = cost.DateOf(charge.At)
		decodeCounts(&counts, &charge.Use)
		if within.Holds(charge.At) && within.Holds(last) {
			visit(charge)
		} else {
			visitMembers(&counts, charge, within, visit)
		}
		if counts.failed {
			return counts.Err()
		}
	}
	return blocks.Err()
}

func visitMembers(members *Decoder, charge *cost.Charge, within cost.Period, visit func(*cost.Charge)) {
	for members.More() && charge.At <= within.Last {
		charge.At += checkpoint.Time(members.Int())
		decodeCounts(members, &charge.Use)
		if within.Holds(charge.At) {
			visit(charge)
		}
	}
}

// Uses returns all that the run has used so far, by what its price depends on. It needs the Charges, and is nil without responses.
func (r *Record) Uses() (uses []cost.Use, err error) {
	err = r.Charges(cost.Always, cost.Day, func(charge *cost.Charge) { uses = cost.AddUse(uses, &charge.Use) })
	return slices.Clip(uses), err
}
