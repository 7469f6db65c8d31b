// Package price turns tokens into dollars, and never guesses a price.
package price

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/yamlfile"
)

//go:embed prices.yaml
var shipped []byte

// rates are dollars per million tokens. A rate that nobody gave is NaN.
type rates [5]float64

var rateNames = []string{"input", "output", "cache_read", "cache_write", "cache_write_1h"}

// Table holds the prices of models. It is safe for concurrent use.
type Table struct {
	// Date is when the shipped prices were read at their source.
	Date   string
	models map[string]rates
}

// Load returns the shipped prices, extended by the user's file if path is set.
func Load(path string) (*Table, error) {
	table := &Table{models: map[string]rates{}}
	var err error
	table.Date, err = table.extend(shipped)
	if err != nil || path == "" {
		return table, err
	}
	content, err := disk.ReadText(path)
	if err != nil {
		return nil, fault.WithNext(fmt.Errorf("cannot read the prices: %w", err), "Check --prices, or prices in the settings.")
	}
	_, err = table.extend(content)
	if err != nil {
		return nil, fault.WithNext(fmt.Errorf("cannot use the prices in %s: %w", path, err),
			"Give dollars per million tokens, like this:\n"+
				"  models:\n    my-model: {input: 3, output: 15, cache_write: 3.75, cache_read: 0.30}")
	}
	return table, nil
}

// extend adds the models of a price file to the table, and returns the file's date.
func (t *Table) extend(content []byte) (date string, err error) {
	top, err := yamlfile.Parse(content)
	if err == nil {
		err = top.Only("date", "models")
	}
	if err != nil {
		return "", err
	}
	models, err := top.Section("models")
	if err != nil {
		return "", err
	}
	if len(models) == 0 {
		return "", errors.New("it lists no models")
	}
	seen := map[string]bool{}
	for _, model := range models {
		name := Canonical(model.Key)
		if seen[name] {
			return "", fmt.Errorf("line %d: %s is priced twice", model.Line, name)
		}
		seen[name] = true
		err := t.set(name, model)
		if err != nil {
			return "", err
		}
	}
	return top.Text("date")
}

// set stores one model's rates. For a model that is already priced, the rates that are not given stay as they were.
func (t *Table) set(name string, model yamlfile.Entry) error {
	given, err := model.Section()
	if err == nil {
		err = given.Only(rateNames...)
	}
	if err != nil {
		return err
	}
	merged, known := t.models[name]
	for i, rateName := range rateNames {
		if entry, found := given.Find(rateName); found {
			merged[i], err = entry.Number()
			if err != nil {
				return err
			}
		} else if !known {
			merged[i] = math.NaN()
		}
	}
	if slices.ContainsFunc(merged[:2], math.IsNaN) {
		return fmt.Errorf("line %d: %s needs %s", model.Line, model.Key, strings.Join(rateNames[:2], " and "))
	}
	t.models[name] = merged
	return nil
}

// Cost returns the price of one model's tokens in dollars. ok is false if a kind of token that was used has no known rate.
func (t *Table) Cost(usage checkpoint.ModelTokens) (dollars float64, ok bool) {
	modelRates, known := t.models[usage.Model]
	if !known {
		modelRates, known = t.models[Canonical(usage.Model)]
	}
	longLived := min(usage.CacheWrite1h, usage.CacheWrite)
	for i, count := range [...]int64{usage.Input, usage.Output, usage.CacheRead, usage.CacheWrite - longLived, longLived} {
		if count == 0 {
			continue
		}
		if !known || math.IsNaN(modelRates[i]) {
			return 0, false
		}
		dollars += float64(count) * modelRates[i]
	}
	return dollars / 1e6, true
}
