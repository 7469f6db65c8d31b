package main

import (
	"encoding/json"
	"strings"
)

// These are the parts of genai-prices' data that we use.

type provider struct {
	ID     string
	Models []model
}

type model struct {
	ID    string
	Match match
	// Prices are the standard ones, oldest first. Variants lay other rates over them.
	Prices   periods
	Variants periods `json:"price_variants"`
}

type match struct {
	Equals     string
	StartsWith string `json:"starts_with"`
	Or, And    []match
}

// names returns the ids that a match spells out. What only a pattern would match may be another model, and gets no price.
func (m match) names() (names []string) {
	if name := m.Equals + m.StartsWith; name != "" && !strings.HasSuffix(name, "-") {
		names = append(names, name)
	}
	for _, part := range append(m.Or, m.And...) {
		names = append(names, part.names()...)
	}
	return names
}

type period struct {
	Constraint struct {
		Type      string
		StartDate string `json:"start_date"`
	}
	When struct {
		ServiceTier string `json:"service_tier"`
	}
	Prices map[string]rate
}

type periods []period

// UnmarshalJSON also takes the bare prices of a model whose prices never changed.
func (p *periods) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]period)(p))
	}
	*p = make(periods, 1)
	return json.Unmarshal(data, &(*p)[0].Prices)
}

type rate struct {
	Base  float64
	Tiers []struct {
		Start int64
		Price float64
	}
}

// UnmarshalJSON also takes a number, which is a rate without tiers.
func (r *rate) UnmarshalJSON(data []byte) error {
	type tiered rate
	if data[0] == '{' {
		return json.Unmarshal(data, (*tiered)(r))
	}
	return json.Unmarshal(data, &r.Base)
}

func (r rate) over(promptTokens int64) float64 {
	price := r.Base
	for _, tier := range r.Tiers {
		if tier.Start <= promptTokens {
			price = tier.Price
		}
	}
	return price
}
