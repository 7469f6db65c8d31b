// Package report makes one self-contained HTML page about some checkpoints.
package report

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/analysis/cost"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/price"
	"egg-checkpoint/internal/analysis/timeline"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/ui/text"
	"egg-checkpoint/output"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// Facts are what a page shows. List carries the warnings of both questions.
type Facts struct {
	List   *query.List
	filter checkpoint.Filter
	costs  []*cost.Report
}

// Gather asks for the checkpoints and for their spend.
func Gather(ctx context.Context, from query.Answerer, filter checkpoint.Filter, limit int, prices *price.Table) (*Facts, error) {
	list, err := from.List(ctx, query.ListRequest{Filter: filter, Limit: limit, Include: query.Include{Digest: true, Transcript: true}})
	if err != nil {
		return nil, err
	}
	spending, err := from.Spend(ctx, query.SpendRequest{Filter: filter, Limit: limit, By: []string{"phase", "role", "model"}})
	if err != nil {
		return nil, err
	}
	facts := &Facts{List: list, filter: filter}
	for _, dimension := range spending.By {
		narrower := query.Spending{Spend: spending.Only(dimension), Meta: spending.Meta}
		facts.costs = append(facts.costs, narrower.Price(&filter, prices))
		for _, warning := range narrower.Warnings {
			if !list.Has(warning.Kind) {
				list.Warnings = append(list.Warnings, warning)
			}
		}
	}
	return facts, nil
}

type page struct {
	*Facts
	Title, Made  string
	Zone         *time.Location
	Costs        []*cost.Report
	Runs         []timeline.Run
	Lanes        []timeline.Lane
	Failures     []failedRun
	Shared       []timeline.SharedFile
	Transcripts  map[string][]conversation.Entry
	Style        template.CSS
	Script       template.JS
	ScriptDigest string
	// Anchors leads from any checkpoint to its run's transcript.
	Anchors map[string]string
}

type failedRun struct {
	timeline.Run
	LastWord string
	Errors   []string
	Commands []digest.Failure
}

// Render returns the page. All stored text is escaped, and the page's policy lets no other script run and nothing load.
func (f *Facts) Render(now time.Time) ([]byte, error) {
	scriptDigest := sha256.Sum256([]byte(pageJS))
	p := page{
		Facts: f, Title: cmp.Or(f.filter.String(), "All checkpoints"), Made: now.Format("2006-01-02 15:04 MST"), Zone: now.Location(), Costs: f.costs,
		Runs: timeline.Runs(f.List.Rows), Transcripts: map[string][]conversation.Entry{}, Anchors: map[string]string{},
		Style: template.CSS(pageCSS), Script: template.JS(pageJS), ScriptDigest: base64.StdEncoding.EncodeToString(scriptDigest[:]),
	}
	if f.filter == (checkpoint.Filter{Pipeline: f.filter.Pipeline}) && f.filter.Pipeline != "" {
		p.Title = f.filter.Pipeline
	}
	p.Lanes, p.Shared = timeline.Lanes(p.Runs), timeline.SharedFiles(p.Runs)
	for i, unfixed := range timeline.Unfixed(p.Runs) {
		run := p.Runs[i]
		if gist, _ := run.Gist(); run.Unfinished() || len(unfixed)+len(gist.Errors) > 0 {
			p.Failures = append(p.Failures, failedRun{run, gist.LastWord, gist.Errors, unfixed})
		}
		for _, row := range run.Rows {
			if p.Anchors[row.ID] = run.LastID; row.Transcript != nil {
				p.Transcripts[run.LastID] = safeEntries(row.Transcript)
			}
		}
	}
	layout, err := template.New("page").Funcs(functions).Parse(pageHTML)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = layout.Execute(&html, p)
	return html.Bytes(), err
}

// safeEntries spells out the characters that would reorder or hide text in a browser too.
func safeEntries(entries []conversation.Entry) []conversation.Entry {
	entries = slices.Clone(entries)
	for i, e := range entries {
		entries[i].Role, entries[i].Tool, entries[i].Subject, entries[i].Text = output.Safe(e.Role), output.Safe(e.Tool), output.SafeLines(e.Subject), output.SafeLines(e.Text)
	}
	return entries
}

var functions = template.FuncMap{
	"safe":    output.SafeLines,
	"label":   func(label checkpoint.Label) string { return output.Safe(string(label)) },
	"money":   text.Money,
	"priced":  text.PricedAs,
	"share":   text.Share,
	"lines":   text.InReadingOrder,
	"period":  text.Period,
	"plural":  human.Plural,
	"took":    func(run timeline.Run) string { return text.Took(&run) },
	"percent": func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
	"at": func(lane timeline.Lane, at checkpoint.Time) string {
		return fmt.Sprintf("%.2f%%", 100*lane.Position(at))
	},
	"length": func(lane timeline.Lane, run timeline.Run) string {
		return fmt.Sprintf("%.2f%%", 100*(lane.Position(run.End)-lane.Position(run.Start)))
	},
}
