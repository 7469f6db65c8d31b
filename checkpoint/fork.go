package checkpoint

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// A fork is a session that begins with copies of another's messages and tool calls. The copies keep their ids and times,
// and so their hashes. Those let a store count the copies' tokens once, and forget their words with the original.

// EntryHash stands for one message or tool call. It is made from an id and a time.
type EntryHash uint32

// EntryHashes are written as base64.
type EntryHashes []EntryHash

// MarshalText implements encoding.TextMarshaler.
func (hashes EntryHashes) MarshalText() ([]byte, error) {
	packed, err := binary.Append(nil, binary.LittleEndian, []EntryHash(hashes))
	return base64.RawURLEncoding.AppendEncode(nil, packed), err
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (hashes *EntryHashes) UnmarshalText(text []byte) error {
	packed, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil || len(packed)%4 != 0 {
		return errors.New("not a list of hashes")
	}
	*hashes = make(EntryHashes, len(packed)/4)
	_, err = binary.Decode(packed, binary.LittleEndian, []EntryHash(*hashes))
	return err
}

func hashOf(id Label, at Time) uint64 {
	return xxhash.Sum64String(string(id) + " " + strconv.FormatInt(int64(at), 36))
}

func (m *Message) hash() EntryHash { return EntryHash(hashOf(m.UUID, m.Timestamp)) }

func (t *ToolCall) hash() EntryHash { return EntryHash(hashOf(t.ToolUseID, t.Timestamp)) }

func (c *Checkpoint) messages() []Message {
	if c.Transcript == nil {
		return nil
	}
	return c.Transcript.Messages
}

// FirstMessages returns the hashes of the first two messages that have ids. egg's recorder gives none.
func (c *Checkpoint) FirstMessages() (hashes EntryHashes) {
	for _, message := range c.messages() {
		if message.UUID != "" && len(hashes) < 2 {
			hashes = append(hashes, message.hash())
		}
	}
	return hashes
}

// FindOpening returns the checkpoint's Opening, also where it was stored without one. It is "" if it cannot be told.
func (c *Checkpoint) FindOpening() string {
	first := slices.IndexFunc(c.messages(), func(m Message) bool { return m.UUID != "" })
	if c.Opening != "" || first < 0 || c.Usage == nil || len(c.Usage.Responses) == 0 {
		return c.Opening
	}
	return strconv.FormatUint(hashOf(c.messages()[first].UUID, c.Usage.Responses[0].At)>>16, 36)
}

// OwnEntries returns the hashes of the messages and tool calls that the run made itself, and did not copy.
func (c *Checkpoint) OwnEntries() (hashes EntryHashes) {
	if len(c.FirstMessages()) == 0 {
		return c.Entries
	}
	// The copies end at the first prompt after the last copied response.
	var lastCopied Time
	for _, response := range c.Responses() {
		if response.Copied {
			lastCopied = response.At
		}
	}
	var ownFrom Time
	if lastCopied != 0 {
		first := slices.IndexFunc(c.messages(), func(m Message) bool { return m.Role == "user" && m.Timestamp > lastCopied })
		if first < 0 {
			return nil
		}
		ownFrom = c.messages()[first].Timestamp
	}
	for _, message := range c.messages() {
		if message.UUID != "" && message.Timestamp >= ownFrom {
			hashes = append(hashes, message.hash())
		}
	}
	for _, call := range c.ToolCalls {
		if call.ToolUseID != "" && call.Timestamp >= ownFrom {
			hashes = append(hashes, call.hash())
		}
	}
	return hashes
}

// RemoveEntries takes out the messages and tool calls with some hashes, with their results and files. It returns how many went.
func (c *Checkpoint) RemoveEntries(isForgotten func(EntryHash) bool) (removed int) {
	// A result or a file has no id, only a time. It shares the fate of the last entry that is not later.
	type entry struct {
		at   Time
		goes bool
	}
	var entries []entry
	judge := func(id Label, at Time, hash EntryHash) bool {
		goes := id != "" && isForgotten(hash)
		if id != "" {
			entries = append(entries, entry{at, goes})
		}
		if goes {
			removed++
		}
		return goes
	}
	c.ToolCalls = slices.DeleteFunc(c.ToolCalls, func(t ToolCall) bool { return judge(t.ToolUseID, t.Timestamp, t.hash()) })
	messages := slices.DeleteFunc(c.messages(), func(m Message) bool { return judge(m.UUID, m.Timestamp, m.hash()) })
	if removed == 0 {
		return 0
	}

	slices.SortStableFunc(entries, func(a, b entry) int { return int(a.at - b.at) })
	followsRemoved := func(at Time) bool {
		later, _ := slices.BinarySearchFunc(entries, at+1, func(e entry, at Time) int { return int(e.at - at) })
		return entries[max(later-1, 0)].goes
	}
	c.Files = slices.DeleteFunc(c.Files, func(f FileOperation) bool { return followsRemoved(f.Timestamp) })
	messages = slices.DeleteFunc(messages, func(m Message) bool { return m.UUID == "" && followsRemoved(m.Timestamp) })
	if c.Transcript != nil {
		c.Transcript.Messages, c.Transcript.MessageCount = messages, int64(len(messages))
	}
	c.RemovedEntries += removed
	return removed
}

// MarkCopies marks the responses that another session has paid for, and takes them out of the totals.
// It reports whether there were any.
func (c *Checkpoint) MarkCopies(other *Checkpoint) (found bool) {
	type identity struct {
		at                       Time
		model                    string
		input, cacheRead, output int64
	}
	identityOf := func(r *Response) identity { return identity{r.At, r.Model, r.Input, r.CacheRead, r.Output} }
	paid := map[identity]bool{}
	for _, response := range other.Responses() {
		paid[identityOf(&response)] = !response.Copied
	}
	responses := c.Responses()
	for i := range responses {
		if r := &responses[i]; !r.Copied && paid[identityOf(r)] {
			r.Copied, found = true, true
		}
	}
	if found {
		c.Usage.AddUpResponses()
	}
	return found
}
