package publish

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/store/forget"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
)

// Forget implements forget.Store. On a branch, one commit takes the place of the whole history, since every earlier index has the titles.
func (s *Store) Forget(ctx context.Context, runs forget.Runs, at checkpoint.Time) (outcome forget.Outcome, err error) {
	f := &forgetting{runs: runs, at: at, verdicts: map[source.Ref]verdict{}}
	err = s.update(ctx, func(from source.Source, raw source.Raw) (change, error) {
		planned, err := f.plan(ctx, from, raw)
		// A push that arrived but was reported as failed leaves nothing for the next plan.
		outcome.Replaced = max(outcome.Replaced, len(planned.files)+len(planned.removed))
		return planned, err
	})
	if _, refused := errors.AsType[*gitobjects.Refusal](err); refused {
		err = fault.WithNext(err, "Allow a forced push to the branch %s, and run this again.", checkpoint.Branch)
	}
	if err != nil {
		return forget.Outcome{}, err
	}
	outcome.Remains, err = s.erase(ctx)
	return outcome, err
}

// forgetting remembers what it found in each file, so that planning again after a lost race is quick enough to win the next.
type forgetting struct {
	runs     forget.Runs
	at       checkpoint.Time
	verdicts map[source.Ref]verdict
}

// verdict is what becomes of one file. The zero value leaves it alone.
type verdict struct {
	marker *forget.Marker
	// isMarker says that the file is the marker already.
	isMarker bool
	remove   bool
}

func (f *forgetting) plan(ctx context.Context, from source.Source, raw source.Raw) (planned change, err error) {
	if raw.Head == "" {
		return planned, nil
	}
	index, err := openForAdding(raw)
	if err != nil {
		return planned, err
	}
	listed, suspects := f.suspects(index, raw.Files)
	unread := slices.DeleteFunc(slices.Clone(suspects), func(file source.Ref) bool {
		_, judged := f.verdicts[file]
		return judged
	})
	err = from.Read(ctx, unread, false, func(item source.Item) (err error) {
		f.verdicts[item.Ref], err = f.judge(item, listed[item.ID])
		return err
	})
	if err != nil {
		return planned, err
	}
	summaries := map[string]checkpoint.Summary{}
	for _, file := range suspects {
		v := f.verdicts[file]
		switch {
		case v.remove:
			planned.removed = append(planned.removed, file.ID)
		case v.marker != nil && (!v.isMarker || listed[file.ID].ID != "" && listed[file.ID] != v.marker.Summary):
			summaries[file.ID] = v.marker.Summary
			planned.files = append(planned.files, checkpointFile{file.ID, v.marker.Summary.SessionID, given(v.marker.Content)})
		}
	}
	count := len(planned.files) + len(planned.removed)
	if count == 0 {
		return planned, nil
	}
	planned.message, planned.erases, planned.updated = "Forget "+human.Plural(count, "checkpoint"), true, checkpoint.At(time.Now())
	planned.index, err = index.Replacing(summaries, planned.updated)
	return planned, err
}

// suspects returns the summaries of the runs' sessions, and the files that may be theirs. Those include
// every file that no readable summary describes, and a Ref without a Version for a summary that has no file.
func (f *forgetting) suspects(index *layout.Outline, files []source.Ref) (listed map[string]checkpoint.Summary, suspects []source.Ref) {
	listed = map[string]checkpoint.Summary{}
	cleared, hasFile := map[string]bool{}, map[string]bool{}
	for summary := range index.Mentioning("") {
		if len(f.runs[summary.SessionID]) > 0 {
			listed[summary.ID] = summary
		} else {
			cleared[summary.ID] = true
		}
	}
	for _, file := range files {
		if listed[file.ID].ID != "" || !cleared[file.ID] {
			suspects, hasFile[file.ID] = append(suspects, file), true
		}
	}
	for id := range listed {
		if !hasFile[id] {
			suspects = append(suspects, source.Ref{ID: id})
		}
	}
	return listed, suspects
}

// judge takes a file that has no summary by its own word. If it is damaged too, it goes when it names one of the sessions.
func (f *forgetting) judge(item source.Item, summary checkpoint.Summary) (verdict, error) {
	if summary.ID == "" {
		c, unreadable := item.Parse()
		if unreadable == nil {
			summary = c.Summarize()
		}
	}
	if summary.ID == "" {
		return verdict{remove: f.runs.MayBeIn(item.Data)}, nil
	}
	marker, err := f.runs.Marker(summary, item.Data, f.at)
	return verdict{marker: marker, isMarker: marker != nil && bytes.Equal(marker.Content, item.Data)}, err
}

// admit returns the additions with a marker in the place of each that belongs to a forgotten run.
// A marker counts only within its repository, so that one tenant's choice of session ids neither tells nor costs another anything.
func admit(index *layout.Outline, additions []Addition) ([]Addition, error) {
	markers := map[string][]checkpoint.Summary{}
	for summary := range index.Mentioning(`"forgotten_at"`) {
		markers[summary.SessionID] = append(markers[summary.SessionID], summary)
	}
	for _, addition := range additions {
		if summary := addition.Summary; summary.IsMarker() {
			markers[summary.SessionID] = append(markers[summary.SessionID], summary)
		}
	}
	admitted := slices.Clone(additions)
	for i, addition := range additions {
		isHidden := func(marker checkpoint.Summary) bool {
			repo := addition.Summary.Repo
			return !addition.Scope.Sees(marker.Repo) || marker.Repo != "" && repo != "" && !strings.EqualFold(string(marker.Repo), string(repo))
		}
		marker, err := forget.Admit(slices.DeleteFunc(slices.Clone(markers[addition.Summary.SessionID]), isHidden), addition.Content)
		if err != nil {
			return nil, err
		}
		if marker != nil {
			admitted[i].Summary, admitted[i].Content = marker.Summary, given(marker.Content)
		}
	}
	return admitted, nil
}
