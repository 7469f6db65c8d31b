package opencode

import (
	"strings"

	"egg-checkpoint/checkpoint"
)

// spend is what a message or one of its steps used. The input leaves out the cache.
type spend struct {
	Cost   float64 `json:"cost"`
	Tokens struct {
		Total     int64 `json:"total"`
		Input     int64 `json:"input"`
		Output    int64 `json:"output"`
		Reasoning int64 `json:"reasoning"`
		Cache     struct {
			Read  int64 `json:"read"`
			Write int64 `json:"write"`
		} `json:"cache"`
	} `json:"tokens"`
}

// output adds the reasoning where it is not in the output already, which depends on the version and the provider.
func (s spend) output(provider string) int64 {
	n := s.Tokens
	isApart := n.Reasoning > n.Output || strings.HasPrefix(provider, "google")
	if n.Total > 0 {
		isApart = n.Input+n.Cache.Read+n.Cache.Write+n.Output < n.Total
	}
	if isApart {
		return n.Output + n.Reasoning
	}
	return n.Output
}

func (r *reader) use(id string, m *message, s spend) {
	n := s.Tokens
	response := checkpoint.Response{At: m.at}
	response.Model = m.Model
	response.Tokens = checkpoint.Tokens{Input: n.Input, Output: s.output(m.Provider), CacheRead: n.Cache.Read, CacheWrite: n.Cache.Write}
	response.Subscription = strings.HasPrefix(m.Provider, "github-copilot")
	r.Use(id, response)
	r.dollars, r.last = r.dollars+s.Cost, max(r.last, m.at)
}
