package index

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"
)

// ErrDamaged is wrapped by every failure to read what was derived. Such data can be derived again.
var ErrDamaged = errors.New("the cache is damaged")

// Encoder appends fields, which a Decoder reads back in the same order.
type Encoder []byte

// Int adds a signed number.
func (e *Encoder) Int(n int64) { *e = binary.AppendVarint(*e, n) }

// Uint adds an unsigned number.
func (e *Encoder) Uint(n uint64) { *e = binary.AppendUvarint(*e, n) }

// Count adds a length or a position.
func (e *Encoder) Count(n int) { e.Uint(uint64(n)) }

// Bool adds a flag.
func (e *Encoder) Bool(flag bool) {
	if flag {
		e.Uint(1)
	} else {
		e.Uint(0)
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

// Decoder reads fields. After a bad one it returns zero values, and Err reports it.
type Decoder struct {
	rest   []byte
	failed bool
}

// NewDecoder starts reading data that will never change, since the texts that it returns share that memory.
func NewDecoder(data []byte) *Decoder { return &Decoder{rest: data} }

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

// Uint reads an unsigned number.
func (d *Decoder) Uint() uint64 {
	if len(d.rest) > 0 && d.rest[0] < 0x80 {
		small := d.rest[0]
		d.rest = d.rest[1:]
		return uint64(small)
	}
	n, width := binary.Uvarint(d.rest)
	if width <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[width:]
	return n
}

// Int reads a signed number.
func (d *Decoder) Int() int64 {
	zigzag := d.Uint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Count reads a length or a position.
func (d *Decoder) Count() int {
	n := d.Uint()
	if n > math.MaxInt32 {
		d.fail()
		return 0
	}
	return int(n)
}

// Items reads the Count of things that follow, each of which takes at least a byte.
func (d *Decoder) Items() int { return d.atMostRest(d.Count()) }

func (d *Decoder) atMostRest(n int) int {
	if n > len(d.rest) {
		d.fail()
		return 0
	}
	return n
}

// Bool reads a flag.
func (d *Decoder) Bool() bool { return d.Uint() != 0 }

// Bytes reads data without copying it.
func (d *Decoder) Bytes() []byte {
	n := d.Items()
	data := d.rest[:n:n]
	d.rest = d.rest[n:]
	return data
}

// String reads text without copying it.
func (d *Decoder) String() string {
	data := d.Bytes()
	return unsafe.String(unsafe.SliceData(data), len(data))
}
