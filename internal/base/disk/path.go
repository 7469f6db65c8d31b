package disk

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"
)

// Within reports whether path is folder or lies inside it. It goes by their names, and follows no link.
func Within(path, folder string) bool {
	inside, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(inside)
}

// NameLength is the length of every result of NameFor.
const NameLength = 24

// NameFor hashes any words into a file name. Spools and snapshots are found by it, so its results must never change.
func NameFor(words ...string) string {
	hash := sha256.Sum256([]byte(strings.Join(words, "\x00")))
	return hex.EncodeToString(hash[:NameLength/2])
}

// IsName reports whether NameFor could have returned a text.
func IsName(text string) bool {
	return len(text) == NameLength && strings.Trim(text, "0123456789abcdef") == ""
}
