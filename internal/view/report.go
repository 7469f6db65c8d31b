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
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/review"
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
	// Whole keeps every run and its whole transcript, however large the page gets.
	Whole bool
}

// pageBudget keeps a page under 10 MB, which mail and chat programs accept.
const pageBudget = 9_500_000

// A page has so many items of a list at most, and counts the rest. It shows the first few until the reader asks for all.
const mostListed, pullsUnfolded, runsUnfolded = 2000, 10, 20

type page struct {
	*ask.Overview
	Title, Made string
	Chart       *chart
	// Alerts say that something is missing, and Remarks how to read the figures.
	Alerts, Remarks []string
	Runs, People    int
	Merged, Passed  int
	InPulls         cost.Dollars
	// AnyWithoutGit says that some verdict comes from the store alone.
	AnyPeople, AnyMergeKnown, AnyWithoutGit, SeveralRepos bool
	Lanes                                                 []lane
	MoreRuns                                              int
	// Anchors leads from a session or any of its checkpoints to the id of its run on the timeline.
	Anchors     map[string]string
	Transcripts map[string]template.HTML
	LeftOut     string

	Style        template.CSS
	Script       template.JS
	ScriptDigest string
}

type lane struct {
	summary.Lane
	Name   string
	Axis   []string
	Folded bool
}

// part is the start of a list, with the count of the rest.
type part struct {
	Shown any
	More  int
}

// RenderReport returns the page. All stored text is escaped, and the page's policy lets no other script run and nothing load.
// The lists may take half of the page's bytes, and transcripts get the rest.
func RenderReport(overview *ask.Overview, options ReportOptions) ([]byte, error) {
	runs := summary.Runs(overview.Rows)
	p, budget, most := newPage(overview, runs, options), pageBudget, mostListed
	if options.Whole {
		budget, most = math.MaxInt, math.MaxInt
	}
	for ; ; most /= 2 {
		shown := runs[max(len(runs)-most, 0):]
		p.setTimeline(shown, options.Now.Location())
		html, err := p.render(most, options.Now.Location())
		if err != nil {
			return nil, err
		} else if len(html) < budget/2 || most == 0 {
			const roomToSayWhatIsCut = 1000
			p.Transcripts, p.LeftOut = fitTranscripts(shown, budget-len(html)-roomToSayWhatIsCut)
			return p.render(most, options.Now.Location())
		}
	}
}

func newPage(overview *ask.Overview, runs []summary.Run, options ReportOptions) *page {
	scriptDigest := sha256.Sum256([]byte(pageJS))
	p := &page{
		Overview: overview, Chart: newChart(overview.Spend), Runs: len(runs),
		Title: heading(&options.Filter, overview.Rows, options.Now.Location()), Made: options.Now.Format("2 January 2006, 15:04 MST"),
		Style: template.CSS(pageCSS), Script: template.JS(pageJS), ScriptDigest: base64.StdEncoding.EncodeToString(scriptDigest[:]),
	}
	people := map[string]bool{"": true}
	for _, run := range runs {
		people[checkpoint.PersonID(run.Person)] = true
	}
	p.People = len(people) - 1
	for _, row := range overview.Pulls {
		p.AnyMergeKnown = p.AnyMergeKnown || row.MergeIsKnown
		p.SeveralRepos = p.SeveralRepos || row.Repo != overview.Pulls[0].Repo
		p.InPulls += row.Cost.Cost
		if row.Merged {
			p.Merged++
		}
		if row.Review == nil {
			continue
		}
		p.AnyPeople, p.AnyWithoutGit = p.AnyPeople || len(row.Review.People) > 0, p.AnyWithoutGit || row.Caveat != ""
		if row.Review.Tests == review.Passed {
			p.Passed++
		}
	}
	for _, warning := range overview.Warnings {
		// The store's name may be a folder of this machine.
		message := strings.ReplaceAll(warning.Message, cmp.Or(overview.Store, "the store"), "the store")
		if warning.Kind == ask.Approximate || warning.Kind == ask.Note {
			p.Remarks = append(p.Remarks, sentence(message))
		} else {
			p.Alerts = append(p.Alerts, sentence(message))
		}
	}
	spendNotes(overview.Spend, func(format string, args ...any) { p.Remarks = append(p.Remarks, fmt.Sprintf(format, args...)) })
	return p
}

func sentence(clause string) string {
	first, size := utf8.DecodeRuneInString(clause)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(clause[size:], ".") + "."
}

// setTimeline puts the newest lane first.
func (p *page) setTimeline(runs []summary.Run, zone *time.Location) {
	p.Lanes, p.Anchors, p.MoreRuns = nil, map[string]string{}, p.Runs-len(runs)
	above := 0
	for _, l := range slices.Backward(summary.Lanes(runs, zone)) {
		name, axis := l.Start.In(zone).Format("Monday 2 January 2006"), timeAxis(&l, zone)
		p.Lanes = append(p.Lanes, lane{l, name, axis, above >= runsUnfolded})
		above += len(l.Runs)
	}
	for _, run := range runs {
		p.Anchors[run.Session] = run.LastID
		for _, row := range run.Rows {
			p.Anchors[row.ID] = run.LastID
		}
	}
}

// shortVerdicts fit a column. verdictWords has each in full.
var shortVerdicts = map[review.Kind]string{
	review.Passed: "Passed", review.Failed: "Failing", review.Stale: "Last edit untested", review.NotRun: "Not run",
	review.Unknown: "Cannot tell", review.NotNeeded: "Not needed",
}

// render lists so many items of each list at most.
func (p *page) render(most int, zone *time.Location) ([]byte, error) {
	layout, err := template.New("page").Funcs(template.FuncMap{
		// The template has lists of many types, and texts as strings and as labels.
		"first": func(list any) part {
			items := reflect.ValueOf(list)
			return part{items.Slice(0, min(items.Len(), most)).Interface(), max(items.Len()-most, 0)}
		},
		"safe":      func(stored any) string { return clip(fmt.Sprint(stored), 600) },
		"date":      func(at checkpoint.Time, layout string) string { return at.In(zone).Format(layout) },
		"percent":   func(share float64) string { return strconv.FormatFloat(share, 'f', 2, 64) },
		"place":     func(l lane, at checkpoint.Time) string { return strconv.FormatFloat(100*l.Position(at), 'f', 2, 64) },
		"verdict":   func(kind review.Kind) string { return shortVerdicts[kind] },
		"inFull":    func(kind review.Kind) string { return verdictWords[kind] },
		"isFolded":  func(place int) bool { return place >= pullsUnfolded },
		"took":      func(run summary.Run) string { return Took(&run) },
		"sentence":  sentence,
		"money":     text.Money[cost.Dollars],
		"priced":    PricedAs,
		"share":     Share,
		"spent":     RunCost,
		"count":     text.Count[int],
		"plural":    text.Plural,
		"people":    somePeople,
		"person":    checkpoint.PersonName,
		"role":      knownRole,
		"sha":       shortSHA,
		"inOneLine": inOneLine,
	}).Parse(pageHTML)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = layout.Execute(&html, p)
	return html.Bytes(), err
}
