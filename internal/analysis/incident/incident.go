// Package incident groups failures by what went wrong, and tells what preceded a later pass.
// It knows no index, so every answerer groups alike.
package incident

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/failures"
	"egg-checkpoint/internal/analysis/paths"
)

// Sighting is the little that grouping needs to know of a failed call.
type Sighting struct {
	// Call is the same in every checkpoint of a session that holds this call.
	Call uint64
	At   checkpoint.Time
	// Symptoms are keys of failures.Symptom. There is at least one.
	Symptoms  []string
	IsCommand bool
	// Passed says that its Incident has a Pass.
	Passed bool
}

// Incident is a failed call, as it is shown.
type Incident struct {
	// ID and SessionID name its checkpoint. They are set only in a Group.
	ID        string `json:"id"`
	SessionID string `json:"session_id"`
	// Entry is its number in the transcript.
	Entry   int             `json:"entry"`
	At      checkpoint.Time `json:"at"`
	Tool    string          `json:"tool"`
	Subject string          `json:"subject"`
	Excerpt string          `json:"excerpt"`
	Pass    *Pass           `json:"pass,omitzero"`
}

// Printed returns the lines of the excerpt that have a symptom's key.
func (i *Incident) Printed(key string) string {
	for _, symptom := range failures.Symptoms(i.Excerpt) {
		if symptom.Key == key {
			return symptom.Text
		}
	}
	return key
}

// Lengths, in characters, at which quoted text is cut.
const (
	commandLength = 200
	wordsLength   = 320
	changeLength  = 140
)

// Of returns a checkpoint's failed calls that printed something, in order. The two lists have the same length.
func Of(c *checkpoint.Checkpoint, messages []checkpoint.Message) (sightings []Sighting, incidents []Incident) {
	calls := conversation.AssessedCalls(c, messages)
	if !slices.ContainsFunc(calls, func(call checkpoint.ToolCall) bool { return call.Excerpt != "" }) {
		return nil, nil
	}
	h := newHistory(c, calls)
	attempts, _ := failures.Trace(calls, h.tops.Relative)
	repeats := map[string]int{}
	for _, attempt := range attempts {
		call := &calls[attempt.Call]
		symptoms := keysOf(failures.Symptoms(string(call.Excerpt)))
		if len(symptoms) == 0 {
			continue
		}
		identity := fmt.Sprint(call.ToolUseID, " ", attempt.Key, " ", int64(cmp.Or(call.Timestamp, c.Session.StartedAt)))
		repeats[identity]++
		incident := Incident{
			Entry: h.numberOf(attempt.Call), At: cmp.Or(call.Timestamp, c.CreatedAt), Tool: call.Name,
			Subject: h.subjectOf(call), Excerpt: string(call.Excerpt), Pass: h.passAfter(attempt),
		}
		incidents = append(incidents, incident)
		sightings = append(sightings, Sighting{
			Call: xxhash.Sum64String(identity) + uint64(repeats[identity]), At: incident.At,
			Symptoms: symptoms, IsCommand: call.IsCommand(), Passed: incident.Pass != nil,
		})
	}
	return sightings, incidents
}

func keysOf(symptoms []failures.Symptom) []string {
	keys := make([]string, len(symptoms))
	for i, symptom := range symptoms {
		keys[i] = symptom.Key
	}
	return keys
}

// history is a checkpoint's conversation, with the place of each call in it.
type history struct {
	calls   []checkpoint.ToolCall
	entries []conversation.Entry
	// places has each call's index in entries.
	places []int
	tops   paths.Tops
	// changed has the files that were changed at each time, which is all that links a file to its call.
	changed map[checkpoint.Time][]string
	// steps remembers what each call did, since it may follow many failures.
	steps map[int][]Step
}

func newHistory(c *checkpoint.Checkpoint, calls []checkpoint.ToolCall) *history {
	h := &history{calls: calls, tops: paths.Of(c), changed: map[checkpoint.Time][]string{}, steps: map[int][]Step{}}
	h.entries = conversation.Of(c)
	for at, entry := range h.entries {
		if next := len(h.places); next < len(calls) && entry.Role == conversation.Tool && entry.Tool == calls[next].Name {
			h.places = append(h.places, at)
		}
	}
	for _, file := range c.Files {
		if file.Changes() {
			h.changed[file.Timestamp] = append(h.changed[file.Timestamp], file.Path)
		}
	}
	return h
}

func (h *history) numberOf(call int) int { return h.entries[h.places[call]].Number }

func (h *history) subjectOf(call *checkpoint.ToolCall) string {
	subject := call.Subject()
	if !call.IsCommand() && paths.IsAbs(subject) {
		subject = h.tops.Name(subject)
	}
	return digest.Clip(subject, commandLength)
}
