package index

import (
	"strconv"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
)

// Key is a hash under which a store finds checkpoints.
type Key int64

// KeyOf returns the key of a text of some kind.
func KeyOf(kind, text string) Key { return Key(xxhash.Sum64String(kind + " " + text)) }

// OpeningKey finds the Basics of a session and of its forks.
func OpeningKey(opening string) Key { return KeyOf("opening", opening) }

// FirstMessageKey finds the Basics of the sessions that begin with a message.
func FirstMessageKey(hash checkpoint.EntryHash) Key {
	return KeyOf("first", strconv.FormatUint(uint64(hash), 36))
}

// SymptomKey finds the Details of the checkpoints in which a call failed that way.
func SymptomKey(symptom string) Key { return KeyOf("symptom", symptom) }

// AnyFailureKey finds the Details of the checkpoints with a failed call.
var AnyFailureKey = Key(xxhash.Sum64String("failed"))

// WorkKeys find the Actions of the checkpoints that have an edit or a commit with one of these hashes.
func WorkKeys(hashes blame.Hashes) []Key {
	keys := make([]Key, len(hashes))
	for i, hash := range hashes {
		keys[i] = Key(hash)
	}
	return keys
}

// BranchKey finds the Actions of the checkpoints with Activity on a branch, whichever branch they ended on.
func BranchKey(branch string) Key { return KeyOf("branch", branch) }

// PipelineKey finds the Actions of a pipeline's checkpoints.
func PipelineKey(pipeline string) Key { return KeyOf("pipeline", pipeline) }

// TermKey finds the Words of the checkpoints with a term of a ranked search.
func TermKey(term string) Key { return KeyOf("term", term) }
