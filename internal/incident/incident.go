// Package incident groups failures by what went wrong, and tells what preceded a later pass.
// It knows no index, so every kind of store gives the same groups.
package incident

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/session"
)

// Sighting is the little that grouping needs to know of a failed call.
type Sighting struct {
	// Call is the same in every checkpoint of a session that holds this call.
	Call uint64
	At   checkpoint.Time
	// Symptoms are keys of failure.Symptom. There is at least one.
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
	for _, symptom := range failure.Symptoms(i.Excerpt) {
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

// maxDetailed is how many of a checkpoint's failures, the latest, keep what preceded their pass. Each may quote the same long texts.
const maxDetailed = 2000

var errDetailed = fmt.Errorf("what preceded the pass is left out, over the limit of %d failures in a session", maxDetailed)

// IncidentsOf returns a checkpoint's failed calls that printed something, in order. The two lists have the same length.
func IncidentsOf(c *checkpoint.Checkpoint, messages []checkpoint.Message) (sightings []Sighting, incidents []Incident) {
	calls := session.AssessedCalls(c, messages)
	if !slices.ContainsFunc(calls, func(call checkpoint.ToolCall) bool { return call.Excerpt != "" }) {
		return nil, nil
	}
	h := newHistory(c, calls)
	failed, _ := failure.Trace(calls, h.tops.Relative)
	repeats := map[string]int{}
	for i, f := range failed {
		call := &calls[f.Call]
		symptoms := keysOf(failure.Symptoms(f.Excerpt))
		if len(symptoms) == 0 {
			continue
		}
		identity := fmt.Sprint(call.ToolUseID, " ", f.Key, " ", int64(cmp.Or(call.Timestamp, c.Session.StartedAt)))
		repeats[identity]++
		incident := Incident{
			Entry: h.numberOf(f.Call), At: cmp.Or(call.Timestamp, c.CreatedAt), Tool: call.Name,
			Subject: h.subjectOf(f.Call), Excerpt: f.Excerpt, Pass: h.passAfter(f),
		}
		if incident.Pass != nil && len(failed)-i > maxDetailed {
			incident.Pass.dropActions()
			incident.Excerpt = failure.WithLimit(incident.Excerpt, errDetailed)
		}
		incidents = append(incidents, incident)
		sightings = append(sightings, Sighting{
			Call: xxhash.Sum64String(identity) + uint64(repeats[identity]), At: incident.At,
			Symptoms: symptoms, IsCommand: call.IsCommand(), Passed: incident.Pass != nil,
		})
	}
	return sightings, incidents
}

func keysOf(symptoms []failure.Symptom) []string {
	keys := make([]string, len(symptoms))
	for i, symptom := range symptoms {
		keys[i] = symptom.Key
	}
	return keys
}
