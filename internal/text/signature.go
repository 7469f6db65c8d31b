package text

import (
	"encoding/binary"
	"slices"
)

// SignatureBits is the size of a signature: 8 KB, which a typical checkpoint fills to a sixth.
const SignatureBits = 1 << 16

const gramSize = 4

// Signature has one bit set for each four bytes of folded text. Text that lacks
// any of a needle's bits cannot hold the needle; text that has them all still may not.
type Signature [SignatureBits / 64]uint64

func gramBit(gram []byte) uint16 { return uint16(binary.LittleEndian.Uint32(gram) * 0x9e3779b1 >> 16) }

// Add records a message's text.
func (s *Signature) Add(text string) {
	for folded := appendFolded(make([]byte, 0, len(text)+8), text); len(folded) >= gramSize; folded = folded[1:] {
		bit := gramBit(folded)
		s[bit/64] |= 1 << (bit % 64)
	}
}

// Bits returns signature bits that any text with the needle has. A needle under four bytes has none.
func (n *Needle) Bits() []int {
	// More would cost reads and rule out nothing further.
	const enough = 48
	var bits []int
	step := len(n.folded)/enough + 1
	for at := 0; at+gramSize <= len(n.folded); at += step {
		bits = append(bits, int(gramBit(n.folded[at:])))
	}
	slices.Sort(bits)
	return slices.Compact(bits)
}
