package layout

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
)

// A store on a git branch has a folder of hints, which make reading and writing cheap. Nothing is wrong without them.
// Its name sorts before the checkpoints', as gitobjects.NewFile.Alias needs.
const (
	HintsFolder = ".egg-checkpoint"
	// RecentPath holds a Recent.
	RecentPath = HintsFolder + "/recent"
	// LatestFolder has a second path for the newest checkpoint of each recent session. Git stores and sends
	// a file as a difference only from one at the same path.
	LatestFolder = HintsFolder + "/latest/"
)

// The most summaries that a Recent holds, and the most bytes of one that are read.
const (
	MostRecent    = 256
	MaxRecentSize = 4 << 20
)

// Recent says what the last writes added to the index, so that whoever knows an earlier index need not read the new one.
// Indexes are named by their git objects, so it does not apply once something else has changed the index.
type Recent struct {
	Version int           `json:"version"`
	Steps   []RecentWrite `json:"steps"`
	// Index is what the last step made, and Updated is its time.
	Index   string          `json:"index"`
	Updated checkpoint.Time `json:"last_updated"`
}

// RecentWrite is one write: the index that it found, and the summaries that it put at its end.
type RecentWrite struct {
	From      string           `json:"from"`
	Summaries []jsontext.Value `json:"summaries"`
}

const recentVersion = 1

// ParseRecent reads the steps that led to an index. It returns none for a file that is damaged, or is about another index.
func ParseRecent(data []byte, index string) Recent {
	var recent Recent
	if checkpoint.Decode(data, &recent) != nil || recent.Version != recentVersion || recent.Index != index {
		return Recent{}
	}
	return recent
}

// Since returns the summaries that were added after an earlier index, if the steps reach back to it.
func (r Recent) Since(index string) (summaries []jsontext.Value, known bool) {
	first := slices.IndexFunc(r.Steps, func(step RecentWrite) bool { return step.From == index })
	if first < 0 {
		return nil, false
	}
	for _, step := range r.Steps[first:] {
		summaries = append(summaries, step.Summaries...)
	}
	return summaries, true
}

// After returns the record with one more step, which made index, and without the oldest ones that no longer fit.
func (r Recent) After(step RecentWrite, index string, updated checkpoint.Time) Recent {
	steps := slices.Clip(r.Steps)
	if step.From != "" {
		steps = append(steps, step)
	}
	first := len(steps)
	for count := 0; first > 0 && count+max(1, len(steps[first-1].Summaries)) <= MostRecent; first-- {
		count += max(1, len(steps[first-1].Summaries))
	}
	return Recent{recentVersion, steps[first:], index, updated}
}

// Sessions returns the ids of the sessions that the steps added to.
func (r Recent) Sessions() (ids []string) {
	for _, step := range r.Steps {
		for _, stored := range step.Summaries {
			summary, _ := checkpoint.ParseSummary(stored)
			ids = append(ids, summary.SessionID)
		}
	}
	return ids
}

// Encode returns the file's content.
func (r Recent) Encode() ([]byte, error) { return json.Marshal(r, verbatim) }
