package view

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// ReportOptions says what a page is about, and how much it holds.
type ReportOptions struct {
	Filter checkpoint.Filter
	// Now is in the zone of the page's dates.
	Now time.Time
	// Whole keeps every transcript whole, however large the page gets.
	Whole bool
}

// How many of each a page lists. It counts the rest.
const (
	mostCostLines   = 8
	mostFailures    = 40
	mostCommands    = 5
	mostSharedFiles = 30
	mostSharers     = 5
)

type page struct {
	List        *ask.CheckpointList
	Title, Made string
	Warnings    []string
	Zone        *time.Location
	Costs       []*cost.Report
	Runs        []summary.Run
	People      int
	Lanes       []summary.Lane
	Failures    part[failedRun]
	Shared      part[summary.SharedFile]
	// Anchors leads from any checkpoint to its run's transcript.
	Anchors     map[string]string
	Transcripts transcripts
	LeftOut     string

	Style        template.CSS
	Script       template.JS
	ScriptDigest string
}

// part is the start of a list, with the count of the rest.
type part[T any] struct {
	Shown []T
	More  int
}

func first[T any](items []T, most int) part[T] {
	return part[T]{items[:min(len(items), most)], max(len(items)-most, 0)}
}

type failedRun struct {
	*summary.Run
	LastWord string
	Errors   []string
	Commands part[session.Failure]
}

// RenderReport returns the page. All stored text is escaped, and the page's policy lets no other script run and nothing load.
func RenderReport(overview *ask.Overview, options ReportOptions) ([]byte, error) {
	p := newPage(overview, options)
	budget := transcriptBudget
	if options.Whole {
		budget = math.MaxInt
	}
	var err error
	p.Transcripts, p.LeftOut, err = fitTranscripts(p.Runs, budget)
	if err != nil {
		return nil, err
	}
	layout, err := template.New("page").Funcs(functions).Parse(pageHTML)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = layout.Execute(&html, p)
	return html.Bytes(), err
}

func newPage(overview *ask.Overview, options ReportOptions) *page {
	zone, runs, scriptDigest := options.Now.Location(), summary.Runs(overview.Rows), sha256.Sum256([]byte(pageJS))
	p := &page{
		List: overview.CheckpointList, Costs: overview.Costs, Zone: zone,
		Title: heading(&options.Filter, overview.Rows, zone), Made: options.Now.Format("2006-01-02 15:04 MST"),
		Runs: runs, Lanes: summary.Lanes(runs, zone), Anchors: map[string]string{},
		Failures: first(failedRuns(runs), mostFailures), Shared: first(summary.SharedFiles(runs), mostSharedFiles),
		Style: template.CSS(pageCSS), Script: template.JS(pageJS), ScriptDigest: base64.StdEncoding.EncodeToString(scriptDigest[:]),
	}
	slices.Reverse(p.Lanes)
	people := map[checkpoint.Label]bool{"": true}
	for _, run := range runs {
		people[run.Person] = true
		for _, row := range run.Rows {
			p.Anchors[row.ID] = run.LastID
		}
	}
	p.People = len(people) - 1
	for _, warning := range overview.Warnings {
		// The store's name may be a folder of this machine.
		p.Warnings = append(p.Warnings, strings.ReplaceAll(warning.Message, cmp.Or(overview.Store, "the store"), "the store"))
	}
	return p
}

// failedRuns lists the runs that ended badly or left something failing, newest first.
func failedRuns(runs []summary.Run) (failed []failedRun) {
	for i, unfixed := range slices.Backward(summary.Unfixed(runs)) {
		gist, _ := runs[i].LatestDigest()
		if runs[i].Unfinished() || len(unfixed)+len(gist.Errors) > 0 {
			failed = append(failed, failedRun{&runs[i], gist.LastWord, gist.Errors, first(session.ByUrgency(unfixed), mostCommands)})
		}
	}
	return failed
}

// costLines puts first what the reader would not want cut: the newest days, and otherwise the dearest. Phases keep their order.
func costLines(report *cost.Report) part[cost.Line] {
	lines := slices.Clone(InReadingOrder(report))
	if report.By[0] == "day" {
		slices.Reverse(lines)
	} else if report.By[0] != "phase" {
		slices.SortStableFunc(lines, func(a, b cost.Line) int { return cmp.Compare(b.Cost, a.Cost) })
	}
	return first(lines, mostCostLines)
}

var functions = template.FuncMap{
	"safe":    shareable,
	"label":   func(label checkpoint.Label) string { return shareable(string(label)) },
	"money":   Money,
	"priced":  PricedAs,
	"share":   Share,
	"lines":   costLines,
	"sharers": func(names []string) part[string] { return first(names, mostSharers) },
	"spent":   RunCost,
	"newestFirst": func(runs []summary.Run) []summary.Run {
		runs = slices.Clone(runs)
		slices.Reverse(runs)
		return runs
	},
	"period":  Period,
	"plural":  text.Plural,
	"took":    func(run summary.Run) string { return Took(&run) },
	"percent": func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
	"at": func(lane summary.Lane, at checkpoint.Time) string {
		return fmt.Sprintf("%.2f%%", 100*lane.Position(at))
	},
	"length": func(lane summary.Lane, run summary.Run) string {
		return fmt.Sprintf("%.2f%%", 100*(lane.Position(run.End)-lane.Position(run.Start)))
	},
}
