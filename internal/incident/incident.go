// Package incident groups failures by what went wrong, and tells what preceded a later pass.
// It knows no index, so every kind of store gives the same groups.
package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/session"
)

// Sighting is the little that grouping needs to know of a failed call.
type Sighting struct {
	// Call is the same in every checkpoint that holds this call: a session's later ones, and those of its forks.
	Call uint64
	At   checkpoint.Time
	// Symptoms are keys of failure.Symptom. There is at least one.
	Symptoms []string
	// Lesser are those of them that say less than another does, such as a test's name beside what it printed.
	Lesser []string
	// IsGeneric says that none of them tells this error from others.
	IsGeneric bool
	// IsCommand is false for another tool, and for a command that only looked for a file and found none.
	IsCommand bool
	// Steps is the length of its Incident's Pass, or 0 if it has none.
	Steps int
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
			return strings.TrimSpace(symptom.Test + "\n" + symptom.Text)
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

// IncidentsOf returns a checkpoint's failed checks, and its other failed calls that printed something, in order.
// The two lists have the same length.
func IncidentsOf(c *session.Conversation) (sightings []Sighting, incidents []Incident) {
	calls := c.ToolCalls
	if !slices.ContainsFunc(calls, func(call checkpoint.ToolCall) bool { return call.Outcome == checkpoint.Failed }) {
		return nil, nil
	}
	h := newHistory(c)
	failed, _ := c.Trace()
	repeats := map[string]int{}
	for i, f := range failed {
		call := &calls[f.Call]
		f.Excerpt = failure.WithoutComplaints(f.Excerpt, h.passesPrint)
		symptoms := failure.Symptoms(f.Excerpt)
		if len(symptoms) == 0 && f.Kind == failure.Check {
			symptoms = []failure.Symptom{{Key: printedNothing, Sort: failure.Generic}}
		}
		if len(symptoms) == 0 {
			continue
		}
		identity := fmt.Sprint(call.ToolUseID, " ", f.Key, " ", int64(cmp.Or(call.Timestamp, c.Session.StartedAt)))
		if call.ToolUseID == "" || call.Timestamp == 0 {
			identity += c.SessionID
		}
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
		sighting := sightingOf(symptoms)
		sighting.Call, sighting.At = xxhash.Sum64String(identity)+uint64(repeats[identity]), incident.At
		sighting.IsCommand = call.IsCommand() && !isProbe(f)
		if incident.Pass != nil {
			sighting.Steps = incident.Pass.length()
		}
		sightings = append(sightings, sighting)
	}
	return sightings, incidents
}

var probeAnswers = []string{"No such file", "Is a directory", "[REDACTED:personal-file]"}

// isProbe reports whether a command only looked for a file, and did not find it or may not quote it.
func isProbe(f failure.FailedCall) bool {
	isInExcerpt := func(answer string) bool { return strings.Contains(f.Excerpt, answer) }
	return f.Kind == failure.Lookup && slices.ContainsFunc(probeAnswers, isInExcerpt)
}

// printedNothing is the symptom of a check that has only its exit code.
const printedNothing = "(it printed only its exit code)"

// weights say how well each sort of symptom tells one error from another.
var weights = map[failure.SymptomSort]int{failure.Message: 3, failure.TestDetail: 3, failure.TestName: 2, failure.Vague: 1}

func sightingOf(symptoms []failure.Symptom) (sighting Sighting) {
	most := 0
	for _, symptom := range symptoms {
		most = max(most, weights[symptom.Sort])
	}
	for i, symptom := range symptoms {
		sighting.Symptoms = append(sighting.Symptoms, symptom.Key)
		// A test logs before it fails, so its last words count.
		isLogged := symptom.Test != "" && i+1 < len(symptoms) && symptoms[i+1].Test == symptom.Test
		if weights[symptom.Sort] < most || isLogged {
			sighting.Lesser = append(sighting.Lesser, symptom.Key)
		}
	}
	sighting.IsGeneric = most == 0
	return sighting
}
