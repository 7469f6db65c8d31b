// Package blame links lines and commits to the sessions that wrote them, by comparing hashes of lines.
//
// WorkOf finds what a checkpoint's session wrote and committed. A store indexes that by Key.
// TraceFile and TraceCommit then set it against what git says.
package blame

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"strings"
)

// Hash stands for the text of a line, without what a formatter may change: spaces, quotes, commas, semicolons and parentheses.
// Its low 32 bits are a polynomial of that text and the next 8 are its size, so the hashes of lines can be joined
// as a formatter joins the lines. Zero stands for a line that is blank or may hold a secret.
// Checkpoints store hashes, so none of this may change.
type Hash uint64

const (
	modulus = 1<<32 - 5
	radix   = 2654435761
	// largestSize is also the size of any longer line.
	largestSize = 255
	hashBytes   = 5
)

var ignored = func() (set [256]bool) {
	for _, b := range []byte(" \t\r\n\v\f\"'`,;()") {
		set[b] = true
	}
	return set
}()

var powers = func() (powers [largestSize + 1]uint64) {
	powers[0] = 1
	for i := range largestSize {
		powers[i+1] = powers[i] * radix % modulus
	}
	return powers
}()

func hashOf(line string) Hash {
	var sum, size uint64
	for i := range len(line) {
		if !ignored[line[i]] {
			sum = (sum*radix + uint64(line[i])) % modulus
			size++
		}
	}
	return Hash(min(size, largestSize)<<32 | sum)
}

func (h Hash) size() int { return int(h >> 32 & largestSize) }

// join returns the hash that two lines would have as one. It fails for lines too long for their size to be known.
func (h Hash) join(next Hash) (joined Hash, ok bool) {
	size := h.size() + next.size()
	if size >= largestSize {
		return 0, false
	}
	sum := (uint64(uint32(h))*powers[next.size()] + uint64(uint32(next))) % modulus
	return Hash(uint64(size)<<32 | sum), true
}

// hashEach returns a hash for each line. A line that may hold a secret gets zero, since a short secret could be guessed from a hash.
func hashEach(lines []string) Hashes {
	hashes := make(Hashes, len(lines))
	valueFollows := false
	for i, line := range lines {
		line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF"))
		secret := mayHoldSecret(line)
		if !secret && !valueFollows {
			hashes[i] = hashOf(line)
		}
		valueFollows = secret && strings.ContainsAny(line[len(line)-1:], "=:(|>\\")
	}
	return hashes
}

// Hashes are those of consecutive lines. As text, they are base64.
type Hashes []Hash

// HashText returns the hashes of a text's lines, without any that is zero.
func HashText(text string) (hashes Hashes) {
	for _, hash := range hashEach(strings.Split(text, "\n")) {
		if hash != 0 {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

func (hashes Hashes) size() (size int) {
	for _, hash := range hashes {
		size += hash.size()
	}
	return size
}

// Bytes packs the hashes. HashesFrom unpacks them.
func (hashes Hashes) Bytes() []byte {
	packed := make([]byte, 0, len(hashes)*hashBytes)
	for _, hash := range hashes {
		packed = append(binary.LittleEndian.AppendUint32(packed, uint32(hash)), byte(hash.size()))
	}
	return packed
}

// HashesFrom is the inverse of Hashes.Bytes.
func HashesFrom(packed []byte) (hashes Hashes) {
	for ; len(packed) >= hashBytes; packed = packed[hashBytes:] {
		hashes = append(hashes, Hash(packed[4])<<32|Hash(binary.LittleEndian.Uint32(packed)))
	}
	return hashes
}

func (hashes Hashes) String() string { return base64.RawURLEncoding.EncodeToString(hashes.Bytes()) }

// ParseHashes is the inverse of Hashes.String.
func ParseHashes(text string) (Hashes, error) {
	packed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(packed)%hashBytes != 0 {
		return nil, errors.New("use hashes of five bytes each, in URL-safe base64 without padding")
	}
	return HashesFrom(packed), nil
}

// MarshalText implements encoding.TextMarshaler.
func (hashes Hashes) MarshalText() ([]byte, error) { return []byte(hashes.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (hashes *Hashes) UnmarshalText(text []byte) (err error) {
	*hashes, err = ParseHashes(string(text))
	return err
}

// HashOf returns the hash of a line that is only to be compared, and so may hold a secret.
func HashOf(line string) Hash { return hashOf(line) }

// Size is how many of the line's characters count.
func (h Hash) Size() int { return h.size() }
