package view

import (
	"slices"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/summary"
)

func TestWorkIsGroupedWithinItsRepository(t *testing.T) {
	var rows []summary.Row
	for _, header := range []checkpoint.Header{
		{Repo: "acme/shop", Pipeline: "issue-7", PR: 1},
		{Repo: "Acme/Shop", Pipeline: "issue-7"},
		{Repo: "acme/site", Pipeline: "issue-7"},
		{Repo: "acme/site", PR: 1, Branch: "logo"},
		{Repo: "acme/site", Issue: 1, Branch: "logo"},
		{Repo: "acme/site", Branch: "main"},
		{},
	} {
		rows = append(rows, summary.Row{Summary: checkpoint.Summary{Header: header}})
	}
	var got []string
	for _, row := range ByWork(rows, time.UTC).Value {
		got = append(got, row.Group)
	}
	want := []string{"acme/shop #1", "acme/shop #1", "acme/site issue-7", "acme/site #1", "acme/site issue 1", "acme/site main", "(no branch)"}
	if !slices.Equal(got, want) {
		t.Errorf("the groups are %q", got)
	}
}
