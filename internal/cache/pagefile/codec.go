package pagefile

import (
	"encoding/binary"
	"fmt"
	"math"
)

// Encoder builds a record from fields, which a Decoder reads back in the same order.
type Encoder []byte

// Int adds a signed number.
func (e *Encoder) Int(n int64) { *e = binary.AppendVarint(*e, n) }

// Count adds a number that is not negative.
func (e *Encoder) Count(n int) { *e = binary.AppendUvarint(*e, uint64(n)) }

// Bool adds a flag.
func (e *Encoder) Bool(flag bool) {
	if flag {
		e.Count(1)
	} else {
		e.Count(0)
	}
}

// Bytes adds data with its length.
func (e *Encoder) Bytes(data []byte) {
	e.Count(len(data))
	*e = append(*e, data...)
}

// String adds text with its length.
func (e *Encoder) String(text string) {
	e.Count(len(text))
	*e = append(*e, text...)
}

// Decoder reads the fields of a record. After a bad field it returns zero values, and Err reports it.
type Decoder struct {
	rest   []byte
	failed bool
}

// Decode starts reading a record that will never change.
func Decode(record []byte) *Decoder { return &Decoder{rest: record} }

// More reports whether anything is left to read.
func (d *Decoder) More() bool { return len(d.rest) > 0 }

// Err returns an error that wraps ErrDamaged if any field so far was malformed.
func (d *Decoder) Err() error {
	if d.failed {
		return fmt.Errorf("%w: a record is malformed", ErrDamaged)
	}
	return nil
}

func (d *Decoder) fail() { d.rest, d.failed = nil, true }

// Int reads a signed number.
func (d *Decoder) Int() int64 {
	n, width := binary.Varint(d.rest)
	if width <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[width:]
	return n
}

// Count reads a number that is not negative.
func (d *Decoder) Count() int {
	n, width := binary.Uvarint(d.rest)
	if width <= 0 || n > math.MaxInt32 {
		d.fail()
		return 0
	}
	d.rest = d.rest[width:]
	return int(n)
}

// Items reads the Count of things that follow, each of which takes at least a byte.
func (d *Decoder) Items() int {
	n := d.Count()
	if n > len(d.rest) {
		d.fail()
		return 0
	}
	return n
}

// Bool reads a flag.
func (d *Decoder) Bool() bool { return d.Count() != 0 }

// Bytes reads data, which shares the record's memory.
func (d *Decoder) Bytes() []byte {
	n := d.Items()
	data := d.rest[:n:n]
	d.rest = d.rest[n:]
	return data
}

// String reads text, which shares the record's memory.
func (d *Decoder) String() string { return Text(d.Bytes()) }
