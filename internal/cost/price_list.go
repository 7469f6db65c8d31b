package cost

import (
	_ "embed"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"egg-checkpoint/checkpoint"
)

// The shipped prices are two tables of the same columns, which their headers explain. A model is looked up in the text
// when it is first needed, since parsing all of them would take longer than most commands do.
var (
	//go:embed listed.tsv
	listed string
	//go:embed added.tsv
	added string
)

// rates are dollars per million tokens, and last per thousand web searches. A rate that nobody gave is NaN.
type rates [6]float64

var rateNames = []string{"input", "output", "cache_read", "cache_write", "cache_write_1h", "web_search"}

const webSearchRate = 5

// row is one line of the shipped prices.
type row struct {
	from       checkpoint.Time
	mode       string
	promptOver int64
	rates
}

const (
	blank     = "-"
	aliasMark = "="
)

func parseDate(text string) checkpoint.Time {
	day, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return 0
	}
	return checkpoint.At(day)
}

// parseRow reads the cells that follow a model's name.
func parseRow(cells []string) row {
	r := row{from: parseDate(cells[0]), mode: checkpoint.ModeOf(strings.TrimPrefix(cells[1], blank))}
	r.promptOver, _ = strconv.ParseInt(cells[2], 10, 64)
	for i, cell := range cells[3:] {
		rate, err := strconv.ParseFloat(cell, 64)
		if err != nil {
			rate = math.NaN()
		}
		r.rates[i] = rate
	}
	return r
}

// shippedRows returns the rows of the model with exactly this name or alias.
func shippedRows(name string) (rows []row) {
	if strings.ContainsAny(name, "\t\n#") {
		return nil
	}
	for _, text := range []string{listed, added} {
		for _, from := range strings.Split(text, "\n"+name+"\t")[1:] {
			line, _, _ := strings.Cut(from, "\n")
			cells := strings.Fields(line)
			if cells[0] == aliasMark {
				return shippedRows(cells[1])
			}
			rows = append(rows, parseRow(cells))
		}
	}
	return rows
}

// rowFor returns the row that holds on some terms: of the mode's latest change, the one for the longest prompt that applies.
// Of two such rows the later wins, so an added one corrects the list.
func rowFor(rows []row, terms Terms) (best row, found bool) {
	for _, r := range rows {
		applies := r.mode == terms.Mode && r.from <= terms.Date && r.promptOver <= terms.PromptOver
		if applies && (r.from > best.from || r.from == best.from && r.promptOver >= best.promptOver) {
			best, found = r, true
		}
	}
	return best, found
}

// shippedRates returns the rates that hold on some terms. A list names a mode only some time after it began,
// so before its first row a mode costs the same multiple of the standard rates as in that row.
func shippedRates(rows []row, terms Terms) (_ rates, found bool) {
	if holding, found := rowFor(rows, terms); found {
		return holding.rates, true
	}
	first := slices.IndexFunc(rows, func(r row) bool { return r.mode == terms.Mode })
	standard, found := rowFor(rows, Terms{Date: terms.Date})
	if first < 0 || !found {
		return rates{}, false
	}
	terms.Date = rows[first].from
	later, _ := rowFor(rows, terms)
	laterStandard, _ := rowFor(rows, Terms{Date: terms.Date})
	return standard.over(later.rates, laterStandard.rates), true
}

// over puts these standard rates in the place of others. Where some rates are a multiple of those others,
// as for a long prompt, these are multiplied alike.
func (r rates) over(multiples, others rates) rates {
	for i, rate := range r {
		switch {
		case math.IsNaN(rate):
		case others[i] > 0:
			multiples[i] = rate * (multiples[i] / others[i])
		default:
			multiples[i] = rate
		}
	}
	return multiples
}

// listDates are when the list was made, and the first instant and each date on which a price changed, in order.
type listDates struct {
	made    checkpoint.Time
	changes []checkpoint.Time
}

var shippedDates = sync.OnceValue(func() listDates {
	_, made, _ := strings.Cut(listed, "# Published ")
	dates := listDates{made: parseDate(made[:len(time.DateOnly)]), changes: []checkpoint.Time{1}}
	for _, text := range []string{listed, added} {
		for line := range strings.Lines(text) {
			_, cells, _ := strings.Cut(line, "\t")
			if strings.HasPrefix(cells, "2") {
				dates.changes = append(dates.changes, parseDate(cells[:len(time.DateOnly)]))
			}
		}
	}
	slices.Sort(dates.changes)
	dates.changes = slices.Compact(dates.changes)
	return dates
})
