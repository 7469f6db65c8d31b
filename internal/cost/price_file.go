package cost

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
)

// ownRates are the standard rates that a user's file gives one model.
type ownRates struct {
	rates
	// regional says that the file named the model by a regional id, so its rates hold that premium already.
	regional bool
}

func readFile(path string) (map[string]ownRates, error) {
	content, err := disk.ReadText(path)
	if err != nil {
		return nil, fault.WithNext(fmt.Errorf("cannot read the prices: %w", err), "Check --prices, or prices in the settings.")
	}
	own, err := parseFile(content)
	if err != nil {
		return nil, fault.WithNext(fmt.Errorf("cannot use the prices in %s: %w", path, err),
			"Give dollars per million tokens, like this:\n"+
				"  models:\n    my-model: {input: 3, output: 15, cache_write: 3.75, cache_read: 0.30}")
	}
	return own, nil
}

func parseFile(content []byte) (map[string]ownRates, error) {
	top, err := disk.ParseYAML(content)
	if err == nil {
		err = top.Only("date", "models")
	}
	if err != nil {
		return nil, err
	}
	models, err := top.Section("models")
	if err != nil {
		return nil, err
	}
	if len(models) == 0 {
		return nil, errors.New("it lists no models")
	}
	own := map[string]ownRates{}
	for _, model := range models {
		name := CanonicalModel(model.Key)
		if _, seen := own[name]; seen {
			return nil, fmt.Errorf("line %d: %s is priced twice", model.Line, name)
		}
		given, err := parseRates(model)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(given[:2], math.IsNaN) && len(rowsOf(name)) == 0 {
			return nil, fmt.Errorf("line %d: %s needs %s", model.Line, model.Key, strings.Join(rateNames[:2], " and "))
		}
		own[name] = ownRates{given, isRegionalID(model.Key)}
	}
	return own, nil
}

func parseRates(model disk.YAMLEntry) (rates, error) {
	given := noRates()
	section, err := model.Section()
	if err == nil {
		err = section.Only(rateNames...)
	}
	for i, name := range rateNames {
		if entry, found := section.Find(name); found && err == nil {
			given[i], err = entry.Number()
		}
	}
	return given, err
}
