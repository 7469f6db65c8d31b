package cache

import (
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/price"
	"egg-checkpoint/internal/analysis/spend"
	"egg-checkpoint/internal/cache/pagefile"
)

// A ledger holds a checkpoint's responses. It lists their kinds, and then has a block for each kind in each quarter of an hour.
// A block starts with its sum, so the single responses are read only where a period ends in the middle of it.

// kindOf returns all of a charge that its block's other charges share.
func kindOf(charge *spend.Charge) spend.Charge {
	kind := spend.Charge{Branch: charge.Branch}
	kind.Model, kind.PromptOver, kind.Billing = charge.Model, charge.PromptOver, charge.Billing
	return kind
}

type block struct {
	kind        int
	first, last checkpoint.Time
	sum         price.Use
	members     pagefile.Encoder
}

func encodeLedger(charges []spend.Charge) (e pagefile.Encoder) {
	if len(charges) == 0 {
		return nil
	}
	var kinds []spend.Charge
	var blocks []block
	kindNumbers, latest := map[spend.Charge]int{}, map[int]int{}
	for i := range charges {
		charge := &charges[i]
		kind, known := kindNumbers[kindOf(charge)]
		if !known {
			kind, kindNumbers[kindOf(charge)] = len(kinds), len(kinds)
			kinds = append(kinds, kindOf(charge))
		}
		if !known || blocks[latest[kind]].first/spend.Quarter != charge.At/spend.Quarter {
			latest[kind] = len(blocks)
			blocks = append(blocks, block{kind: kind, first: charge.At, last: charge.At})
		}
		b := &blocks[latest[kind]]
		b.members.Int(int64(charge.At - b.last))
		encodeCounts(&b.members, &charge.Use)
		b.last, b.sum.Tokens, b.sum.WebSearches = charge.At, b.sum.Plus(charge.Tokens), b.sum.WebSearches+charge.WebSearches
	}
	e.Count(len(kinds))
	for _, kind := range kinds {
		for _, text := range []string{kind.Branch, kind.Model, kind.Mode, kind.Region} {
			e.String(text)
		}
		e.Int(kind.PromptOver)
		e.Bool(kind.Subscription)
	}
	for _, b := range blocks {
		e.Count(b.kind)
		e.Int(int64(b.first))
		e.Int(int64(b.last - b.first))
		encodeCounts(&e, &b.sum)
		if b.first == b.last {
			b.members = nil
		}
		e.Bytes(b.members)
	}
	return e
}

func encodeCounts(e *pagefile.Encoder, use *price.Use) {
	for _, count := range [...]int64{use.Input, use.Output, use.CacheRead, use.CacheWrite, use.CacheWrite1h, use.WebSearches} {
		e.Int(count)
	}
}

func decodeCounts(d *pagefile.Decoder, into *price.Use) {
	into.Tokens = checkpoint.Tokens{Input: d.Int(), Output: d.Int(), CacheRead: d.Int(), CacheWrite: d.Int(), CacheWrite1h: d.Int()}
	into.WebSearches = d.Int()
}

// Charges passes on what a row's run has paid for within a period. A charge lasts only until visit returns.
func (d *Details) Charges(row int, within spend.Period, visit func(*spend.Charge)) error {
	record, err := d.part(row, ledgerPart)
	if err != nil || len(record) == 0 {
		return err
	}
	ledger := pagefile.Decode(record)
	d.kinds = d.kinds[:0]
	for range ledger.Items() {
		kind := spend.Charge{Branch: d.keepText(ledger)}
		kind.Model, kind.Mode, kind.Region = d.keepText(ledger), d.keepText(ledger), d.keepText(ledger)
		kind.PromptOver, kind.Subscription = ledger.Int(), ledger.Bool()
		d.kinds = append(d.kinds, kind)
	}
	for ledger.More() {
		kind := ledger.Count()
		if kind >= len(d.kinds) {
			return pagefile.ErrDamaged
		}
		charge := &d.kinds[kind]
		charge.At = checkpoint.Time(ledger.Int())
		last := charge.At + checkpoint.Time(ledger.Int())
		decodeCounts(ledger, &charge.Use)
		members := ledger.Bytes()
		if charge.At > within.Last {
			break
		}
		if last < within.First {
			continue
		}
		charge.Date = price.DateOf(charge.At)
		if within.Holds(charge.At) && within.Holds(last) {
			visit(charge)
		} else if err := visitMembers(members, charge, within, visit); err != nil {
			return err
		}
	}
	return ledger.Err()
}

// keepText reads a text that outlasts its record, which is only borrowed.
func (d *Details) keepText(ledger *pagefile.Decoder) string {
	borrowed := ledger.Bytes()
	text, known := d.texts[string(borrowed)]
	if !known && len(borrowed) > 0 {
		if d.texts == nil {
			d.texts = map[string]string{}
		}
		text = string(borrowed)
		d.texts[text] = text
	}
	return text
}

func visitMembers(record []byte, charge *spend.Charge, within spend.Period, visit func(*spend.Charge)) error {
	members := pagefile.Decode(record)
	for members.More() {
		charge.At += checkpoint.Time(members.Int())
		decodeCounts(members, &charge.Use)
		if within.Holds(charge.At) {
			visit(charge)
		}
	}
	return members.Err()
}

// Uses returns all that a row's run has used so far, by what its price depends on. It is nil for a row without responses.
func (d *Details) Uses(row int) (uses []price.Use, err error) {
	err = d.Charges(row, spend.Always, func(charge *spend.Charge) { uses = price.Add(uses, &charge.Use) })
	return slices.Clip(uses), err
}
