// Package report makes one self-contained HTML page about some checkpoints.
package report

import (
	"bytes"
	"cmp"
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
	"egg-checkpoint/internal/analysis/timeline"
	"egg-checkpoint/internal/base/human"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/question"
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

type page struct {
	List         *query.List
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
func Render(overview *question.Overview, filter checkpoint.Filter, now time.Time) ([]byte, error) {
	scriptDigest := sha256.Sum256([]byte(pageJS))
	p := page{
		List: overview.List, Title: cmp.Or(filter.String(), "All checkpoints"), Made: now.Format("2006-01-02 15:04 MST"), Zone: now.Location(), Costs: overview.Costs,
		Runs: timeline.Runs(overview.Rows), Transcripts: map[string][]conversation.Entry{}, Anchors: map[string]string{},
		Style: template.CSS(pageCSS), Script: template.JS(pageJS), ScriptDigest: base64.StdEncoding.EncodeToString(scriptDigest[:]),
	}
	if filter == (checkpoint.Filter{Pipeline: filter.Pipeline}) && filter.Pipeline != "" {
		p.Title = filter.Pipeline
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
