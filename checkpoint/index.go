package checkpoint

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Index is what could be read of a store's index.
type Index struct {
	// Summaries are in the order written, each id once.
	Summaries []Summary
	Rejected  []Rejected
}

// Rejected is a checkpoint or summary that could not be read.
type Rejected struct {
	// Name is its id, or its place in the index if it has none.
	Name   string
	Reason string
}

// ParseIndex reads index.json. One bad summary costs only itself.
func ParseIndex(data []byte) (Index, error) {
	var stored struct {
		SchemaVersion string           `json:"schemaVersion"`
		Checkpoints   []jsontext.Value `json:"checkpoints"`
	}
	err := Decode(data, &stored)
	if err := checkVersion(data, stored.SchemaVersion, err); err != nil {
		return Index{}, err
	}
	if stored.Checkpoints == nil {
		return Index{}, errors.New("it has no list of checkpoints")
	}
	summaries, problems := parseSummaries(stored.Checkpoints)
	index := Index{Summaries: summaries[:0]}
	seen := make(map[string]bool, len(summaries))
	for i, summary := range summaries {
		if problems[i] != nil {
			why := "its summary is unreadable: " + problems[i].Error()
			index.Rejected = append(index.Rejected, Rejected{summaryName(stored.Checkpoints[i], i), why})
		} else if !seen[summary.ID] {
			seen[summary.ID] = true
			index.Summaries = append(index.Summaries, summary)
		}
	}
	return index, nil
}

// parseSummaries uses every core, since nothing else can start until the index is read.
func parseSummaries(stored []jsontext.Value) ([]Summary, []error) {
	summaries, problems := make([]Summary, len(stored)), make([]error, len(stored))
	var parsing sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		parsing.Go(func() {
			for i := len(stored) * worker / workers; i < len(stored)*(worker+1)/workers; i++ {
				summaries[i], problems[i] = ParseSummary(stored[i])
			}
		})
	}
	parsing.Wait()
	return summaries, problems
}

// ParseSummary reads one entry of an index.
func ParseSummary(data []byte) (summary Summary, err error) {
	if err = explain(json.Unmarshal(data, &summary, lenient)); err == nil {
		err = summary.complete()
	}
	return summary, err
}

func summaryName(raw []byte, position int) string {
	var only struct {
		ID string `json:"id"`
	}
	if Decode(raw, &only) != nil || only.ID == "" {
		return fmt.Sprintf("entry %d of the index", position+1)
	}
	return fmt.Sprintf("%.40s", only.ID)
}
