package demo

import (
	"bytes"
	"testing"

	"egg-checkpoint/checkpoint"
)

// The manual quotes the demo's ids and figures, so it must be the same in every run.
func TestTheDemoIsAWholeStoreAndAlwaysTheSame(t *testing.T) {
	files, err := Files()
	if err != nil {
		t.Fatal(err)
	}
	again, _ := Files()
	for path, file := range files {
		if other := again[path]; other == nil || !bytes.Equal(file.Data, other.Data) {
			t.Errorf("%s differs between two runs", path)
		}
	}
	index, err := checkpoint.ParseIndex(files[checkpoint.IndexPath].Data)
	if err != nil || len(index.Rejected) > 0 || len(index.Summaries) != len(files)-1 {
		t.Fatalf("the index does not list the %d checkpoints: %+v, %v", len(files)-1, index, err)
	}
	for _, summary := range index.Summaries {
		if files[checkpoint.Path(summary.ID)] == nil {
			t.Errorf("%s has no file", summary.ID)
		}
	}
}
