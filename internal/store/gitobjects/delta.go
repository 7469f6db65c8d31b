package gitobjects

import (
	"bytes"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
)

// deltaOf returns git's instructions for making target from base, as gitformat-pack has them.
// It is quick where target is base with some text put in, because only that text is searched byte by byte.
func deltaOf(base, target []byte) []byte {
	// At most about 100,000 blocks are indexed, however large the base is.
	block := max(64, len(base)/100_000)
	starts := make(map[uint64]int, len(base)/block)
	for at := len(base)/block*block - block; at >= 0; at -= block {
		starts[xxhash.Sum64(base[at:at+block])] = at
	}
	delta := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(base))), uint64(len(target)))
	written := 0
	for at := 0; at+block <= len(target); {
		from, found := starts[xxhash.Sum64(target[at:at+block])]
		if !found || !bytes.Equal(base[from:from+block], target[at:at+block]) {
			at++
			continue
		}
		for at > written && from > 0 && base[from-1] == target[at-1] {
			from, at = from-1, at-1
		}
		length := commonPrefix(base[from:], target[at:])
		delta = appendCopy(appendInsert(delta, target[written:at]), from, length)
		at += length
		written = at
	}
	return appendInsert(delta, target[written:])
}

func commonPrefix(a, b []byte) (length int) {
	const stride = 256
	most := min(len(a), len(b))
	for length+stride <= most && bytes.Equal(a[length:length+stride], b[length:length+stride]) {
		length += stride
	}
	for length < most && a[length] == b[length] {
		length++
	}
	return length
}

func appendInsert(delta, text []byte) []byte {
	const longest = 0x7f
	for len(text) > 0 {
		length := min(len(text), longest)
		delta = append(append(delta, byte(length)), text[:length]...)
		text = text[length:]
	}
	return delta
}

// appendCopy gives every instruction all four bytes of its offset and all three of its size.
func appendCopy(delta []byte, from, length int) []byte {
	const copyWithAllBytes, longest = 0xff, 0xffffff
	for length > 0 {
		size := min(length, longest)
		delta = binary.LittleEndian.AppendUint32(append(delta, copyWithAllBytes), uint32(from))
		delta = append(delta, byte(size), byte(size>>8), byte(size>>16))
		from, length = from+size, length-size
	}
	return delta
}
