// Package cost goes from responses to dollars. It counts each token once, groups them and prices them, and never guesses a price.
package cost

import (
	"cmp"
	"math"
	"sync"
	"time"

	"egg-checkpoint/checkpoint"
)

// Prices holds the prices of models. It is safe for concurrent use.
type Prices struct {
	// Date is when the shipped list was published.
	Date string
	// own has the rates of the user's file, by canonical name.
	own map[string]ownRates
	// models has a *model for each id that was priced so far.
	models sync.Map
}

// model is all that is known of the price of one id.
type model struct {
	name string
	rows []row
	own  *ownRates
	// mode is set where the id names one.
	mode string
	// inRegion says that the id itself bears the premium of a region, and takesRegion that a response's Region does.
	inRegion, takesRegion bool
}

// LoadPrices returns the shipped prices, extended by the user's file if path is set.
func LoadPrices(path string) (*Prices, error) {
	table := &Prices{Date: shippedDates().made.In(time.UTC).Format(time.DateOnly)}
	if path == "" {
		return table, nil
	}
	var err error
	table.own, err = readFile(path)
	if err != nil {
		return nil, err
	}
	return table, nil
}

// HasOwn reports whether the user has given prices, which an agent's own figures know nothing of.
func (t *Prices) HasOwn() bool { return len(t.own) > 0 }

// WithoutOwn returns the shipped prices.
func (t *Prices) WithoutOwn() *Prices { return &Prices{Date: t.Date} }

func (t *Prices) model(id string) *model {
	remembered, _ := t.models.Load(id)
	if m, found := remembered.(*model); found {
		return m
	}
	m := &model{name: CanonicalModel(id)}
	m.rows = rowsOf(m.name)
	if _, isOwn := t.own[m.name]; len(m.rows) == 0 && !isOwn {
		m.name, m.mode = splitMode(m.name)
		m.rows = rowsOf(m.name)
	}
	m.inRegion, m.takesRegion = isRegionalID(id) && (isClaudeFrom(m.name, 4, 5) || isOpenAI(m.name)), isClaudeFrom(m.name, 4, 6)
	if own, given := t.own[m.name]; given {
		m.own, m.inRegion = &own, m.inRegion && !own.regional
	}
	t.models.Store(id, m)
	return m
}

// ratesOn returns the model's rates on some terms, and the premium on those for tokens.
func (m *model) ratesOn(terms Terms) (_ rates, premium float64) {
	premium, terms.Mode = 1, cmp.Or(m.mode, checkpoint.ModeOf(terms.Mode))
	if m.inRegion || m.takesRegion && terms.Region == "us" {
		premium = regionPremium
	}
	if fast, known := fastPremiums[m.name]; known && terms.Mode == checkpoint.FastMode {
		premium, terms.Mode = premium*fast, ""
	}
	if terms.Date == 0 {
		terms.Date = checkpoint.At(time.Now())
	}
	shipped, isShipped := shippedRates(m.rows, terms)
	if isOpenAI(m.name) && math.IsNaN(shipped[webSearchRate]) {
		shipped[webSearchRate] = openAIWebSearches
	}
	switch {
	case isShipped && m.own != nil:
		standard, _ := rowFor(m.rows, Terms{Date: terms.Date})
		return m.own.over(shipped, standard.rates), premium
	case isShipped:
		return shipped, premium
	case m.own != nil && (terms.Mode == "" || len(m.rows) == 0):
		return m.own.rates, premium
	}
	return noRates(), premium
}

func noRates() (none rates) {
	for i := range none {
		none[i] = math.NaN()
	}
	return none
}

// Cost returns the price of a use in dollars. ok is false if something that was used has no known rate.
func (t *Prices) Cost(use *Use) (dollars float64, ok bool) {
	modelRates, premium := t.model(use.Model).ratesOn(use.Terms)
	longLived := min(use.CacheWrite1h, use.CacheWrite)
	for i, count := range [...]int64{use.Input, use.Output, use.CacheRead, use.CacheWrite - longLived, longLived} {
		if count != 0 {
			dollars += float64(count) * modelRates[i] * premium / 1e6
		}
	}
	if use.WebSearches != 0 {
		dollars += float64(use.WebSearches) * modelRates[webSearchRate] / 1e3
	}
	if math.IsNaN(dollars) {
		return 0, false
	}
	return dollars, true
}
