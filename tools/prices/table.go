package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/internal/cost"
)

// makers are the providers whose prices are shipped. Where two list a model, the first one's price is taken.
var makers = []string{"anthropic", "openai", "google", "x-ai", "mistral", "moonshotai", "zai", "minimax", "meta", "github-copilot"}

// notForAgents matches models that write no code, and open ones, whose price depends on who runs them.
var notForAgents = regexp.MustCompile(
	`embed|tts|whisper|image|audio|realtime|transcribe|moderation|voice|voxtral|ocr|live|^ft:|\.ft-|:free|gpt-oss|gemma|` +
		`^(text-)?(ada|babbage|curie|davinci)`)

// columns has, for each rate of a row, the list's keys to try. The list bills as input what has no rate of its own.
var columns = [][]string{
	{"input_mtok"}, {"output_mtok"}, {"cache_read_mtok", "input_mtok"}, {"cache_write_mtok", "input_mtok"},
	{"cache_write_1h_mtok", "cache_write_mtok", "input_mtok"}, {"web_searches_kcount"},
}

// tableOf returns the lines of the shipped list, by name.
func tableOf(providers []provider) (string, error) {
	lines, aliases := map[string]string{}, map[string]string{}
	for _, maker := range makers {
		at := slices.IndexFunc(providers, func(p provider) bool { return p.ID == maker })
		if at < 0 {
			return "", fmt.Errorf("the list has no provider %s", maker)
		}
		for _, m := range providers[at].Models {
			name := cost.CanonicalModel(m.ID)
			if lines[name]+aliases[name] != "" || !isWanted(m) {
				continue
			}
			rows, err := rowsOf(name, m)
			if err != nil {
				return "", err
			}
			lines[name] = rows
			for _, alias := range aliasesOf(name, m) {
				aliases[alias] = cmp.Or(aliases[alias], name)
			}
		}
	}
	for alias, name := range aliases {
		lines[alias] = cmp.Or(lines[alias], alias+"\t=\t"+name+"\n")
	}
	var table strings.Builder
	for _, name := range slices.Sorted(maps.Keys(lines)) {
		table.WriteString(lines[name])
	}
	return table.String(), nil
}

// isWanted also leaves out a model whose price changes with the hour, since sums keep only the day.
func isWanted(m model) bool {
	_, writes := m.Prices[0].Prices["output_mtok"]
	hourly := slices.ContainsFunc(m.Prices, func(p period) bool { return p.Constraint.Type == "time_of_date" })
	return writes && !hourly && !notForAgents.MatchString(m.ID)
}

// aliasesOf leaves out the names that move from model to model, and Claude's, which cost.CanonicalModel reduces.
func aliasesOf(name string, m model) (aliases []string) {
	for _, alias := range m.Match.names() {
		alias = strings.ToLower(alias)
		moves := strings.HasSuffix(alias, "-latest") && !strings.HasPrefix(alias, name+"-")
		if alias != name && !moves && !strings.Contains(name, "claude") {
			aliases = append(aliases, alias)
		}
	}
	return aliases
}

func rowsOf(name string, m model) (string, error) {
	all := slices.Clone(m.Prices)
	for _, variant := range m.Variants {
		if variant.When.ServiceTier != "" && len(variant.Prices) > 0 {
			all = append(all, overStandard(variant, m.Prices))
		}
	}
	var rows strings.Builder
	for _, p := range all {
		for _, over := range tiersOf(p) {
			steps := cost.PromptSteps()
			if over != 0 && !slices.Contains(steps[:], over) {
				return "", fmt.Errorf("%s costs more above %d tokens: add that to price.PromptSteps", name, over)
			}
			rows.WriteString(strings.Join(cellsOf(name, p, over), "\t") + "\n")
		}
	}
	return rows.String(), nil
}

// overStandard completes a variant with the standard rates of its first day.
func overStandard(variant period, standard periods) period {
	var complete map[string]rate
	for _, p := range standard {
		if p.Constraint.StartDate <= variant.Constraint.StartDate {
			complete = maps.Clone(p.Prices)
		}
	}
	maps.Copy(complete, variant.Prices)
	variant.Prices = complete
	return variant
}

// tiersOf returns 0, and each size of prompt above which some rate changes.
func tiersOf(p period) []int64 {
	starts := []int64{0}
	for _, r := range p.Prices {
		for _, tier := range r.Tiers {
			starts = append(starts, tier.Start)
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

func cellsOf(name string, p period, over int64) []string {
	cells := []string{name, cmp.Or(p.Constraint.StartDate, "-"), cmp.Or(p.When.ServiceTier, "-"), "-"}
	if over != 0 {
		cells[3] = strconv.FormatInt(over, 10)
	}
	for _, keys := range columns {
		cell := "-"
		for _, key := range slices.Backward(keys) {
			if r, given := p.Prices[key]; given {
				cell = strconv.FormatFloat(r.over(over), 'f', -1, 64)
			}
		}
		cells = append(cells, cell)
	}
	return cells
}
